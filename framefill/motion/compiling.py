"""How kernels are compiled, and kept for the next run."""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

# Without Numba's run time (_nrt) a kernel cannot allocate, and pays for no reference counts on its arrays.
_compile = partial(numba.njit, fastmath=True, error_model="numpy", _nrt=False)
inlined: Any = _compile(forceinline=True, no_cpython_wrapper=True)


@cache
def _sources_digest() -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).hexdigest()


class _KernelCache(FunctionCache):
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba watches only a kernel's own file. After an upgrade it would keep the old code of an inlined function.
        return super()._index_key(signature, codegen), _sources_digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler and SciPy, for a third of a second. Our kernels need neither.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Callable[..., Any]) -> Any:
    """A function that is compiled on its first call ever, and runs without the GIL."""
    compiled: Any = _compile(nogil=True)(function)
    compiled._cache = _KernelCache(function)
    return compiled
