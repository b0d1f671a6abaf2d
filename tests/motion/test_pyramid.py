"""Levels are built and covered in place. They must equal padded copies, on which packed files depend."""

import cv2
import numpy as np
import pytest

from framefill.motion.letterbox import Bars, cover_bars
from framefill.motion.pyramid import build_pyramid, pad, unpad


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (700, 1), (37, 51), (96, 131)])
@pytest.mark.parametrize(("dtype", "peak"), [(np.uint8, 255), (np.uint16, 1023), (np.float32, 1)])
def test_each_level_is_the_last_one_halved(shape, dtype, peak):
    luma = (np.random.default_rng(0).random(shape) * peak).astype(dtype)
    expected = np.multiply(luma, 255 / peak, dtype=np.float32)
    for level in build_pyramid(luma, peak, 0).values():
        assert np.array_equal(level, pad(expected))
        expected = cv2.pyrDown(expected)


@pytest.mark.parametrize("bars", [Bars(3, 0, 0, 0), Bars(0, 5, 17, 0), Bars(9, 9, 1, 30)])
def test_bars_are_covered_by_the_edge_within(bars):
    level = pad(np.random.default_rng(0).random((40, 70), np.float32))
    inside = unpad(level)[bars.top : 40 - bars.bottom, bars.left : 70 - bars.right].copy()
    assert np.array_equal(cover_bars(level, bars, 1), pad(inside, *bars))
    assert not np.array_equal(level, pad(inside, *bars))
