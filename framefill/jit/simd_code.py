"""Generate the code behind `simd`."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, register_model

from framefill.jit.array_code import address_of, fields_of
from framefill.jit.codegen import call, intrinsic
from framefill.jit.simd import HALF, PATCH, ROW

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_Typed = tuple[Any, Callable[..., Any]] | None  # an intrinsic's signature and code generator


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(_FLOAT, lanes.count))


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(order)), order))


def _spread(context: Any, builder: Any, value: Any, kind: Any, count: int) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(ir.VectorType(_FLOAT, count), None)
    first = builder.insert_element(empty, context.cast(builder, value, kind, types.float32), _INDEX(0))
    return _shuffle(builder, first, empty, [0] * count)


def _address(context: Any, builder: Any, signature: Any, args: Any, count: int, down: int = 0) -> Any:
    """Where `count` samples start, given a 2-D array, a row and a column as the first arguments."""
    kind = signature.args[0]
    y, x = (context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2))
    start = address_of(
        context, builder, kind, fields_of(context, builder, kind, args[0]), [builder.add(y, y.type(down)), x]
    )
    return builder.bitcast(start, ir.VectorType(context.get_data_type(kind.dtype), count).as_pointer())


def _checked_address(context: Any, builder: Any, signature: Any, args: Any, count: int, down: int = 0) -> Any:
    address, kind = _address(context, builder, signature, args, count, down), signature.args[0]
    if context.enable_boundscheck:
        array, integer = context.make_array(kind)(context, builder, args[0]), context.get_value_type(types.intp)
        lasts = [builder.sub(side, integer(1)) for side in cgutils.unpack_tuple(builder, array.shape)]
        final = cgutils.get_item_pointer(context, builder, kind, array, lasts)
        start, low, high = (builder.ptrtoint(place, integer) for place in (address, array.data, final))
        end = builder.add(start, builder.mul(array.itemsize, integer(count - 1)))
        with builder.if_then(builder.or_(builder.icmp_signed("<", start, low), builder.icmp_signed(">", end, high))):
            context.call_conv.return_user_exc(builder, IndexError, ("a vector is out of bounds",))
    return address


def _read(context: Any, builder: Any, signature: Any, args: Any, count: int, down: int = 0) -> Any:
    samples = builder.load(_checked_address(context, builder, signature, args, count, down), align=1)
    return samples if samples.type.element == _FLOAT else builder.uitofp(samples, ir.VectorType(_FLOAT, count))


def _call(builder: Any, name: str, result: Any, *args: Any, fastmath: tuple[str, ...] = ("fast",)) -> Any:
    return call(builder, f"llvm.{name}.v{args[-1].type.count}f32", result, *args, fastmath=fastmath)


@intrinsic
def load(_: Any, array: Any, y: Any, x: Any) -> _Typed:
    return Lanes(ROW)(array, y, x), partial(_read, count=ROW)


@intrinsic
def load_half(_: Any, array: Any, y: Any, x: Any) -> _Typed:
    return Lanes(HALF)(array, y, x), partial(_read, count=HALF)


@intrinsic
def load_like(_: Any, model: Any, array: Any, y: Any, x: Any) -> _Typed:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _read(context, builder, signature.replace(args=signature.args[1:]), args[1:], len(model))

    return Lanes(len(model))(model, array, y, x), generate


@intrinsic
def load_patch(_: Any, array: Any, y: Any, x: Any) -> _Typed:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = [_read(context, builder, signature, args, PATCH, down) for down in range(PATCH)]
        while len(parts) > 1:
            order = list(range(2 * parts[0].type.count))
            parts = [_shuffle(builder, a, b, order) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return Lanes(PATCH * PATCH)(array, y, x), generate


@intrinsic
def store(_: Any, array: Any, y: Any, x: Any, lanes: Any) -> _Typed:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _checked_address(context, builder, signature, args, lanes.count)
        samples = args[3] if array.dtype == types.float32 else builder.fptoui(args[3], address.type.pointee)
        builder.store(samples, address, align=1)

    return types.none(array, y, x, lanes), generate


@intrinsic
def prefetch(_: Any, array: Any, y: Any, x: Any) -> _Typed:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args, 1), cgutils.voidptr_t)
        how = _INDEX(0), _INDEX(2), _INDEX(1)  # for reading, into the second level, data
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *how)

    return types.none(array, y, x), generate


@intrinsic
def spread(_: Any, number: Any) -> _Typed:
    return Lanes(ROW)(number), lambda context, builder, _, args: _spread(context, builder, args[0], number, ROW)


@intrinsic
def total(_: Any, lanes: Any) -> _Typed:
    def generate(_: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "vector.reduce.fadd", _FLOAT, _FLOAT(0), args[0])

    return types.float32(lanes), generate


@intrinsic(prefer_literal=True)
def shifted(_: Any, lanes: Any, offset: Any) -> _Typed:
    if not isinstance(offset, types.IntegerLiteral):
        return None
    wanted = [i + offset.literal_value for i in range(lanes.count)]
    order = [min(max(i, -1 - i), 2 * lanes.count - 1 - i) for i in wanted]
    return lanes(lanes, offset), lambda _, builder, signature, args: _shuffle(builder, args[0], args[0], order)


@intrinsic
def even_lanes(_: Any, lanes: Any) -> _Typed:
    order = list(range(0, lanes.count, 2))
    return Lanes(len(order))(lanes), lambda _, builder, signature, args: _shuffle(builder, args[0], args[0], order)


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


@intrinsic
def multiply_add(_: Any, lanes: Any, factor: Any, summand: Any) -> _Typed:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = args[0], _spread(context, builder, args[1], factor, lanes.count), args[2]
        return _call(builder, "fmuladd", args[0].type, *operands, fastmath=())

    return lanes(lanes, factor, summand), generate


@intrinsic
def magnitude(_: Any, lanes: Any) -> _Typed:
    return lanes(lanes), lambda _, builder, signature, args: _call(builder, "fabs", args[0].type, args[0])
