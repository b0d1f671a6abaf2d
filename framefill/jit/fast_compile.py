"""Let Numba translate a function to LLVM's language in half the time, by leaving out what kernels do not need.

It would optimise each function and make machine code of it, and then do the same again in every caller. This uses
private names, and so only the series of Numba that `compiler.TESTED_SERIES` names.
"""

from collections.abc import Callable
from functools import partial
from graphlib import TopologicalSorter
from typing import Any

from numba.core import codegen, compiler, registry, targetconfig, typed_passes, types, untyped_passes
from numba.core.compiler_lock import global_compiler_lock

from framefill.jit.fast_lowering import FastLowering

# They serve closures, array expressions and inlining by Numba.
_IDLE_PASSES = untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites, typed_passes.InlineOverloads

_resolve: Any = types.functions.BaseFunction.get_call_type
_resolved: dict[Any, Any] = {}


def _resolve_once(function: Any, context: Any, args: Any, named: Any) -> Any:
    """Numba would search all that `+` or `min` can do again, several times for each use."""
    flags = targetconfig.ConfigStack.top_or_none()  # Numba's own functions inherit `forceinline` from their caller.
    if (key := (function, flags and flags.forceinline, *args, *named.items())) not in _resolved:
        signature = _resolve(function, context, args, named)
        _resolved[key] = signature, function._impl_keys[signature.args]
    signature, implementation = _resolved[key]
    function._impl_keys[signature.args] = implementation
    return signature


class _PlainLibrary(codegen.JITCodeLibrary):
    """One function as it was translated, without those that it calls."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        kept = [(step, name) for step, name in pipeline.passes if step not in _IDLE_PASSES]
        pipeline.passes = [(FastLowering if step is typed_passes.NativeLowering else step, name) for step, name in kept]
        return [pipeline]

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _PlainLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(function)._replace(entry_point=partial(function))  # It serves only as a key.
        self.state.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


class Translator(registry.CPUDispatcher):
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        super().__init__(function, targetoptions={"nopython": True, **options}, pipeline_class=_Compiler)

    @global_compiler_lock  # So no other function is compiled while Numba is altered.
    def compile(self, signature: Any) -> Any:
        functions: Any = types.functions.BaseFunction
        outer, functions.get_call_type = functions.get_call_type, _resolve_once
        try:
            return super().compile(signature)
        finally:
            functions.get_call_type = outer

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Each constant argument would make another variant. LLVM folds them anyway.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result

    def link_into(self, module: Any, arguments: Any) -> None:
        """Add a variant and all that it calls, each once. A function is taken only after one that needs it."""
        compiled: Any = self.overloads[arguments]
        calls, waiting = {}, [compiled.library]
        for library in waiting:
            if library not in calls:
                calls[library] = library._linking_libraries if isinstance(library, _PlainLibrary) else []
                waiting += calls[library]
        for library in reversed([*TopologicalSorter(calls).static_order()]):
            module.link_in(library._get_module_for_linking(), preserve=True)
