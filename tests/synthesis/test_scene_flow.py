"""The filters of the scene's vote, against OpenCV's."""

import cv2
import numpy as np
import pytest

from framefill.jit.cache import kernel
from framefill.jit.simd import HALF, ROW
from framefill.synthesis.stages.scene_flow import MEDIAN, _blur, _median

SHAPES = [(1, 1), (1, 9), (4, 8), (5, 4), (18, 23)]


@kernel
def median(patches, lines, flow):
    _median(patches, lines, flow)


@kernel
def blur(costs, spare):
    _blur(costs, spare)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_median_repeats_the_edges(shape):
    patches = np.random.default_rng(0).normal(0, 9, (*shape, 3)).astype(np.float32)
    flow = np.empty((*shape, 2), np.float32)
    median(patches, np.zeros((MEDIAN + MEDIAN**2, 2 * (shape[1] + MEDIAN) + ROW), np.float32), flow)
    assert np.array_equal(flow, cv2.medianBlur(patches, MEDIAN)[..., :2])


@pytest.mark.parametrize("shape", SHAPES)
def test_the_blur_mirrors_the_edges(shape):
    costs = np.random.default_rng(0).random((*shape, HALF), np.float32)
    expected = cv2.GaussianBlur(costs, (7, 7), 1.3)
    blur(costs, np.empty_like(costs))
    np.testing.assert_allclose(costs, expected, atol=1e-5)
