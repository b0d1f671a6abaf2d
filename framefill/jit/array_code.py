"""Generate code that takes arrays apart and puts them together. Numba's own is several times as long."""

from functools import reduce
from typing import Any, NamedTuple

from numba.core import cgutils


class Fields(NamedTuple):
    data: Any
    shape: list[Any]
    strides: list[Any]


def fields_of(context: Any, builder: Any, kind: Any, array: Any) -> Fields:
    model = context.data_model_manager[kind]
    data, shape, strides = (model.get(builder, array, name) for name in Fields._fields)
    return Fields(data, cgutils.unpack_tuple(builder, shape), cgutils.unpack_tuple(builder, strides))


def make_array(context: Any, builder: Any, kind: Any, fields: Fields) -> Any:
    """An array that owns nothing."""
    model, array = context.data_model_manager[kind], context.get_constant_null(kind)
    values = {
        "data": builder.bitcast(fields.data, context.get_data_type(kind.dtype).as_pointer()),
        "shape": cgutils.pack_array(builder, fields.shape),
        "strides": cgutils.pack_array(builder, fields.strides),
        "nitems": reduce(builder.mul, fields.shape),
        "itemsize": item_size(context, kind),
    }
    for name, value in values.items():
        array = model.set(builder, array, value, name)
    return array


def item_size(context: Any, kind: Any) -> Any:
    return cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))


def address_of(context: Any, builder: Any, kind: Any, fields: Fields, indices: list[Any]) -> Any:
    """Of an item, or with fewer indices, of the first item of a part. No index is checked or wrapped."""
    return cgutils.get_item_pointer2(context, builder, *fields, kind.layout, indices)
