"""The decorators, and the way from a call to its machine code.

Numba is imported only to compile. That import would take longer than a short job's work.
"""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial, update_wrapper
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import Any

from framefill.jit import cache as stored
from framefill.jit.loader import load
from framefill.jit.signature import Signature, expectations, signature_of

_lock = Lock()
_is_probing: ContextVar[bool] = ContextVar("is_probing", default=False)
_log = logging.getLogger(__name__)


class Kernel:
    """A function that is compiled on its first call ever. Python or another kernel may call it."""

    def __init__(self, function: Callable[..., Any], is_inlined: bool = False, nogil: bool = True) -> None:
        update_wrapper(self, function)
        self.function, self.is_inlined, self.nogil = function, is_inlined, nogil
        self._variants: dict[Signature, Callable[..., Any]] = {}
        # The newest variant. Each hands arguments of other types on to the one before it.
        self._run: Callable[..., Any] = self._run_new_variant

    __call__: Any = property(attrgetter("_run"))  # A method in between would cost as much as the call itself.

    def _run_new_variant(self, *arguments: Any) -> Any:
        signature = signature_of(self.function, arguments)
        with _lock:
            if signature not in self._variants:
                self._variants[signature] = self._run = load(self._code(signature), self._run, expectations(signature))
        return self._variants[signature](*arguments)

    def _code(self, signature: Signature) -> bytes:
        used = (value.function for value in self.function.__globals__.values() if isinstance(value, Kernel))
        sources = {Path(function.__code__.co_filename).parent for function in (self.function, *used)}
        entry = stored.Entry(f"{self.function.__module__}.{self.function.__name__}", repr(signature), sources)
        if (code := entry.read()) is not None:
            return code
        if _is_probing.get():
            raise _NotCompiledError
        announce()
        from framefill.jit.compiler import machine_code

        entry.write(code := machine_code(self, signature))
        return code


kernel: Callable[..., Any] = Kernel
inlined: Callable[..., Any] = partial(Kernel, is_inlined=True)
brief_kernel: Callable[..., Any] = partial(Kernel, nogil=False)  # is done sooner than it would get the GIL back


class Intrinsic:
    """Stands for the code generator of this name in `simd_code` or `scratch_code`. Only a kernel can call it."""

    __call__: Callable[..., Any]

    def __init__(self, name: str) -> None:
        self.name = name


@cache
def announce() -> None:
    """Being cached, it speaks once, however many kernels follow."""
    outlook = "To keep the result, set NUMBA_CACHE_DIR to a folder that can be written to."
    outlook = "The result is kept for later jobs of this kind." if stored.folder() else outlook
    _log.info("Compiling for this computer. %s", outlook)


class _NotCompiledError(Exception): ...


def is_compiled(work: Callable[[], object]) -> bool:
    """Do the work, unless it needs a kernel that is not in the cache."""
    token = _is_probing.set(True)
    try:
        work()
    except _NotCompiledError:
        return False
    finally:
        _is_probing.reset(token)
    return True
