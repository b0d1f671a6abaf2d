from fractions import Fraction

import numpy as np
import pytest

from framefill.frame import Frame, Layout
from framefill.pixels.alpha import premultiply, straighten


def frame(planes, family="yuv", bits=8):
    return Frame(tuple(planes), Layout(family, bits, alpha=True), Fraction(0), Fraction(1))


@pytest.mark.parametrize(("bits", "dtype"), [(8, np.uint8), (10, np.uint16)])
def test_there_and_back_changes_nothing_even_where_it_is_faint(bits, dtype):
    rng = np.random.default_rng(0)
    colours = [rng.integers(1 << bits, size=shape).astype(dtype) for shape in [(9, 11), (5, 6), (5, 6)]]
    alpha = rng.choice([0, 1 << (bits - 5), 100, (1 << bits) - 1], (9, 11)).astype(dtype)
    original = frame([*colours, alpha], bits=bits)
    for plane, expected in zip(straighten(premultiply(original).planes, original), original.planes, strict=True):
        assert plane.dtype == dtype
        assert np.array_equal(plane, expected)


def test_invisible_colour_does_not_leak_into_a_mix():
    red, clear = (
        frame([np.full((2, 2), v, np.uint8) for v in rgba], "rgb") for rgba in [(250, 0, 0, 254), (0, 99, 0, 0)]
    )
    halfway = tuple(a // 2 + b // 2 for a, b in zip(premultiply(red).planes, premultiply(clear).planes, strict=True))
    assert [plane[0, 0] for plane in straighten(halfway, clear)] == [250, 0, 0, 127]
