import numpy as np
import pytest
from clips import decoded, ffmpeg, make_clip, moving_luma, read_luma, write_y4m

import framefill

BELOW_LABEL = np.s_[:, 16:]


def test_the_original_is_held_at_the_left_and_the_result_is_at_the_right(tmp_path):
    luma = moving_luma(6, 64, 160)
    clip = write_y4m(tmp_path / "clip.y4m", luma)
    preview = framefill.interpolate(clip, factor=3, compare=True).output
    result = framefill.interpolate(clip, factor=3).output
    assert preview.name == "clip_72fps_compare.y4m"
    left, right = np.split(read_luma(preview), 2, axis=2)
    assert np.array_equal(left[BELOW_LABEL], luma.repeat(3, axis=0)[BELOW_LABEL])
    assert np.array_equal(right[BELOW_LABEL], read_luma(result)[BELOW_LABEL])
    labels = left[:, :12, :48], right[:, :12, :48]
    assert all((label == label[0]).all() and label.min() == 16 and label.max() > 128 for label in labels)
    assert not np.array_equal(*labels)


@pytest.mark.parametrize("mirror", [[], ["-display_hflip"]])
@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_a_turned_video_plays_side_by_side_with_upright_labels(tmp_path, rotation, mirror):
    stored = make_clip(tmp_path / "stored.mp4", frames=3, size=(96, 64))
    turned, straightened = tmp_path / "turned.mp4", tmp_path / "straightened.y4m"
    ffmpeg("-display_rotation", rotation, *mirror, "-i", stored, "-c", "copy", turned)
    ffmpeg("-i", turned, straightened)
    one, other = (
        read_luma(framefill.interpolate(clip, tmp_path / f"{clip.stem}-out.y4m", method="blend", compare=True).output)
        for clip in (turned, straightened)
    )
    assert np.array_equal(one, other)


@pytest.mark.parametrize(
    ("pixels", "width"), [("yuv420p10le", 131), ("yuva444p", 130), ("gray", 130), ("gbrp12le", 130)]
)
def test_planes_sound_and_odd_sizes_are_kept(tmp_path, pixels, width):
    clip = make_clip(tmp_path / "clip.mkv", "-pix_fmt", pixels, "-c:v", "ffv1", frames=4, size=(65, 49), sound=True)
    output = framefill.interpolate(clip, method="blend", compare=True, lossless=True).output
    assert {(frame.format.name, frame.width, frame.height) for frame in decoded(output)} == {(pixels, width, 49)}
    assert np.array_equal(read_luma(output)[::2, 16:, -65:], read_luma(clip)[BELOW_LABEL])
    assert ffmpeg("-i", output, "-vn", "-f", "md5", "-") == ffmpeg("-i", clip, "-vn", "-f", "md5", "-")
