"""The frame rate that a list of timestamps really has, whatever the file's header claims."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

FILM_RATE = Fraction(24000, 1001)
USUAL_RATES = [
    *(Fraction(rate) for rate in (24, 25, 30, 48, 50, 60, 90, 100, 120, 240, 10, 12, 15, 20)),
    *(Fraction(1000 * rate, 1001) for rate in (24, 30, 48, 60, 120, 15)),
]
ROUNDING_SECONDS = 0.00101  # Matroska and FLV count milliseconds, and files made from them inherit that
NEARLY_EVEN = Fraction(1, 500)  # seconds: a frame's stamp and the first one may both be rounded


@dataclass(frozen=True)
class Timing:
    """`rate` is the typical one if it is not `constant`. A pipe has no known length.

    One that `is_estimate` comes from a file's first seconds and its header. Later frames may keep to another rate.
    """

    rate: Fraction
    constant: bool = True
    frame_count: int | None = None
    duration: Fraction | None = None
    is_estimate: bool = False

    @property
    def is_even(self) -> bool:
        """Whether every frame is known to keep to the rate."""
        return self.constant and not self.is_estimate

    @classmethod
    def regular(cls, rate: Fraction, frame_count: int) -> "Timing":
        return cls(rate, True, frame_count, frame_count / rate)


def fit_timing(
    stamps: NDArray[np.int64], tick: Fraction, claimed_rates: Iterable[Fraction], last_duration: Fraction
) -> Timing:
    """Time the frames shown at `stamps`, which rise from 0 in units of `tick` seconds.

    `last_duration` is what the file states for its last frame, or 0.
    """
    count, seconds = len(stamps), stamps.astype(np.float64) * float(tick)
    if count == 1:
        return Timing.regular(1 / last_duration if last_duration else next(iter(claimed_rates), USUAL_RATES[0]), 1)
    gaps = np.diff(stamps)
    median = np.sort(gaps)[(len(gaps) - 1) // 2]
    near_median = gaps[abs(gaps - median) <= median / 4]
    measured = len(near_median) / (int(near_median.sum()) * tick)
    # The last frame of an animation or a slide show may be held for any time.
    held = last_duration > max(int(gaps.max()) * tick * Fraction(11, 10), Fraction(3, 2) / measured)
    if not held:
        for rate in (*claimed_rates, *USUAL_RATES, measured.limit_denominator(1001)):
            if rate and _strays(seconds, rate) <= min(ROUNDING_SECONDS, 0.25 / rate):
                return Timing.regular(rate, count)
        if _is_pulldown(seconds):
            return Timing.regular(FILM_RATE, count)
    usual = min(USUAL_RATES, key=lambda rate: abs(rate - measured))
    rate = usual if abs(usual / measured - 1) < 0.01 else measured.limit_denominator(100) or measured
    if last_duration < 1 / rate / 4:  # absent, or the container's tick standing in for it
        last_duration = 1 / rate
    return Timing(rate, False, count, int(stamps[-1]) * tick + last_duration)


def evened(time: Fraction, rate: Fraction, previous: Fraction | None = None) -> Fraction:
    """A frame's own time, without the rounding of its stamp if it keeps to `rate`. No frame is moved any further."""
    even = round(time * rate) / rate
    is_rounded = abs(even - time) <= min(NEARLY_EVEN, 1 / rate / 4)
    return even if is_rounded and (previous is None or even > previous) else time


def as_browsers_play(delay: Fraction) -> Fraction:
    """How long an animation's frame is shown. Authors give 0 or 10 ms, and count on this rule."""
    return delay if delay > Fraction(1, 100) else Fraction(1, 10)


def without_second_fields(stamps: NDArray[np.int64], frame_ticks: int) -> NDArray[np.int64]:
    """Broadcast H.264 may store each field in a packet of its own. Keep the stamps that start a frame."""
    fields = np.rint(np.diff(stamps, prepend=stamps[0]) * 2 / frame_ticks)
    return stamps[np.cumsum(fields) % 2 == 0] if (fields == 1).any() else stamps


def _strays(seconds: NDArray[np.float64], rate: Fraction) -> float:
    return float(abs(seconds - np.arange(len(seconds)) / float(rate)).max())


def _is_pulldown(seconds: NDArray[np.float64]) -> bool:
    """DVDs store film frames whole, and show them for two and three NTSC fields in turn."""
    fields = np.diff(seconds) * 60000 / 1001
    in_turn = len(fields) > 4 and bool((abs(abs(fields - 2.5) - 0.5) < 0.07).all())
    return in_turn and _strays(seconds, FILM_RATE) < 1 / 60
