"""The decorators of compiled functions, and what keeps Numba's cache of them sound.

Numba watches only a kernel's own file, trusts whatever it reads, and lets two processes write at once. So each kernel
has a folder with a lock, and with a checksum of its files and of its sources. A folder that fails it is emptied.
"""

import hashlib
import logging
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, cast
from uuid import uuid4

import numba
import numpy as np
from filelock import FileLock
from numba import types
from numba.core import cgutils, event
from numba.extending import register_jitable
from platformdirs import user_cache_path

_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parents[1]
_log = logging.getLogger(__name__)

intrinsic: Any = numba.extending.intrinsic  # Callers leave out the first argument, which would mislead a type checker.
# Only compiled code calls these two kinds. They are stored as a part of each kernel that does.
inlined: Callable[..., Any] = register_jitable(forceinline=True, **_OPTIONS)
subroutine: Callable[..., Any] = register_jitable(**_OPTIONS)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, on its first call ever with these types. It releases the GIL."""
    config: Any = numba.config
    folder, usual = cache_folder(f"{function.__module__}.{function.__name__}"), config.CACHE_DIR
    config.CACHE_DIR = str(folder)
    try:
        dispatcher: Any = numba.njit(function, cache=bool(folder), nogil=True, **_OPTIONS)
    finally:
        config.CACHE_DIR = usual
    if folder and Path(dispatcher.stats.cache_path).parent != folder:  # Numba chose a place that nothing checks.
        dispatcher, folder = numba.njit(function, nogil=True, **_OPTIONS), None
    sources = source_digest(Path(function.__code__.co_filename))
    dispatcher.compile = partial(_load_or_compile, dispatcher.compile, folder, sources)
    return dispatcher


@intrinsic
def borrowed(_: Any, arguments: Any) -> Any:
    """A kernel's arguments, with no count of the references to their arrays. Counting can cost a third of its time.

    Python keeps those arrays alive. One that the kernel has made would be freed too soon, so never borrow that.
    """

    def uncounted(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            fields = map(partial(uncounted, context, builder), cast(Any, kind), cgutils.unpack_tuple(builder, value))
            return context.make_tuple(builder, kind, list(fields))
        if isinstance(kind, types.Array):
            model = context.data_model_manager[kind]
            return model.set(builder, value, model.get(builder, value, "meminfo").type(None), "meminfo")
        return value

    return arguments(arguments), lambda context, builder, _, args: uncounted(context, builder, arguments, args[0])


def _load_or_compile(run: Callable[[Any], Any], folder: Path | None, sources: bytes, signature: Any) -> Any:
    with event.install_listener("numba:compile", _Announcer()):
        if folder:
            try:
                with FileLock(folder / "lock"):
                    (stored := folder / "checksum").touch()
                    if stored.read_bytes() != (before := _checksum(folder, sources)):
                        for file in folder.glob("*/*"):
                            file.unlink()
                    run(signature)
                    if (after := _checksum(folder, sources)) != before:
                        stored.write_bytes(after)
            except OSError as error:  # as on a full disk
                _log.info("The compiled code could not be kept, so the next run compiles again: %s", error)
        return run(signature)


def _checksum(folder: Path, sources: bytes) -> bytes:
    return hashlib.sha256(sources + b"".join(file.read_bytes() for file in sorted(folder.glob("*/*")))).digest()


def source_digest(module: Path) -> bytes:
    """Of a module and of all in the package that it imports, since their functions and constants are compiled in."""
    files = [module]
    for file in files:
        files += [imported for imported in _source(file)[1] if imported not in files]
    return hashlib.sha256(b"".join(_source(file)[0] for file in files)).digest()


@cache
def _source(file: Path) -> tuple[bytes, list[Path]]:
    """Its text and what it imports. It is read once, so an upgrade cannot pass off running code as its own."""
    text = file.read_bytes() if file.is_file() else b""
    names = dict.fromkeys(re.findall(r"^from framefill\.([\w.]+) import", text.decode(), re.MULTILINE))
    return text, [_PACKAGE.joinpath(*name.split(".")).with_suffix(".py") for name in names]


def cache_folder(name: str) -> Path | None:
    """In the first place that can be written to. Installations and settings of Numba do not share one."""
    settings = sorted((key, value) for key, value in os.environ.items() if key.startswith("NUMBA_"))
    setup = hashlib.sha256(ascii((_PACKAGE, sys.version, np.__version__, settings)).encode()).hexdigest()[:12]
    chosen = [Path(place, "framefill")] if (place := os.environ.get("NUMBA_CACHE_DIR")) else []
    for root in (*chosen, _PACKAGE / "jit" / "__pycache__", user_cache_path("framefill", appauthor=False)):
        folder = root.absolute() / setup / ".".join(name.split(".")[-2:])  # Windows limits a path's length.
        with suppress(OSError):  # Only a trial tells: on Windows, `os.access` says yes to any folder.
            folder.mkdir(parents=True, exist_ok=True)
            (trial := folder / uuid4().hex).touch()
            trial.unlink()
            return folder
    return None


@cache
def announce() -> None:
    """Being cached, it speaks once, however many kernels follow."""
    outlook = "To keep the result, set NUMBA_CACHE_DIR to a folder that can be written to."
    outlook = "The result is kept for later jobs of this kind." if cache_folder("warm_up") else outlook
    _log.info("Compiling for this computer. %s", outlook)


class _Announcer(event.Listener):
    def on_start(self, _: event.Event) -> None:
        announce()

    def on_end(self, _: event.Event) -> None: ...
