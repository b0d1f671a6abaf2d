"""From a kernel to an object file that needs nothing of Numba's."""

from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core import types
from numba.core.registry import cpu_target
from numba.extending import typeof_impl

from framefill.jit import scratch_code, simd_code
from framefill.jit.entry import entry_module
from framefill.jit.kernels import Intrinsic, Kernel
from framefill.jit.loader import ENTRY
from framefill.jit.signature import Array, Signature, Tuple

TESTED_SERIES = (0, 68)  # of Numba, for `fast_compile`
_IS_TESTED = numba.version_info.short == TESTED_SERIES

# Without Numba's run time (_nrt), arrays have no reference counts to pay for.
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False}
_OPTIONS |= {"no_cfunc_wrapper": True, "no_cpython_wrapper": True}


def machine_code(kernel: Kernel, signature: Signature) -> bytes:
    dispatcher, arguments = _dispatcher(kernel), tuple(_numba_type(signature))
    dispatcher.compile(arguments)
    module = llvm.parse_assembly(str(entry_module(dispatcher.overloads[arguments], signature, kernel.nogil)))
    if _IS_TESTED:
        dispatcher.link_into(module, arguments)
    else:
        module.link_in(llvm.parse_assembly(dispatcher.inspect_llvm(arguments)))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY:
            value.linkage = "internal"
    triple, processor, features = dispatcher.targetctx.codegen().magic_tuple()
    machine = llvm.Target.from_triple(triple).create_target_machine(processor, features, opt=2, jit=True)
    _optimise(module, machine)
    # It would run here, and crash in the next process.
    if needed := [function.name for function in module.functions if function.name.startswith(("numba_", "NRT_"))]:
        raise TypeError(f"{kernel.function.__name__} needs Numba's run time for {', '.join(needed)}")
    return machine.emit_object(module)


def _optimise(module: Any, machine: Any) -> None:
    """Inline and tidy, and then optimise fully. With Numba's own order, sums round as packed files expect."""
    for level in (0, 2):
        tuning = llvm.create_pipeline_tuning_options(level)
        tuning.loop_vectorization, tuning.slp_vectorization = level > 0, False
        builder = llvm.create_pass_builder(machine, tuning)
        passes = builder.getModulePassManager()
        if not level:
            passes.add_loop_rotate_pass()
            passes.add_instruction_combine_pass()
            passes.add_jump_threading_pass()
        passes.run(module, builder)


def _numba_type(signature: Signature) -> Any:
    if isinstance(signature, Tuple):
        return types.BaseTuple.from_types([_numba_type(field) for field in signature.fields], signature.cls)
    if isinstance(signature, Array):
        return types.Array(numba.from_dtype(signature.dtype), signature.ndim, "C" if signature.is_contiguous else "A")
    return numba.from_dtype(np.dtype(signature))


@cache
def _dispatcher(kernel: Kernel) -> Any:
    options: dict[str, Any] = _OPTIONS | {"forceinline": kernel.is_inlined}
    if not _IS_TESTED:
        return numba.njit(kernel.function, **options)
    from framefill.jit.fast_compile import Translator

    return Translator(kernel.function, **options)


@typeof_impl.register(Kernel)
def _type_of_kernel(kernel: Kernel, _: Any) -> Any:
    return numba.typeof(_dispatcher(kernel))


@typeof_impl.register(Intrinsic)
def _type_of_intrinsic(intrinsic: Intrinsic, _: Any) -> Any:
    generator = getattr(simd_code, intrinsic.name, None) or getattr(scratch_code, intrinsic.name)
    return cpu_target.typing_context.resolve_value_type(generator)
