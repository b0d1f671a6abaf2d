import sys

import numba
import numpy as np
import pytest

from framefill.jit.kernels import borrowed
from framefill.jit.simd import load, load_patch, spread, store, total


def touch(how, array, y, x):
    if how == 0:
        return total(load(array, y, x))
    if how == 1:
        return total(load_patch(array, y, x))
    store(array, y, x, spread(1))
    return np.float32(16)


checked = numba.njit(touch, boundscheck=True)


@pytest.mark.parametrize(("how", "last", "summed"), [(0, (9, 4), 16), (1, (2, 12), 64), (2, (9, 4), 16)])
def test_vectors_are_checked_against_both_ends_of_their_array(how, last, summed):
    array = np.ones((12, 20), np.float32)[1:-1]
    assert checked(how, array, 0, 0) == checked(how, array, *last) == summed
    for place in ((last[0], last[1] + 1), (last[0] + 1, last[1]), (0, -1), (-1, 0)):
        with pytest.raises(IndexError):
            checked(how, array, *place)


@pytest.mark.parametrize(
    "array",
    [
        np.ones((9, 40), np.uint8)[:, ::2],
        np.ones((9, 20), np.float64),
        np.ones((9, 20), np.int16),
        np.frombuffer(bytes(180), np.uint8).reshape(9, 20),
    ],
    ids=["strided", "float64", "signed", "read-only"],
)
def test_an_array_that_would_be_misread_or_may_not_be_written_is_refused(array):
    with pytest.raises((numba.TypingError, TypeError)):
        checked(2, array, 0, 0)


def test_borrowed_arrays_are_the_callers_own_and_keep_their_references():
    @numba.njit
    def fill(arguments):
        value, (array,) = borrowed(arguments)
        array[1:][0] = value

    array = np.zeros(2)
    before = sys.getrefcount(array)
    fill((7, (array,)))
    after = sys.getrefcount(array)
    assert array.tolist() == [0, 7] and after == before
