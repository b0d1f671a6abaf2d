"""Files packed by an earlier release must unpack to the same frames for ever.

If this fails, the rebuild has changed: keep the old one for the old version of the format. Never remake the files.
For a new version, `PYTHONPATH=tests python tests/packing/test_stored_files.py` adds its files to those in stored/.
"""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from clips import ffmpeg

import framefill
from framefill.motion.presets import PRESETS
from framefill.packformat.bitstream import VERSION
from framefill.packformat.opening import open_packed
from framefill.pool import Pool
from framefill.synthesis.methods import METHODS

STORED = Path(__file__).with_name("stored")
SAMPLE = Path(__file__).parents[2] / "samples" / "sample.mp4"
SAMPLES_PER_PLANE = 800

UNEVEN_WITH_A_CUT = "negate=enable='gte(n,7)',hflip=enable='gte(n,7)',settb=1/1000,setpts='N*66+7*mod(N*N,5)'"
FAST_PAN = "scale=480:270,crop=160:90:n*7:120"
TURNING_PAN = "scale=480:270,crop=96:54:'min(n,15)*8':'max(n-15,0)*10'"
CLIPS = {  # The flow of the first three is measured at a half, a quarter and an eighth of their size.
    "large": ("scale=704:396,trim=end_frame=7", {"keep": 0.5, "crf": 34}),
    "1080p": ("scale=1920:1080,trim=end_frame=5", {"keep": 0.6, "crf": 40}),
    "4k": ("scale=3840:2160,trim=end_frame=3", {"keep": 0.67, "crf": 44}),
    "rgb": ("scale=96:54,format=gbrp,trim=end_frame=7", {"keep": 0.57, "lossless": True}),
    "grey": ("scale=96:54,format=gray,trim=end_frame=7", {"keep": 0.57, "lossless": True}),
    "segments": (f"{TURNING_PAN},trim=end_frame=36", {"keep": 0.5, "scenes": "mlbf"}),
    "barred": ("scale=160:90,pad=160:120:0:15,drawbox=20:70:60:4:white:fill,trim=end_frame=9", {"keep": 0.5}),
    "overlaid": (f"{FAST_PAN},drawgrid=w=9:h=9:t=2:c=black,trim=end_frame=9", {"keep": 0.5, "crf": 20}),
    "deep": (f"scale=160:90,{UNEVEN_WITH_A_CUT},trim=end_frame=12,format=yuv422p10le", {"keep": 0.6, "crf": 20}),
    "clear": ("scale=96:54,format=yuva420p,lutyuv=a=160,trim=end_frame=5", {"keep": 0.6, "crf": 20}),
    **{name: ("scale=64:36,trim=end_frame=9", {"keep": 0.6, "method": name}) for name in ("lqr", "linear", "blend")},
}


def unpacked(path):
    """The exact times, samples from all over each plane of each frame, and their peak."""
    with Pool(1, 1) as pool:
        frames = list(open_packed(path).frames(pool))
    places = np.arange(SAMPLES_PER_PLANE) * 7919
    samples = [np.concatenate([plane.ravel()[places % plane.size] for plane in frame.planes]) for frame in frames]
    return [f"{frame.time}+{frame.duration}" for frame in frames], np.array(samples), frames[0].layout.peak


@pytest.mark.parametrize("path", sorted(STORED.glob("*.mkv")), ids=lambda path: path.stem)
def test_a_stored_file_gives_the_frames_that_it_always_gave(path):
    times, samples, peak = unpacked(path)
    with np.load(path.with_suffix(".npz")) as expected:
        assert times == expected["times"].tolist()
        errors = np.abs(samples.astype(int) - expected["samples"]) * 255 / peak
    # Another processor may round a few samples the other way.
    assert errors.mean(axis=1).max() < 0.01


def test_tuning_the_main_command_changes_no_stored_file(monkeypatch):
    monkeypatch.setitem(PRESETS, "balanced", PRESETS["fast"])
    monkeypatch.setitem(METHODS, "motion", METHODS["blend"])
    test_a_stored_file_gives_the_frames_that_it_always_gave(STORED / "v1-barred.mkv")


def test_a_new_method_cannot_be_packed(monkeypatch, tmp_path):
    monkeypatch.setitem(METHODS, "new", METHODS["blend"])
    with pytest.raises(framefill.FramefillError, match="motion, lqr, linear, blend"):
        framefill.pack(SAMPLE, tmp_path / "packed.mkv", method="new")


def test_this_version_has_its_files():
    assert {path.stem for path in STORED.glob(f"v{VERSION}-*.mkv")} == {f"v{VERSION}-{name}" for name in CLIPS}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, (filters, options) in CLIPS.items():
            clip, path = Path(folder, "clip.mkv"), STORED / f"v{VERSION}-{name}.mkv"
            if path.exists():
                continue
            exact = ["-fps_mode", "passthrough", "-enc_time_base", "1/1000"]
            ffmpeg("-i", SAMPLE, "-an", "-vf", filters, *exact, "-c:v", "ffv1", clip)
            print(name, framefill.pack(clip, path, **options).dropped)
            times, samples, _ = unpacked(path)
            np.savez_compressed(path.with_suffix(".npz"), times=times, samples=samples)
