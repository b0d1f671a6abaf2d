"""Short float32 vectors for kernels.

Numba's own vectoriser gives up on loops as short as a patch's row. These are LLVM's vectors, so their arithmetic, `min`
and `max` always become the processor's SIMD instructions, whatever their width. NUMBA_BOUNDSCHECK=1 checks
that each one lies within its array. It may run on from one row into the next.
"""

from typing import Any

import numpy as np

from framefill.jit.kernels import Intrinsic, inlined

ROW = 16  # samples in a row vector
HALF = ROW // 2
PATCH = 8  # side of a patch vector

load = Intrinsic("load")  # (array, y, x): array[y, x : x + ROW]
load_half = Intrinsic("load_half")  # (array, y, x): array[y, x : x + HALF]
load_patch = Intrinsic("load_patch")  # (array, y, x): array[y : y + PATCH, x : x + PATCH]
load_like = Intrinsic(
    "load_like"
)  # (model, array, y, x): as many as the tuple `model` has, so one function has two widths
store = Intrinsic("store")  # (array, y, x, vector): array[y, x : x + len(vector)] = vector
prefetch = Intrinsic("prefetch")  # (array, y, x): asks for a sample to be brought into the cache. It need not exist.
spread = Intrinsic("spread")  # (number): a row with that in every lane
shifted = Intrinsic("shifted")  # (vector, constant offset): lane i takes lane i + offset, mirrored at the ends
even_lanes = Intrinsic("even_lanes")  # (vector): vector[::2]
multiply_add = Intrinsic("multiply_add")  # (vector, number, vector): a * b + c, and in that order
magnitude = Intrinsic("magnitude")  # (vector): the absolute values
total = Intrinsic("total")  # (vector): the sum of its lanes


@inlined
def floor(value: Any) -> int:
    """`math.floor` would call the C library, and every vector register would be saved around that."""
    return int(np.floor(value))


@inlined
def clamp(value: Any, low: Any, high: Any) -> Any:
    return min(max(value, low), high)
