"""Pyramids and stacks against padded copies by OpenCV and NumPy."""

import cv2
import numpy as np
import pytest

from framefill.analysis.difference import DITHER, LEVEL, difference
from framefill.motion.letterbox import NO_BARS, Bars, cover_bars
from framefill.motion.pyramid import MARGIN, build_pyramid, pad, unpad
from framefill.motion.stacks import stack_planes, unstack

VIEWS = {
    "whole": lambda plane: plane,
    "padded": lambda plane: np.pad(plane, 3)[3:-3, 3:-3],
    "turned": lambda plane: plane[::-1, ::-1],
}


def covered(picture, top, bottom, left, right):
    inside = picture[top : len(picture) - bottom, left : picture.shape[1] - right]
    return np.pad(inside, np.add([(top, bottom), (left, right)], MARGIN), "edge")


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (2, 700), (700, 1), (700, 3), (37, 51), (196, 231)])
@pytest.mark.parametrize(("dtype", "peak"), [(np.uint8, 255), (np.uint16, 1023), (np.float32, 1)])
def test_each_level_is_the_last_one_halved(shape, dtype, peak):
    luma = (np.random.default_rng(0).random(shape) * peak).astype(dtype)
    expected, pyramid = np.multiply(luma, 255 / peak, dtype=np.float32), build_pyramid(luma, peak, 0)
    for number in range(pyramid.last + 1):
        assert np.array_equal(pyramid.levels[number], pad(expected))
        expected = cv2.pyrDown(expected)


@pytest.mark.parametrize("bars", [Bars(3, 0, 0, 0), Bars(0, 5, 17, 0), Bars(9, 9, 1, 30)])
def test_bars_are_covered_by_the_edge_within(bars):
    pyramid = build_pyramid(np.random.default_rng(0).random((40, 70), np.float32), 1, 0)
    bare = cover_bars(pyramid, bars)
    assert np.array_equal(bare.largest, covered(unpad(pyramid.largest), *bars))
    assert np.array_equal(bare.levels[1], covered(pyramid.nearest(1), *(side and (side + 3) // 2 for side in bars)))
    assert not np.array_equal(pyramid.largest, bare.largest)


@pytest.mark.parametrize("bars", [NO_BARS, Bars(3, 0, 0, 4), Bars(0, 6, 9, 1)])
@pytest.mark.parametrize("view", VIEWS)
def test_planes_of_one_size_are_interleaved(bars, view):
    rng = np.random.default_rng(0)
    luma, alpha = rng.integers(0, 65536, (2, 21, 77), np.uint16)
    planes = tuple(map(VIEWS[view], (luma, *rng.integers(0, 65536, (2, 11, 39), np.uint16), alpha)))
    full, small = stack_planes(planes, bars)
    assert (full.shape, full.channels, small.shape, small.channels) == ((21, 77), 2, (11, 39), 2)
    for samples, indices, step in ((full.samples, (0, 3), 1), (small.samples, (1, 2), 2)):
        for channel, index in enumerate(indices):
            assert np.array_equal(samples[:, channel::2], covered(planes[index], *(-(-side // step) for side in bars)))


@pytest.mark.parametrize("sides", [(9,), (9, 9), (9, 9, 9), (9, 5, 5), (9, 3, 3, 9), (9,) * 5, (3,) * 200])
def test_stacks_come_apart_into_their_planes(sides):
    rng = np.random.default_rng(0)
    planes = tuple(rng.integers(0, 256, (side, side), np.uint8) for side in sides)
    stacks = stack_planes(planes)
    assert len(stacks) == len(set(sides))
    apart = unstack([stack.samples for stack in stacks], stacks, MARGIN)
    assert [plane.tolist() for plane in apart] == [plane.tolist() for plane in planes]


@pytest.mark.parametrize(("asked", "level"), [(0, 1), (2, 2), (9, 3)])
def test_a_difference_is_taken_on_the_nearest_level_within_its_margins(asked, level):
    pictures = np.random.default_rng(0).integers(0, 256, (2, 110, 150), np.uint8)
    one, other = (build_pyramid(picture, 255, 1) for picture in pictures)
    apart, thumbnail = (
        abs(unpad(one.levels[number - 1]) - unpad(other.levels[number - 1])) for number in (LEVEL, level)
    )
    expected = apart.max(), (apart - DITHER).clip(0).mean(), np.sqrt(np.mean(thumbnail**2))
    assert difference(one, other, asked) == pytest.approx(expected, 1e-4)
