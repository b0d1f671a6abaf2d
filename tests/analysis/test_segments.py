from dataclasses import replace

import numpy as np
import pytest
from shots import dimmed, marked, measured, pan, view

from framefill.analysis.segments import AHEAD, BLOCK, mark_borders

SMALL = {"width": 64, "height": 48}


def two_views(first):
    """A swaying view of `first` frames, a pan of 30, and another view."""
    offsets = np.interp(np.arange(first + 100), [first, first + 30], [0, 150]) + np.arange(first + 100) % 2
    return pan(4, offsets.astype(int).tolist(), **SMALL)


@pytest.mark.parametrize(("first", "gain"), [(50, 1), (64, 1), (75, 1), (200, 1), (64, 0.2)])
def test_a_pan_parts_the_views_wherever_the_blocks_fall(first, gain):
    borders = marked(mark_borders(measured(dimmed(two_views(first), gain), "fast")), "border")
    assert 1 <= len(borders) <= 3
    assert all(first - 3 <= border <= first + 33 for border in borders)


@pytest.mark.parametrize("gain", [1, 0], ids=["still", "black"])
def test_an_unchanging_shot_is_one_segment(gain):
    assert marked(mark_borders(measured(dimmed([view(1, **SMALL)] * 70, gain), "fast")), "border") == []


def test_a_cut_is_not_also_a_border():
    stream = measured(pan(1, [0, 1, 2, 3] * 10, **SMALL) + pan(2, [0, 1, 2, 3] * 10, **SMALL), "fast")
    assert marked(mark_borders(stream), "border") == [40]
    stream[40] = replace(stream[40], cut=True)
    assert marked(mark_borders(stream), "border") == []


def test_only_a_window_is_read_ahead():
    stream = iter(measured(two_views(50), "fast"))
    next(mark_borders(stream))
    assert len(list(stream)) == 150 - BLOCK - AHEAD
