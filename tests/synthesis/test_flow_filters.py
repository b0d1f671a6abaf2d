"""The filters of the scene's vote, against OpenCV's."""

import cv2
import numpy as np
import pytest

from framefill.jit.simd import HALF
from framefill.synthesis.stages.flow_filters import MEDIAN, blur, median

SHAPES = [(1, 1), (1, 9), (4, 8), (5, 4), (18, 23)]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_median_repeats_the_edges(shape):
    patches = np.random.default_rng(0).normal(0, 9, (*shape, 3)).astype(np.float32)
    median(patches, flow := np.empty((*shape, 2), np.float32))
    assert np.array_equal(flow, cv2.medianBlur(patches, MEDIAN)[..., :2])


@pytest.mark.parametrize("shape", SHAPES)
def test_the_blur_mirrors_the_edges(shape):
    costs = np.random.default_rng(0).random((*shape, HALF), np.float32)
    expected = cv2.GaussianBlur(costs, (7, 7), 1.3)
    blur(costs)
    np.testing.assert_allclose(costs, expected, atol=1e-5)
