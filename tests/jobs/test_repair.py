"""Padded film, dropped frames, held drawings and bad frames."""

import cv2
import numpy as np
import pytest
from clips import make_clip, moving_luma
from filling import arrays, error, run
from textures import scene

from framefill.errors import FramefillError


@pytest.mark.parametrize("padded", [25, 30, 60])
def test_padded_film_gets_its_own_frames_back(padded):
    film = moving_luma(72, step=3)
    frames = film[(np.arange(3 * padded) * 24 + 11) // padded % 72]
    assert np.array_equal(arrays(frames, input_fps=padded, fps=24, repair=True)[:68], film[:68])


def test_a_recording_that_drops_every_fifth_frame_is_no_film():
    truth = moving_luma(60)
    result = arrays(truth[np.arange(60) - (np.arange(60) % 5 == 3)], input_fps=30, repair=True)
    assert error(result, truth).max() < 1


def test_a_figure_on_threes_moves_in_every_frame_and_the_rest_stays():
    frames = moving_luma(18, 96, 192)
    for number, frame in enumerate(frames):
        cv2.rectangle(frame, (20 + 9 * (number // 3), 30), (60 + 9 * (number // 3), 80), 250, -1)
    result = arrays(frames, repair=True)
    assert [np.argmax(frame[55] > 230) for frame in result[3:15]] == pytest.approx(range(29, 65, 3), abs=1)
    assert np.array_equal(result[:, :, 150:], frames[:, :, 150:])


def test_bad_frames_are_redrawn_and_no_others():
    truth = moving_luma(14)
    frames, bad = truth.copy(), [0, 5, 6, 13]
    frames[bad] = 255
    result = arrays(frames, replace=bad)
    assert np.array_equal(np.delete(result, bad, 0), np.delete(truth, bad, 0))
    assert error(result[5:7], truth[5:7]).max() < 1
    assert np.array_equal(result[[0, 13]], truth[[1, 12]])


@pytest.mark.parametrize(
    ("listed", "message"), [("3-1", "rising ranges"), ("12", "ends at 11"), ("0-11", "every frame")]
)
def test_a_bad_list_of_frames_is_refused(tmp_path, listed, message):
    with pytest.raises(FramefillError, match=message):
        run(make_clip(tmp_path / "in.mp4"), replace=listed)


def test_digits_that_change_every_few_frames_are_left_alone():
    frames = moving_luma(16, 96, 192)
    frames[:, 24:72, 10:130] = 30
    for number, frame in enumerate(frames):
        cv2.putText(frame, f"12:0{number // 2}", (20, 60), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 250, 2)
    assert np.array_equal(arrays(frames, repair=True), frames)


def test_a_game_that_stalls_is_repaired_under_an_inset_that_does_not():
    truth = np.rint([2 * scene(5 * number) - 100 for number in range(14)]).clip(0, 255).astype(np.uint8)
    frames = truth[[0, 1, 2, 3, 3, 5, 6, 7, 8, 8, 8, 11, 12, 13]]
    frames[:, 120:, 240:] = moving_luma(14, 56, 80, step=3)
    result = arrays(frames, repair=True)
    assert error(result[:, :100, 20:-20], truth[:, :100, 20:-20]).max() < 1
    assert np.array_equal(result[:, 128:, 248:], frames[:, 128:, 248:])


@pytest.mark.parametrize(("side", "share"), [(1, 0.5), (-1, 0.3), (1, 0.7)])
def test_a_frame_that_is_blended_with_a_neighbour_is_redrawn(side, share):
    truth = np.array([2 * scene(6 * number) - 100 for number in range(12)]).clip(0, 255)
    frames, blends = truth.copy(), np.array([3, 8])
    frames[blends] += share * (truth[blends + side] - truth[blends])
    result = arrays(frames := np.rint(frames).astype(np.uint8), repair=True)
    assert error(result[blends, :, 20:-20], truth[blends, :, 20:-20]).max() < 1
    assert np.array_equal(np.delete(result, blends, 0), np.delete(frames, blends, 0))


def test_a_short_dissolve_is_not_taken_for_blends():
    mixes = np.array([0, 0, 0, 0, 0.5, 1, 1, 1, 1])
    frames = np.rint([(1 - mix) * scene(4 * n) + mix * scene(4 * n, 1) for n, mix in enumerate(mixes)]).astype(np.uint8)
    assert np.array_equal(arrays(frames, repair=True), frames)
