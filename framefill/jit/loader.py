"""Make a Python function of a kernel's machine code."""

import ctypes
from collections.abc import Callable, Iterable
from ctypes import c_char_p, c_int, c_void_p, py_object
from functools import cache
from typing import Any

import llvmlite.binding as llvm

ENTRY, SCRATCH_KEY = "framefill_entry", "framefill_scratch_key"  # the symbols that the code defines and needs
_METH_VARARGS = 1

_kept: list[object] = []  # A function needs its code and its definition for as long as Python runs.


class _MethodDefinition(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("function", c_void_p), ("flags", c_int), ("doc", c_char_p))


def load(code: bytes, otherwise: Callable[..., Any], expected: Iterable[Any]) -> Callable[..., Any]:
    """The function runs the object file `code`, or calls `otherwise` if its arguments are not as `expected`."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target().create_target_machine(jit=True))
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    definition = _MethodDefinition(b"kernel", engine.get_function_address(ENTRY), _METH_VARARGS, None)
    _kept.append((engine, definition))
    make = _python_api("PyCFunction_NewEx", py_object, c_void_p, py_object, c_void_p)
    return make(ctypes.addressof(definition), (otherwise, *expected), None)


@cache
def _target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    key = _python_api("PyThread_tss_alloc", c_void_p)()
    _python_api("PyThread_tss_create", c_int, c_void_p)(key)
    llvm.add_symbol(SCRATCH_KEY, key)
    return llvm.Target.from_triple(llvm.get_process_triple())


def _python_api(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))
