"""Short float32 vectors for kernels.

Numba's own vectoriser gives up on loops as short as a patch's row. These are LLVM's vectors, so their arithmetic, `min`
and `max` always become the processor's SIMD instructions, whatever their width. NUMBA_BOUNDSCHECK=1 checks
that each one lies within its array. It may run on from one row into the next.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

from framefill.jit.kernels import inlined, intrinsic

ROW = 16  # samples in a row vector
HALF = ROW // 2
PATCH = 8  # side of a patch vector

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_Typed = tuple[Any, Callable[..., Any]] | None  # an intrinsic's signature and code generator, or None to refuse


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(_FLOAT, lanes.count))


@inlined
def floor(value: Any) -> int:
    """`math.floor` would call the C library, and every vector register would be saved around that."""
    return int(np.floor(value))


@inlined
def clamp(value: Any, low: Any, high: Any) -> Any:
    return min(max(value, low), high)


def _place(array: Any) -> tuple[Any, ...]:
    """The types of an array, a row and a column. Any other array would be misread."""
    if array.ndim != 2 or array.layout != "C" or array.dtype not in (types.uint8, types.uint16, types.float32):
        raise TypeError(f"vectors need a contiguous 2-D array of uint8, uint16 or float32, not {array}")
    return array, types.intp, types.intp


def _address(context: Any, builder: Any, kind: Any, place: Any, count: int, is_checked: bool = True) -> Any:
    array, y, x = context.make_array(kind)(context, builder, place[0]), place[1], place[2]
    start = builder.add(builder.mul(y, builder.extract_value(array.shape, 1)), x)
    if is_checked and context.enable_boundscheck:
        is_beyond = builder.icmp_signed(">", builder.add(start, x.type(count)), array.nitems)
        with builder.if_then(builder.or_(cgutils.is_neg_int(builder, start), is_beyond)):
            context.call_conv.return_user_exc(builder, IndexError, ("a vector is out of bounds",))
    vector = ir.VectorType(context.get_data_type(kind.dtype), count)
    return builder.bitcast(builder.gep(array.data, [start], inbounds=is_checked), vector.as_pointer())


def _read(context: Any, builder: Any, signature: Any, args: Any, count: int) -> Any:
    samples = builder.load(_address(context, builder, signature.args[-3], args[-3:], count), align=1)
    return samples if samples.type.element == _FLOAT else builder.uitofp(samples, ir.VectorType(_FLOAT, count))


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(order)), order))


def _spread(context: Any, builder: Any, value: Any, kind: Any, count: int) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(ir.VectorType(_FLOAT, count), None)
    first = builder.insert_element(empty, context.cast(builder, value, kind, types.float32), _INDEX(0))
    return _shuffle(builder, first, empty, [0] * count)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """One of LLVM's own functions. Those that give a number are named after their last argument, a vector."""
    kind, is_arithmetic = ir.FunctionType(result, [arg.type for arg in args]), result != ir.VoidType()
    suffix = f"v{args[-1].type.count}f32" if is_arithmetic else "p0"
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
    return builder.call(function, args, fastmath=("fast",) * is_arithmetic)


@intrinsic
def load(_: Any, array: Any, y: Any, x: Any) -> _Typed:
    """array[y, x : x + ROW]"""
    return Lanes(ROW)(*_place(array)), partial(_read, count=ROW)


@intrinsic
def load_half(_: Any, array: Any, y: Any, x: Any) -> _Typed:
    """array[y, x : x + HALF]"""
    return Lanes(HALF)(*_place(array)), partial(_read, count=HALF)


@intrinsic
def load_like(_: Any, model: Any, array: Any, y: Any, x: Any) -> _Typed:
    """As many samples as the tuple `model` has items, so that one function serves two widths."""
    return Lanes(len(model))(model, *_place(array)), partial(_read, count=len(model))


@intrinsic
def load_patch(_: Any, array: Any, y: Any, x: Any) -> _Typed:
    """array[y : y + PATCH, x : x + PATCH]"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = (builder.add(args[1], args[1].type(down)) for down in range(PATCH))
        parts = [_read(context, builder, signature, (args[0], row, args[2]), PATCH) for row in rows]
        while len(parts) > 1:
            order = list(range(2 * parts[0].type.count))
            parts = [_shuffle(builder, a, b, order) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return Lanes(PATCH * PATCH)(*_place(array)), generate


@intrinsic
def store(_: Any, array: Any, y: Any, x: Any, lanes: Any) -> _Typed:
    """array[y, x : x + len(lanes)] = lanes"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, array, args, lanes.count)
        samples = args[3] if array.dtype == types.float32 else builder.fptoui(args[3], address.type.pointee)
        builder.store(samples, address, align=1)

    return (types.none(*_place(array), lanes), generate) if array.mutable else None


@intrinsic
def prefetch(_: Any, array: Any, y: Any, x: Any) -> _Typed:
    """Ask for a sample to be brought into the cache. It need not exist."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, args, 1, is_checked=False), cgutils.voidptr_t)
        _call(builder, "prefetch", ir.VoidType(), address, _INDEX(0), _INDEX(2), _INDEX(1))  # to read, level 2, data

    return types.none(*_place(array)), generate


@intrinsic
def spread(_: Any, number: Any) -> _Typed:
    """A row with that number in every lane."""
    return Lanes(ROW)(number), lambda context, builder, _, args: _spread(context, builder, args[0], number, ROW)


@intrinsic
def total(_: Any, lanes: Any) -> _Typed:
    """The sum of the lanes."""
    return types.float32(lanes), lambda _, b, __, args: _call(b, "vector.reduce.fadd", _FLOAT, _FLOAT(0), args[0])


@intrinsic
def magnitude(_: Any, lanes: Any) -> _Typed:
    return lanes(lanes), lambda _, builder, signature, args: _call(builder, "fabs", args[0].type, args[0])


@intrinsic(prefer_literal=True)
def shifted(_: Any, lanes: Any, offset: Any) -> _Typed:
    """Lane i takes lane i + offset, mirrored at the ends. The offset is a constant."""
    if not isinstance(offset, types.IntegerLiteral):
        return None
    wanted = [i + offset.literal_value for i in range(lanes.count)]
    order = [min(max(i, -1 - i), 2 * lanes.count - 1 - i) for i in wanted]
    return lanes(lanes, offset), lambda _, builder, signature, args: _shuffle(builder, args[0], args[0], order)


def _teach(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Let a function of two numbers work lane by lane, on two vectors or on a vector and a number."""

    @extending.type_callable(function)
    def result_type(_: Any) -> Callable[[Any, Any], Any]:
        return lambda left, right: next((kind for kind in (left, right) if isinstance(kind, Lanes)), None)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands, count = zip(args, signature.args, strict=True), signature.return_type.count
        return emit(builder, *(_spread(context, builder, *operand, count) for operand in operands))

    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        extending.lower_builtin(function, *kinds)(generate)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _teach(
            getattr(operator, _prefix + _name),
            lambda builder, a, b, instruction=_instruction: getattr(builder, instruction)(a, b, flags=("fast",)),
        )
_teach(min, lambda builder, a, b: _call(builder, "minnum", a.type, a, b))
_teach(max, lambda builder, a, b: _call(builder, "maxnum", a.type, a, b))
