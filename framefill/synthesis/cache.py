"""Work that neighbouring gaps share."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_MISSING = object()


def cached_by_first(function: Function) -> Function:
    """Keep the result in the first argument. That must decide the others, and not be in the result."""
    name = sys.intern(f"{function.__module__}.{function.__qualname__}")

    @wraps(function)
    def recall(*arguments: Any) -> Any:
        if (result := getattr(arguments[0], name, _MISSING)) is _MISSING:
            setattr(arguments[0], name, result := function(*arguments))
        return result

    return cast("Function", recall)
