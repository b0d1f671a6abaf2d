"""Arrays that a kernel makes for itself. They are freed when it returns to Python, so it must not return one."""

from framefill.jit.kernels import Intrinsic

empty = Intrinsic("empty")  # (shape, dtype), as in NumPy. The shape is a tuple.
zeros = Intrinsic("zeros")
part_of = Intrinsic("part_of")  # (array, (start, shape)): a view of a contiguous array's samples from `start` on
