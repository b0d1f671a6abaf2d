import numpy as np
import pytest

from framefill.jit.kernels import kernel
from framefill.jit.simd import load, load_patch, spread, store, total


def touch(how, array, y, x):
    if how == 0:
        return total(load(array, y, x))
    if how == 1:
        return total(load_patch(array, y, x))
    store(array, y, x, spread(1))
    return np.float32(16)


@pytest.mark.parametrize(("how", "last", "summed"), [(0, (9, 4), 16), (1, (2, 12), 64), (2, (9, 4), 16)])
def test_vectors_are_checked_against_both_ends_of_their_array(cache, monkeypatch, how, last, summed):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    checked = kernel(touch)
    array = np.ones((12, 20), np.float32)[1:-1]
    assert checked(how, array, 0, 0) == checked(how, array, *last) == summed
    for place in ((last[0], last[1] + 1), (last[0] + 1, last[1]), (0, -1), (-1, 0)):
        with pytest.raises(IndexError):
            checked(how, array, *place)
