"""The types of a kernel's arguments. Each combination has its own machine code."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from framefill.frame import Planes

_SCALARS = {"bool": (bool, np.bool_), "int64": (int, np.integer), "float32": (np.float32,), "float64": (float,)}


class Array(NamedTuple):
    dtype: np.dtype
    ndim: int
    is_contiguous: bool | None  # None takes both


class Tuple(NamedTuple):
    """A plain or a named one."""

    cls: type
    fields: tuple["Signature", ...]


Signature = Array | Tuple | str


def signature_of(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Signature:
    """A parameter of the type `Planes` takes any strides, so that padded rows need no code of their own."""
    parameters = inspect.signature(function).parameters.values()
    pairs = zip(arguments, parameters, strict=True)
    return Tuple(tuple, tuple(_describe(value, parameter.annotation == Planes) for value, parameter in pairs))


def _describe(value: Any, is_strided: bool) -> Signature:
    if isinstance(value, tuple):
        return Tuple(type(value), tuple(_describe(field, is_strided) for field in value))
    if isinstance(value, np.ndarray):
        return Array(value.dtype, value.ndim, None if is_strided else value.flags.c_contiguous)
    for name, classes in _SCALARS.items():
        if isinstance(value, classes):
            return name
    raise TypeError(f"a kernel takes arrays, numbers and tuples of them, not {type(value).__name__}")


def expectations(signature: Signature) -> Iterator[Any]:
    """What the machine code compares its arguments with, in order: classes, and for an array then its dtype."""
    if isinstance(signature, Tuple):
        for field in signature.fields:
            yield from expectations(field)
    elif isinstance(signature, Array):
        yield from (np.ndarray, signature.dtype)
    else:
        yield _SCALARS[signature]
