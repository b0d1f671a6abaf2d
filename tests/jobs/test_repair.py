"""Padded film, dropped frames, held drawings and bad frames."""

import cv2
import numpy as np
import pytest
from clips import make_clip, moving_luma
from filling import arrays, error, run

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
