import numpy as np
import pytest
from clips import ffmpeg, make_clip

import framefill


@pytest.mark.parametrize(
    ("name", "options", "turn"),
    [
        ("plain.mp4", [], []),
        ("hd.mp4", ["-colorspace", "bt709"], []),
        ("full.mkv", ["-pix_fmt", "yuvj422p", "-c:v", "mjpeg"], []),
        ("deep.mkv", ["-pix_fmt", "yuv444p10le", "-c:v", "ffv1"], []),
        ("grey.mkv", ["-pix_fmt", "gray", "-c:v", "ffv1"], []),
        ("rgb.mov", ["-c:v", "png"], []),
        ("portrait.mp4", [], ["-display_rotation", 90]),
        ("mirrored.mp4", [], ["-display_rotation", 270, "-display_hflip"]),
    ],
)
def test_frames_look_as_they_do_in_ffmpeg(tmp_path, name, options, turn):
    clip = tmp_path / name
    ffmpeg(*turn, "-i", make_clip(tmp_path / f"stored-{name}", *options, frames=3), "-c", "copy", clip)
    frames = np.stack(list(framefill.read_frames(clip)))
    exact = "scale=flags=bicubic+accurate_rnd+full_chroma_int,format=rgb24"
    shown = np.frombuffer(ffmpeg("-i", clip, "-vf", exact, "-f", "rawvideo", "-"), np.uint8)
    assert frames.shape == ((3, 64, 48, 3) if turn else (3, 48, 64, 3))
    assert np.abs(frames.ravel() - shown.astype(int)).mean() < 1.5


def test_wide_pixels_become_square_and_a_range_is_honoured(tmp_path):
    clip = make_clip(tmp_path / "wide.mp4", "-vf", "setsar=2")
    assert [frame.shape for frame in framefill.read_frames(clip, start=0.25, end="0:00.375")] == [(48, 128, 3)] * 3
