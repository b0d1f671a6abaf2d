"""Work that neighbouring gaps share."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

Key = TypeVar("Key")
Result = TypeVar("Result")
Rest = ParamSpec("Rest")


def cached_by_first(function: Callable[Concatenate[Key, Rest], Result]) -> Callable[Concatenate[Key, Rest], Result]:
    """Keep the result while the first argument lives. That must decide the others, and not be in the result."""
    results: WeakKeyDictionary[Key, Result] = WeakKeyDictionary()

    @wraps(function)
    def recall(key: Key, /, *rest: Rest.args, **named: Rest.kwargs) -> Result:
        if key not in results:
            results[key] = function(key, *rest, **named)
        return results[key]

    return recall
