"""A cache of kernels that loads a third of a second sooner than Numba's own, and survives damage.

It overrides private methods, so it is used only with the series of Numba that `cache.TESTED_SERIES` names.
"""

import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from numba.core.caching import FunctionCache, IndexDataCacheFile

_log = logging.getLogger(__name__)


class _CheckedFiles(IndexDataCacheFile):
    """Numba's files, where damage is a miss. Unpickling garbage can raise anything, and running it is worse."""

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}

    def save(self, key: Any, data: Any) -> None:
        # With its key: Numba writes the index first, so after a failed write that names another kernel's file.
        entry = self._dump((key, data))
        super().save(key, (zlib.crc32(entry), entry))

    def load(self, key: Any) -> Any:
        with suppress(Exception):
            checksum, entry = super().load(key)
            if zlib.crc32(entry) == checksum:
                stored_key, data = pickle.loads(entry)
                return data if stored_key == key else None
        return None


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any], digest: str) -> None:
        super().__init__(function)
        self._digest = digest
        self._cache_file = _CheckedFiles(
            self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), self._digest

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler and SciPy, for a third of a second. Our kernels need neither.
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Numba would keep the bitcode, for inlining, and parse it at every start. It needs only the entries' names.
        names = compiled.fndesc.llvm_func_name, compiled.fndesc.llvm_cpython_wrapper_name
        compiled.library._shared_module = llvm.parse_assembly("".join(f'@"{name}" = global i8 0\n' for name in names))
        try:
            self._save_overload(signature, compiled)
        except (OSError, ValueError):  # A damaged index may name a file that cannot exist.
            _regret(self.cache_path)


@cache
def _regret(folder: str) -> None:
    _log.info("The compiled code could not be kept in %s, so the next run compiles again.", folder)
