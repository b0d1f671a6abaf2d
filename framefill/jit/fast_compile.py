"""Compile the functions that only kernels call in half the time.

Numba would optimise each of them and make machine code of it, and then do the same again in every caller. This uses
private names, and so only the series of Numba that `cache.TESTED_SERIES` names.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba.core import codegen, compiler, registry, types


class _LinkedLibrary(codegen.JITCodeLibrary):
    """Code that is only ever linked into a kernel, and is optimised there."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None: ...

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(compiler.Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _LinkedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(function)._replace(entry_point=partial(function))  # It serves only as a key.
        self.state.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


class Subroutine(registry.CPUDispatcher):
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, targetoptions={"nopython": True, **options}, pipeline_class=_Compiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Each constant argument would make another variant. LLVM folds them anyway.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result
