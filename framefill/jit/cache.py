"""How kernels are compiled, and kept for the next run."""

import hashlib
import logging
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event

TESTED_SERIES = (0, 68)  # of Numba, for `fast_cache`
_PACKAGE = Path(__file__).parents[1]
_config: Any = numba.config  # Its names are made at run time.
_log = logging.getLogger(__name__)

# Without Numba's run time (_nrt) a kernel cannot allocate, and pays for no reference counts on its arrays.
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_IS_TESTED = numba.version_info.short == TESTED_SERIES
_is_kept: dict[Any, bool] = {}  # for each kernel, whether the cache can be written to
_is_probing: ContextVar[bool] = ContextVar("is_probing", default=False)


def subroutine(function: Callable[..., Any], forceinline: bool = False) -> Any:
    """A function that only kernels call, and that is too long to be worth inlining."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": forceinline, "no_cpython_wrapper": True}
    if _IS_TESTED:
        from framefill.jit.fast_compile import Subroutine

        return Subroutine(function, **options)
    return numba.njit(function, **options)


inlined: Any = partial(subroutine, forceinline=True)


@cache
def _sources_digest(folder: Path) -> str:
    """Numba watches only a kernel's own file, though it inlines functions from its folder, `jit` and `motion`."""
    folders = sorted({folder, _PACKAGE / "jit", _PACKAGE / "motion"})
    sources = b"".join(file.read_bytes() for place in folders for file in sorted(place.glob("*.py")))
    return hashlib.sha256(sources + bytes([bool(_config.BOUNDSCHECK)])).hexdigest()[:16]


@cache
def announce(is_kept: bool) -> None:
    """Being cached, it speaks once, however many kernels follow."""
    outlook = "To keep the result, set NUMBA_CACHE_DIR to a folder that can be written to."
    outlook = "The result is kept for later runs on this kind of video." if is_kept else outlook
    _log.info("Compiling for this computer. %s", outlook)


class _NotCompiledError(Exception): ...


def is_compiled(work: Callable[[], object]) -> bool:
    """Do the work, unless it needs a kernel that another process could add to the cache."""
    token = _is_probing.set(True)
    try:
        work()
    except _NotCompiledError:
        return False
    finally:
        _is_probing.reset(token)
    return True


class _Announcer(event.Listener):
    def on_start(self, started: Any) -> None:
        if (is_kept := _is_kept.get(started.data["dispatcher"])) is not None:
            if is_kept and _is_probing.get():
                raise _NotCompiledError
            announce(is_kept)

    def on_end(self, ended: Any) -> None: ...


event.register("numba:compile", _Announcer())


def kernel(function: Callable[..., Any], nogil: bool = True) -> Any:
    """A function that is compiled on its first call ever, and runs without the GIL. Only Python may call it."""
    compiled: Any = numba.njit(function, nogil=nogil, **_OPTIONS)
    try:
        _enable_caching(compiled, _sources_digest(Path(function.__code__.co_filename).parent))
        _is_kept[compiled] = True
    except RuntimeError:  # Numba can write neither beside the code nor in the user's home.
        _is_kept[compiled] = False
    return compiled


def brief_kernel(function: Callable[..., Any]) -> Any:
    """One that is done in less time than it would take to get the GIL back."""
    return kernel(function, nogil=False)


def _enable_caching(compiled: Any, digest: str) -> None:
    if _IS_TESTED:
        from framefill.jit.fast_cache import KernelCache

        compiled._cache = KernelCache(compiled.py_func, digest)
        return
    chosen = _config.CACHE_DIR
    _config.CACHE_DIR = str(Path(chosen or Path.home() / ".cache" / "framefill", digest))
    try:
        compiled.enable_caching()
    finally:
        _config.CACHE_DIR = chosen
