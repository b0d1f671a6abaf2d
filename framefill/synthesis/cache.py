"""Work that neighbouring gaps share."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

Key = TypeVar("Key")
Result = TypeVar("Result")
Rest = ParamSpec("Rest")


def cached_by_first(function: Callable[Concatenate[Key, Rest], Result]) -> Callable[Concatenate[Key, Rest], Result]:
    """Keep the result in the first argument. That must decide the others, and not be in the result."""
    name = f"{function.__module__}.{function.__qualname__}"

    @wraps(function)
    def recall(key: Key, /, *rest: Rest.args, **named: Rest.kwargs) -> Result:
        if name not in (results := key.__dict__):
            results[name] = function(key, *rest, **named)
        return results[name]

    return recall
