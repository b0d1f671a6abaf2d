"""The filter, in a real VapourSynth."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest
from clips import ffmpeg, moving_luma, read_luma, write_y4m

import framefill
from framefill.analysis import stream

vs = pytest.importorskip("vapoursynth")

from framefill.vapoursynth import interpolate  # noqa: E402

LUMAS = np.concatenate([moving_luma(20), moving_luma(12, seed=3) // 2])


def clip_of(lumas, format=vs.YUV420P8, props=lambda n: {}, rate=24, length=None):
    blank = vs.core.std.BlankClip(width=64, height=48, format=format, length=length or len(lumas), fpsnum=rate)

    def fill(n, f):
        frame = f.copy()
        np.asarray(frame[0])[:] = lumas[n]
        frame.props.update(props(n))
        return frame

    return blank.std.ModifyFrame(blank, fill)


def luma(clip, number):
    return np.array(clip.get_frame(number)[0])


def test_frames_in_any_order_and_from_any_thread_are_the_command_s(tmp_path):
    wanted = read_luma(framefill.interpolate(write_y4m(tmp_path / "in.y4m", LUMAS), fps=60).output)
    result, order = interpolate(clip_of(LUMAS), fps=60), np.random.default_rng(0).permutation(80).tolist()
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(lambda number: luma(result, number), order)), wanted[order])
    assert (len(result), result.fps) == (80, 60)


def test_the_motion_of_a_pair_is_measured_once(monkeypatch):
    pairs, measure = [], stream.estimate_flow
    monkeypatch.setattr(stream, "estimate_flow", lambda *pair: pairs.append(pair[0].luma.tobytes()) or measure(*pair))
    assert len(list(interpolate(clip_of(LUMAS), factor=4, workers=3).frames())) == 128
    assert len(pairs) == len(set(pairs)) == 31


def test_properties_are_kept_and_a_marked_cut_is_not_crossed():
    source = clip_of(LUMAS[:6], props=lambda n: {"_Matrix": 1, "Own": n, "_SceneChangeNext": int(n == 2)})
    result = interpolate(source)
    props = [result.get_frame(number).props for number in range(12)]
    assert [(p["Own"], p["_Matrix"], p["_DurationDen"]) for p in props] == [(n // 2, 1, 48) for n in range(12)]
    assert [number for number, p in enumerate(props) if p["_SceneChangeNext"]] == [5]
    alone = interpolate(clip_of(LUMAS[:3]))
    assert np.array_equal(luma(result, 5), luma(alone, 5))
    assert not np.array_equal(luma(result, 5), luma(interpolate(clip_of(LUMAS[:6])), 5))
    assert not np.array_equal(luma(result, 3), LUMAS[1])


@pytest.mark.parametrize(("format", "gain"), [(vs.YUV420P10, 4), (vs.GRAYS, 1 / 255), (vs.RGBH, 1 / 255)])
def test_other_formats(format, gain):
    truth = moving_luma(7).astype(float) * gain
    assert np.abs(luma(interpolate(clip_of(truth[::2], format)), 3) - truth[3]).mean() < gain


def lasting(durations):
    return lambda n: {"_DurationNum": durations[n].numerator, "_DurationDen": durations[n].denominator}


def duration_of(frame):
    return Fraction(frame.props["_DurationNum"], frame.props["_DurationDen"])


def until_it_fails(clip):
    for number in range(len(clip)):
        try:
            yield clip.get_frame(number)
        except vs.Error:
            return


@pytest.mark.parametrize("length", [None, 2**27 - 1], ids=["known length", "as in mpv"])
@pytest.mark.parametrize("options", [{"fps": 60}, {"factor": 2.5}])
def test_uneven_frames_come_at_their_own_times_to_the_very_end(length, options):
    steps = np.random.default_rng(1).integers(1, 4, 24).tolist()
    starts, durations = [0, *accumulate(steps)], [Fraction(step, 30) for step in steps]
    truth = moving_luma(2 * starts[-1], step=0.5)  # at 60 fps
    source = clip_of(truth[[2 * start for start in starts[:-1]]], props=lasting(durations), rate=0, length=length)
    frames = list(until_it_fails(interpolate(source, input_fps=0.0, **options)))
    times = [0, *accumulate(map(duration_of, frames))]
    assert (times[-1], len(frames)) == (sum(durations), len(truth) if "fps" in options else 60)
    shown = [(time * 60, frame) for time, frame in zip(times, frames, strict=False) if time * 30 <= starts[-2]]
    assert max(np.abs(np.array(frame[0], int) - truth[int(at)]).mean() for at, frame in shown if at % 1 == 0) < 1.5


def test_a_stated_rate_is_stretched_as_the_durations_are_but_not_by_their_rounding():
    durations = [Fraction(ms, 1000) for ms in (42, 41, 42, 100, 100, 42)]
    found = [duration_of(frame) for frame in interpolate(clip_of(LUMAS[:6], props=lasting(durations))).frames()]
    assert found == [Fraction(1, 48)] * 6 + [Fraction(1, 20)] * 4 + [Fraction(1, 48)] * 2


@pytest.mark.parametrize("length", [None, 2**27 - 1])
def test_a_fade_in_does_not_set_the_range(length):
    truth = moving_luma(41, step=1) / 255 * np.linspace(0, 2, 41).clip(max=1)[:, None, None] ** 3
    result = interpolate(clip_of(truth[::2], vs.GRAYS, length=length))
    assert np.mean([np.abs(luma(result, number) - truth[number]).mean() for number in range(23, 40, 2)]) < 0.5 / 255


MPV = shutil.which("mpv")
HAS_FILTER = MPV and b"vapoursynth" in subprocess.run([MPV, "--vf=help"], capture_output=True, check=False).stdout


@pytest.mark.skipif(not HAS_FILTER, reason="needs an mpv with VapourSynth")
def test_the_documented_script_runs_in_mpv(tmp_path):
    manual = (Path(__file__).parents[1] / "docs/live.md").read_text().partition("### In mpv")[2]
    (tmp_path / "framefill.vpy").write_text(manual.partition("```python")[2].partition("```")[0])
    option = next(word for word in manual.split() if word.startswith("--vf="))
    parts = [word for rate in (24, 12) for word in ("-f", "lavfi", "-i", f"testsrc2=96x64:r={rate}:d=2")]
    ffmpeg(*parts, "-filter_complex", "concat", "-fps_mode", "vfr", "-bf", 0, tmp_path / "in.mkv")
    command = [MPV, "--no-config", "--quiet", "in.mkv", option, "--o=out.nut", "--ovc=rawvideo"]
    uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=uncompiled, capture_output=True, check=True, text=True)
    said = done.stdout + done.stderr
    assert "Compiling" in said and len(said.splitlines()) < 30, said
    assert len(read_luma(tmp_path / "out.nut")) == pytest.approx(240, abs=3)
    command[4] = "--vf=vapoursynth=framefill.vpy:buffered-frames=2:concurrent-frames=2"
    assert "too few frames" in subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, text=True).stdout
