"""Colours stay as players show them, whatever the tags of the input and the output."""

import pytest
from clips import ffmpeg
from PIL import Image

import framefill

GREEN = (32, 192, 64)


def untagged_green(path, size, matrix, *options):
    filters = f"format=rgb24,scale=out_color_matrix={matrix},format=yuv420p,setparams=colorspace=unknown"
    ffmpeg("-f", "lavfi", "-i", f"color=0x20C040:{size}:r=10:d=0.1,{filters}", *options, "-qp", 0, path)
    return path


def colour_of(path):
    return next(framefill.read_frames(path))[4, 4].tolist()


@pytest.mark.parametrize(("size", "matrix"), [("1280x16", "bt709"), ("64x48", "bt601")])
@pytest.mark.parametrize(
    ("name", "options"),
    [("a/", {}), ("a.gif", {}), ("a.png", {}), ("a.mov", {"codec": "qtrle"}), ("a.avi", {"codec": "mjpeg"})],
)
def test_untagged_video_has_the_colours_that_players_show(tmp_path, fill, size, matrix, name, options):
    result = fill(untagged_green(tmp_path / "in.mp4", size, matrix), name, **options).output
    assert colour_of(result) == pytest.approx(GREEN, abs=4)


def test_untagged_video_keeps_its_colours_at_another_size(tmp_path, fill):
    result = fill(untagged_green(tmp_path / "in.mp4", "640x48", "bt601"), "a.mp4", compare=True).output
    assert next(framefill.read_frames(result))[44, 600].tolist() == pytest.approx(GREEN, abs=4)


@pytest.mark.parametrize("size", [(1280, 16), (64, 48)])
@pytest.mark.parametrize(("name", "codec"), [("a.y4m", None), ("a.mp4", None), ("a.avi", "mpeg4"), ("a.mov", "qtrle")])
def test_rgb_keeps_its_colours(tmp_path, fill, size, name, codec):
    (tmp_path / "in").mkdir()
    Image.new("RGB", size, GREEN).save(tmp_path / "in" / "1.png")
    assert colour_of(fill(tmp_path / "in", name, codec=codec).output) == pytest.approx(GREEN, abs=4)
