"""Generate the code behind `scratch`. Each thread keeps a linked list of the blocks that its kernel has allocated."""

from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from framefill.jit.array_code import Fields, item_size, make_array
from framefill.jit.codegen import call, intrinsic
from framefill.jit.loader import SCRATCH_KEY

ALIGNMENT = 64  # A cache line, so that no whole row vector straddles two.

_POINTER, _SIZE = cgutils.voidptr_t, cgutils.intp_t


def _key(builder: Any) -> Any:
    return builder.module.globals.get(SCRATCH_KEY) or ir.GlobalVariable(builder.module, cgutils.int8_t, SCRATCH_KEY)


def _newest(builder: Any) -> Any:
    return call(builder, "PyThread_tss_get", _POINTER, _key(builder))


def _set_newest(builder: Any, block: Any) -> None:
    call(builder, "PyThread_tss_set", cgutils.int32_t, _key(builder), block)


def free_scratch(builder: Any) -> None:
    loop = builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    with builder.if_then(cgutils.is_not_null(builder, block := _newest(builder))):
        _set_newest(builder, builder.load(builder.bitcast(block, _POINTER.as_pointer())))
        call(builder, "free", ir.VoidType(), block)
        builder.branch(loop)


def _contiguous(context: Any, builder: Any, kind: Any, sides: list[Any], data: Any) -> Any:
    strides = [item_size(context, kind)]
    for side in sides[:0:-1]:
        strides.insert(0, builder.mul(strides[0], side))
    return make_array(context, builder, kind, Fields(data, sides, strides))


def _allocate(context: Any, builder: Any, signature: Any, args: Any, is_cleared: bool) -> Any:
    kind, sides = signature.return_type, cgutils.unpack_tuple(builder, args[0])
    size = reduce(builder.mul, sides, item_size(context, kind))
    block = call(builder, "malloc", _POINTER, builder.add(size, _SIZE(ALIGNMENT)))
    with builder.if_then(cgutils.is_null(builder, block), likely=False):
        context.call_conv.return_exc(builder)
    builder.store(_newest(builder), builder.bitcast(block, _POINTER.as_pointer()))
    _set_newest(builder, block)
    # malloc aligns for a pointer, so the link fits before the next line.
    skipped = builder.sub(_SIZE(ALIGNMENT), builder.urem(builder.ptrtoint(block, _SIZE), _SIZE(ALIGNMENT)))
    data = builder.gep(block, [skipped])
    if is_cleared:
        cgutils.memset(builder, data, size, 0)
    return _contiguous(context, builder, kind, sides, data)


def _new(shape: Any, dtype: Any, is_cleared: bool) -> Any:
    signature = types.Array(dtype.dtype, len(shape), "C")(types.UniTuple(types.intp, len(shape)), dtype)
    return signature, partial(_allocate, is_cleared=is_cleared)


@intrinsic
def empty(_: Any, shape: Any, dtype: Any) -> Any:
    return _new(shape, dtype, is_cleared=False)


@intrinsic
def zeros(_: Any, shape: Any, dtype: Any) -> Any:
    return _new(shape, dtype, is_cleared=True)


@intrinsic
def part_of(_: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = context.make_array(array)(context, builder, args[0])
        start, shape = cgutils.unpack_tuple(builder, args[1])
        sides = cgutils.unpack_tuple(builder, shape)
        if context.enable_boundscheck:
            end = builder.add(start, reduce(builder.mul, sides))
            with builder.if_then(builder.icmp_signed(">", end, whole.nitems)):
                context.call_conv.return_user_exc(builder, IndexError, ())
        return _contiguous(context, builder, signature.return_type, sides, builder.gep(whole.data, [start]))

    shape = types.UniTuple(types.intp, len(place[1]))
    return types.Array(array.dtype, len(shape), "C")(array, types.Tuple((types.intp, shape))), generate
