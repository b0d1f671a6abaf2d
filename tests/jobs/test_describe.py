from fractions import Fraction

import numpy as np
import pytest
from clips import ffmpeg, make_clip, moving_luma, write_y4m

import framefill

UNEVEN = ["-vf", "select='not(eq(mod(n,7),3))'", "-fps_mode", "passthrough"]
INTERLACED = ["-vf", "interlace", "-flags", "+ildct+ilme"]


def test_the_size_is_the_one_that_a_player_shows(tmp_path):
    wide = make_clip(tmp_path / "wide.mp4", "-vf", "setsar=2")
    ffmpeg("-display_rotation", 90, "-i", wide, "-c", "copy", tmp_path / "turned.mp4")
    video = framefill.describe(tmp_path / "turned.mp4")
    assert (video.width, video.height, video.rate, video.duration) == (48, 128, 24, Fraction(1, 2))
    assert (video.codec, video.is_hdr) == ("h264", False)
    assert next(video.thumbnails([0], 64)).shape == (64, 24, 3)


@pytest.mark.parametrize("count", [20, 80])
def test_repeats_are_found_and_the_remedy_removes_them(tmp_path, count):
    twos = write_y4m(tmp_path / "twos.y4m", moving_luma(count, step=3).repeat(2, axis=0))
    [finding] = framefill.describe(twos).findings()
    assert (finding.kind, "They come evenly" in finding.text) == ("repeats", True)
    assert framefill.describe(framefill.interpolate(twos, **finding.remedy).output).findings() == []


def test_stalls_are_repeats_that_need_repair(tmp_path):
    stalls = write_y4m(tmp_path / "stalls.y4m", moving_luma(16, step=3).repeat([1, 1, 3, 1] * 4, axis=0))
    assert framefill.describe(stalls).findings()[0].text == "About 33% of the frames are repeats."


@pytest.mark.parametrize(("making", "kind", "rate"), [(INTERLACED, "interlaced", 50), (UNEVEN, "variable rate", 100)])
def test_fields_and_uneven_times_are_found_and_remedied(tmp_path, making, kind, rate):
    clip = make_clip(tmp_path / "in.mkv", *making, frames=40, rate=50, size=(128, 96))
    [finding] = framefill.describe(clip).findings()
    result = framefill.describe(framefill.interpolate(clip, **finding.remedy).output)
    assert (finding.kind, result.rate, result.findings()) == (kind, rate, [])


def test_thumbnails_show_their_times(tmp_path):
    clip = make_clip(tmp_path / "in.mp4", "-g", 10, frames=40, rate=4)
    frames, pictures = list(framefill.read_frames(clip)), framefill.describe(clip).thumbnails([0, 0.1, 1, 7.3, 99], 64)
    assert np.array_equal(list(pictures), [frames[number] for number in (0, 0, 4, 29, 39)])


@pytest.mark.parametrize("start", [0, 10, 12, 13])
def test_a_scan_finds_the_same_cuts_from_any_start(tmp_path, start):
    clip = write_y4m(tmp_path / "in.y4m", np.concatenate([moving_luma(12, seed=seed) for seed in range(3)]))
    scanned = list(framefill.describe(clip).scan(Fraction(start, 24)))
    assert scanned == [(Fraction(number, 24), number in (12, 24)) for number in range(start, 36)]
