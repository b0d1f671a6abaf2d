"""Checks of the estimators' parameters. They raise ValueError, as scikit-learn's do."""

from math import inf, isfinite
from numbers import Integral, Real


def whole(name: str, value: object, least: int = 1, *, default: int | None = None) -> int:
    """The parameter as an integer of at least `least`, or `default` in place of None."""
    if value is None and default is not None:
        return default
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)


def amount(name: str, value: object, most: float = inf) -> float:
    """The parameter as a finite number from 0 to `most`."""
    if not isinstance(value, Real) or not isfinite(value) or not 0 <= float(value) <= most:
        limit = f"from 0 to {most}" if isfinite(most) else "of at least 0"
        raise ValueError(f"{name} must be a finite number {limit}, not {value!r}")
    return float(value)
