"""Drawings on twos and threes move when the rate is raised. Pauses and single stalls stay."""

import numpy as np
import pytest
from clips import moving_luma
from filling import arrays


def drawn(holds):
    """A pan that shows each drawing for so many frames, and the pan at twice the rate."""
    truth = moving_luma(2 * sum(holds), step=0.5)
    return truth[2 * np.repeat(np.cumsum([0, *holds[:-1]]), holds)], truth


@pytest.mark.parametrize("holds", [[2] * 6, [3] * 5, [2, 3, 2, 3, 2, 2]])
def test_held_drawings_move_evenly(holds):
    frames, truth = drawn(holds)
    moving = np.s_[: -2 * holds[-1], :, 8:-8]
    assert np.abs(arrays(frames)[moving] - truth[moving].astype(int)).mean((1, 2)).max() < 1.5


@pytest.mark.parametrize(
    ("holds", "options"),
    [
        ([2] * 6, {"keep_holds": True}),
        ([2] * 6, {"input_fps": 2}),
        ([5] * 3, {}),
        ([1, 1, 2, 1, 1, 1, 2, 1, 1], {}),
    ],
    ids=["kept", "slides", "pauses", "single stalls"],
)
def test_every_source_frame_stays(holds, options):
    frames, _ = drawn(holds)
    assert np.array_equal(arrays(frames, **options)[::2], frames)


@pytest.mark.parametrize("options", [{"factor": 1}, {"at": range(12)}])
def test_nothing_moves_unless_the_rate_is_raised(options):
    frames, _ = drawn([2] * 6)
    assert np.array_equal(arrays(frames, **options), frames)
