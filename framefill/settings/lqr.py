"""The parameters of `--method lqr` and of its linear baseline."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from math import inf, isfinite
from typing import NamedTuple

from framefill.errors import FramefillError

WINDOW = 8  # frames round a gap, among which the neighbours are chosen
LQR_METHODS = ("lqr", "linear")
NEEDS_METHOD = "--lqr needs --method lqr or linear"


class LqrParameters(NamedTuple):
    """Named as in `framefill.LQR`. The defaults are the thesis's for video, and packed files rely on them."""

    k_tangent: int = 4
    k_linear: int = 4
    n_normal: int | None = None
    energy: float = 0.99
    reg_linear: float = 1e-3
    reg_quadratic: float = 1.0


THESIS = LqrParameters()

_RANGES: dict[str, tuple[type, float, float]] = {
    "k_tangent": (int, 2, WINDOW),
    "k_linear": (int, 1, WINDOW),
    "n_normal": (int, 0, WINDOW - 2),
    "energy": (float, 0, 1),
    "reg_linear": (float, 0, inf),
    "reg_quadratic": (float, 0, inf),
}


def parse_lqr(value: str | Mapping[str, object] | LqrParameters, option: str) -> LqrParameters:
    """Read "NAME=VALUE,...", or a mapping."""
    if isinstance(value, LqrParameters):
        value = value._asdict()
    if isinstance(value, Mapping):
        pairs = [(name, str(number)) for name, number in value.items() if number is not None]
    else:
        pairs = [part.partition("=")[::2] for part in str(value).split(",")]
    return THESIS._replace(**{name.strip(): _number(name.strip(), text.strip(), option) for name, text in pairs})


def lqr_for(methods: Iterable[str], value: str | Mapping[str, object] | None) -> LqrParameters:
    """For a comparison of several methods, of which one at least must have a use for them."""
    if value is None:
        return THESIS
    if set(methods).isdisjoint(LQR_METHODS):
        raise FramefillError(NEEDS_METHOD)
    return parse_lqr(value, "--lqr")


def _number(name: str, text: str, option: str) -> int:
    if name not in _RANGES:
        raise FramefillError(f"{option} takes NAME=VALUE,... with the names {', '.join(_RANGES)}, not {name!r:.40}")
    kind, least, most = _RANGES[name]
    with suppress(ValueError):
        if least <= (number := kind(text)) <= most and isfinite(number):
            return number
    limits = f"from {least} to {most}" if isfinite(most) else f"of at least {least}"
    raise FramefillError(f"{option}: {name} must be a {'whole ' * (kind is int)}number {limits}, not {text!r:.40}")
