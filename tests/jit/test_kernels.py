"""Calls from Python to machine code."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import psutil
import pytest

from framefill.frame import Planes
from framefill.jit import compiler
from framefill.jit.kernels import inlined, is_compiled, kernel
from framefill.jit.scratch import empty, zeros


class Spot(NamedTuple):
    array: np.ndarray
    place: tuple


def exchange(spot, value):
    old = spot.array[spot.place[0]][spot.place[1]]
    spot.array[spot.place] = value
    return old, old > value


@pytest.mark.parametrize("is_tested", {compiler._IS_TESTED, False})
def test_every_type_and_layout_gives_what_python_gives(cache, monkeypatch, is_tested):
    monkeypatch.setattr(compiler, "_IS_TESTED", is_tested)
    compiled, rng = kernel(exchange), np.random.default_rng(0)
    for _ in range(100):
        whole = rng.uniform(0, 200, (6, 8)).astype(rng.choice(["uint8", "float32"]))
        part = [np.s_[:], np.s_[1:5, :6], np.s_[::-1, ::2]][rng.integers(3)]
        place, value = tuple(rng.integers(-4, 4, 2)), [7, np.float32(90), 150.0][rng.integers(3)]
        expected = whole.copy()
        assert compiled(Spot(whole[part], place), value) == exchange(Spot(expected[part], place), value)
        assert np.array_equal(whole, expected)


def test_the_code_for_two_dimensions_is_not_run_on_three():
    @kernel
    def count(array):
        return len(array.shape)

    assert [count(np.zeros((2,) * dimensions)) for dimensions in (2, 3, 2)] == [2, 3, 2]


def test_the_code_for_a_strided_array_is_not_run_on_a_contiguous_one(cache):
    compiled, array = kernel(exchange), np.zeros((4, 4))
    compiled(Spot(array[:, :2], (0, 0)), 1)
    assert not is_compiled(lambda: compiled(Spot(array, (0, 0)), 1))


def test_one_variant_serves_planes_with_and_without_padding(cache):
    def corners(planes: Planes):
        return planes[0][1, 1] + planes[1][1, 1]

    plane = np.arange(12).reshape(3, 4)
    assert kernel(corners)((plane, plane)) == 10
    assert is_compiled(lambda: kernel(corners)((plane, plane[1:, 1:])))
    assert kernel(corners)((plane, plane[1:, 1:])) == 15


def test_a_call_keeps_no_reference():
    compiled, array, value = kernel(exchange), np.zeros((2, 2)), float(os.getpid())
    compiled(Spot(array, (0, 0)), value), compiled(Spot(array, (0, 0)), 1)
    before = sys.getrefcount(array), sys.getrefcount(value)
    compiled(Spot(array, (0, 0)), value)  # This passes through the newer variant.
    assert (sys.getrefcount(array), sys.getrefcount(value)) == before


def test_other_arguments_are_refused():
    with pytest.raises(TypeError, match="not list"):
        kernel(exchange)([1, 2], 3)


def test_a_kernel_that_needs_numba_to_run_is_refused(cache):
    @kernel
    def corner(array):
        return array.reshape((2, 2))[0, 0]

    with pytest.raises(TypeError, match="needs Numba's run time"):
        corner(np.zeros(4))


@inlined
def filled(count, value):
    numbers = empty((count,), np.int64)
    for index in range(count):
        numbers[index] = value + index % 2
    return (numbers,)


@kernel
def summed(count, value):
    (numbers,), result = filled(count, value), zeros((2, 3), np.int64)
    for number in numbers:
        result[1, 2] += number
    return result[1, 2]


def test_threads_have_their_own_scratch_arrays_and_give_them_back():
    summed(1, 1)
    before, count = psutil.Process().memory_info().rss, 500_000
    with ThreadPoolExecutor(4) as threads:
        sums = list(threads.map(summed, [count] * 200, range(200)))
    assert sums == [count * value + count // 2 for value in range(200)]
    assert psutil.Process().memory_info().rss - before < 50 * 8 * count


def test_a_scratch_array_that_is_too_large_is_a_memory_error():
    with pytest.raises(MemoryError):
        summed(2**56, 0)
    assert summed(2, 1) == 3


def test_python_runs_while_a_kernel_does():
    @kernel
    def count_up(counter, steps):
        for _ in range(steps):
            counter[counter[1]] += 1  # An index that might change keeps each step in memory.

    counter, seen = np.zeros(2, np.int64), set()
    with ThreadPoolExecutor(1) as thread:
        counting = thread.submit(count_up, counter, 10**8)
        while not counting.done():
            seen.add(counter[0] // 10**6)
    assert seen - {0, 100}
