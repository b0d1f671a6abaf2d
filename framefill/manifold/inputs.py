"""What the estimators are given: parameters, which are checked, and data whose squares may overflow or vanish."""

from math import frexp, inf, isfinite, ldexp
from numbers import Integral, Real

import numpy as np

# Between these, even the product of a few squares is safe.
SMALLEST, LARGEST = 2.0**-30, 2.0**30


def unit_of(data: np.ndarray) -> float:
    """A power of two to divide the data by, which is exact. It is 1 for data of ordinary size."""
    size = max(float(data.max()), -float(data.min()))
    return 1.0 if SMALLEST < size < LARGEST or size == 0 else ldexp(0.5, frexp(size)[1])


def in_units(data: np.ndarray, unit: float) -> np.ndarray:
    """The data divided by `unit`, with no copy if that is 1."""
    return data if unit == 1 else data / unit


def lengths(rows: np.ndarray) -> np.ndarray:
    """The Euclidean length of each row. Only those of extreme size are measured the slow way."""
    found = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    extreme = (found < SMALLEST**4) | (found > LARGEST**4)
    if extreme.any():
        found[extreme] = np.hypot.reduce(rows[extreme], axis=1, initial=0)
    return found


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
