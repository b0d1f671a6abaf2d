"""Generate the C function through which Python calls a kernel.

Numba's own would need Numba at run time. This one needs only Python's C interface, and the start of NumPy's arrays.
"""

from itertools import count
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from framefill.jit.array_code import Fields, make_array
from framefill.jit.codegen import call
from framefill.jit.loader import ENTRY
from framefill.jit.scratch_code import free_scratch
from framefill.jit.signature import Array, Signature, Tuple

_POINTER, _INT, _SIZES = cgutils.voidptr_t, cgutils.int32_t, cgutils.intp_t.as_pointer()
_HEADER = ir.ArrayType(cgutils.int8_t, object.__basicsize__)
_ARRAY_OBJECT = ir.LiteralStructType([_HEADER, _POINTER, _INT, _SIZES, _SIZES, _POINTER, _POINTER, _INT])
_C_CONTIGUOUS, _EQUAL = 1, 2  # NPY_ARRAY_C_CONTIGUOUS and Py_EQ


def entry_module(compiled: Any, described: Signature, nogil: bool) -> ir.Module:
    """The function's `self` is a tuple: what to call for other types, and then the signature's `expectations`."""
    context, signature = compiled.target_context, compiled.signature
    module = context.create_module(ENTRY)
    function = ir.Function(module, ir.FunctionType(_POINTER, [_POINTER, _POINTER]), ENTRY)
    builder = ir.IRBuilder(function.append_basic_block())
    (own, given), api = function.args, context.get_python_api(builder)
    unboxed = _Reader(context, builder, own, given).value(given, types.Tuple(signature.args), described)
    arguments = cgutils.unpack_tuple(builder, unboxed)

    thread = api.save_thread() if nogil else None
    callee = context.declare_function(module, compiled.fndesc)
    status, result = context.call_conv.call_function(builder, callee, signature.return_type, signature.args, arguments)
    free_scratch(builder)
    if nogil:
        api.restore_thread(thread)

    with builder.if_then(status.is_python_exc, likely=False):
        builder.ret(call(builder, "PyErr_NoMemory", _POINTER))
    with builder.if_then(status.is_error, likely=False):
        api.err_set_string("PyExc_IndexError", f"{compiled.fndesc.qualname} went beyond the bounds of an array")
        builder.ret(_POINTER(None))
    builder.ret(api.from_native_value(signature.return_type, result))
    return module


class _Reader:
    """Emits the code that checks and unboxes the arguments. It takes no references."""

    def __init__(self, context: Any, builder: Any, own: Any, given: Any) -> None:
        self._context, self._builder, self._api = context, builder, context.get_python_api(builder)
        self._expected = (self._api.tuple_getitem(own, index) for index in count(1))
        self._other_types = builder.append_basic_block()
        with builder.goto_block(self._other_types):
            self._api.err_clear()
            builder.ret(self._api.call(self._api.tuple_getitem(own, 0), given))

    def value(self, given: Any, kind: Any, described: Signature) -> Any:
        builder, api = self._builder, self._api
        if isinstance(described, Tuple):
            self._require(api.tuple_size(given), len(kind))
            fields = (self.value(api.tuple_getitem(given, n), kind[n], own) for n, own in enumerate(described.fields))
            return self._context.make_tuple(builder, kind, list(fields))
        self._require(call(builder, "PyObject_IsInstance", _INT, given, next(self._expected)), 1)
        if isinstance(described, Array):
            return self._array(given, kind, described.is_contiguous)
        if isinstance(kind, types.Float):
            return self._context.cast(builder, api.float_as_double(given), types.float64, kind)
        if isinstance(kind, types.Boolean):
            return cgutils.as_bool_bit(builder, api.object_istrue(given))
        return api.long_as_longlong(given)

    def _array(self, given: Any, kind: Any, is_contiguous: bool | None) -> Any:
        context, builder = self._context, self._builder
        fields = builder.load(builder.bitcast(given, _ARRAY_OBJECT.as_pointer()))
        _, data, ndim, shape, strides, _, dtype, flags = cgutils.unpack_tuple(builder, fields)
        self._require(call(builder, "PyObject_RichCompareBool", _INT, dtype, next(self._expected), _INT(_EQUAL)), 1)
        self._require(ndim, kind.ndim)
        if is_contiguous is not None:  # Two variants may round differently, so the one that came first must not decide.
            self._require(builder.and_(flags, _INT(_C_CONTIGUOUS)), _C_CONTIGUOUS * is_contiguous)
        shape, strides = (
            [builder.load(cgutils.gep(builder, sizes, axis)) for axis in range(kind.ndim)] for sizes in (shape, strides)
        )
        return make_array(context, builder, kind, Fields(data, shape, strides))

    def _require(self, value: Any, wanted: int) -> None:
        further = self._builder.append_basic_block()
        self._builder.cbranch(self._builder.icmp_signed("==", value, value.type(wanted)), further, self._other_types)
        self._builder.position_at_end(further)
