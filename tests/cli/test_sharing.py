"""The recipe for a folder to share, on an archive of old formats."""

import re
import shlex
from pathlib import Path

import av
import numpy as np
import pytest
from clips import ffmpeg, make_clip

from framefill.cli import run

RECIPES = Path(__file__).parents[2] / "docs" / "recipes.md"
ARCHIVE = {
    "camera.AVI": "-c:v mjpeg -pix_fmt yuvj422p -c:a adpcm_ima_wav",
    "camcorder.MTS": "-c:v libx264 -c:a mp2 -f mpegts",
    "compact.MOV": "-c:v mjpeg -c:a pcm_u8",
    "2003/disc.mpg": "-c:v mpeg2video -c:a ac3",
    "2003/mail.wmv": "-c:v wmv2 -c:a wmav2",
}
QUICK = ["--method", "blend", "--scenes", "none"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("Archive/2003").mkdir(parents=True)


def test_five_old_formats_become_mp4_with_aac(capsys):
    for name, form in ARCHIVE.items():
        make_clip(Path("Archive", name), *form.split(), frames=10, rate=25, sound=True)
    recipe = re.search(r"## A folder to share\s+```sh\n(.*?)```", RECIPES.read_text(encoding="utf-8"), re.S)[1]
    dry, real = ([*shlex.split(line)[1:], *QUICK] for line in recipe.splitlines())
    assert run(dry) == 0 and not Path("to-share").exists()
    listed = re.findall(r"-> (\S+)", capsys.readouterr().out)
    assert run(real) == 0
    results = {Path("to-share", f"{name[:-4]}_60fps.mp4") for name in ARCHIVE}
    assert set(map(Path, listed)) == set(Path("to-share").rglob("[!.]*.*")) == results
    for result in results:
        with av.open(result) as file:
            assert [stream.codec_context.name for stream in file.streams] == ["h264", "aac"]
            assert file.streams.video[0].format.name in ("yuv420p", "yuvj420p")
            assert file.streams.video[0].frames == 24
        sound = np.frombuffer(ffmpeg("-i", result, "-ar", 8000, "-ac", 1, "-f", "f32le", "-"), "<f4")[800:2400]
        assert np.abs(np.fft.rfft(sound)).argmax() * 5 == 440
    assert run([*real, "--container", "mp4"]) == 0
    assert "0 converted, 5 done already" in capsys.readouterr().err


def test_a_video_that_has_the_rate_is_converted_for_its_format():
    make_clip(Path("Archive/a.avi"), rate=60, frames=4)
    assert run(["Archive", "--fps", "60", "--container", "mp4", *QUICK]) == 0
    assert Path("Archive/a_60fps.mp4").exists()


def test_what_mp4_cannot_hold_keeps_a_format_that_can(capsys):
    make_clip(Path("Archive/a.webm"), "-vf", "format=argb,colorchannelmixer=aa=0.5", "-pix_fmt", "yuva420p", frames=4)
    assert run(["Archive", "--size", "small", *QUICK]) == 0
    assert not any(Path("Archive").glob("*.mp4")) and "not an MP4" in capsys.readouterr().err
