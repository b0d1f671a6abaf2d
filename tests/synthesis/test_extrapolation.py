"""Steady motion goes on after a shot's last frame, and any other frame is held."""

import numpy as np
import pytest
from textures import filled, lettering, scene

import framefill


@pytest.mark.parametrize("quality", ["fast", "balanced"])
def test_a_pan_goes_on_up_to_a_cut_and_to_the_end(quality):
    truth = np.rint([*(scene(3 * i) for i in range(16)), *(scene(500 - 2 * i, 1) for i in range(16))]).astype(np.uint8)
    result = np.array(list(framefill.interpolate_frames(truth[::4], 4, quality=quality)), float)
    assert np.abs(result - truth)[..., 12:-12].mean((1, 2)).max() < 2


@pytest.mark.parametrize("since", [0, 6, 8])
def test_a_caption_stays_where_it_is_while_the_pan_goes_on(since):
    words = lettering("The end")
    truth = np.array([np.where(words & (i >= since), 255, scene(5 * i)) for i in range(10)])
    last = filled(truth[::2])[-1]
    assert last[words].min() > 240 and np.count_nonzero(last > 225) < 1.05 * words.sum()
    assert np.abs(last - truth[-1])[:60, :-10].mean() < np.abs(truth[-2] - truth[-1]).mean() / 5


def test_black_bars_stay_as_they_are_while_a_tilt_goes_on():
    frames = np.array([np.roll(scene(6 * i), 3 * i, 0) // 4 + 25 for i in range(5)])
    frames[:, :20] = frames[:, -20:] = 16
    *_, last, after = filled(frames)
    assert not np.array_equal(last, after)
    assert (after[:20] == 16).all() and (after[-20:] == 16).all() and after[20:-20].min() > 25


@pytest.mark.parametrize("places", [[0, 8, 0, 8, 0], [0, 8], [0, 0, 0, 0, 8]], ids=["shaking", "short", "sudden"])
def test_motion_that_did_not_foretell_the_last_frame_is_not_carried_on(places):
    *_, last, after = filled([scene(x) for x in places])
    assert np.array_equal(last, after)


@pytest.mark.parametrize(("dtype", "scale"), [(np.uint16, 257), (np.float32, 1 / 50)])
def test_extrapolated_frames_keep_their_type_and_range(dtype, scale):
    truth = (np.array([np.dstack([scene(4 * i)] * 3) for i in range(8)]) * scale).astype(dtype)
    last = list(framefill.interpolate_frames(truth[::2]))[-1]
    assert last.dtype == dtype and np.abs(last / scale - truth[-1] / scale)[:, :-8].mean() < 1
