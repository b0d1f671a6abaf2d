"""The one-dimensional embedding of a few consecutive frames, and the way from a time to its latent.

Plain Python: the windows hold a handful of numbers, and importing SciPy would take longer than a short job.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import accumulate
from statistics import median

TYPICAL_STEP_FRACTION = 0.25
SHORTEST_STEP = 1e-3


def embed(distances: Sequence[float]) -> list[float]:
    """Return the rising latents of n + 1 frames, from 0, given the n distances between neighbours.

    This is Isomap on the graph that links each frame to the next. That graph is a path, so its geodesics
    are running sums, and classical scaling returns those sums up to sign and offset.
    """
    floor = TYPICAL_STEP_FRACTION * median(distances) + SHORTEST_STEP  # It keeps still frames apart.
    return list(accumulate((distance + floor for distance in distances), initial=0.0))


def phase_curve(times: Sequence[Fraction], latents: Sequence[float], left: int) -> Callable[[Fraction], float]:
    """Return how far the latent has come at each time, from `latents[left]` (0) towards `latents[left + 1]` (1).

    The latent is the monotone cubic of time (Fritsch and Butland's PCHIP). The latents need not rise.
    """
    first, spans, speeds = max(left - 1, 0), [], []
    for i in range(first, min(left + 2, len(times) - 1)):
        spans.append(span := float(times[i + 1] - times[i]))
        speeds.append((latents[i + 1] - latents[i]) / span)
    start, length, speed = times[left], spans[here := left - first], speeds[here]
    if len(spans) == 1 or speed == 0:
        return lambda time: float(time - start) / length
    leaving, arriving = _speed_at(here, spans, speeds) / speed, _speed_at(here + 1, spans, speeds) / speed

    def phase_at(time: Fraction) -> float:
        rest = 1 - (along := float(time - start) / length)
        return along * (along * (3 - 2 * along) + rest * (rest * leaving - along * arriving))

    return phase_at


def _speed_at(knot: int, spans: list[float], speeds: list[float]) -> float:
    if knot == 0:
        return _speed_at_end(spans, speeds)
    if knot == len(spans):
        return _speed_at_end(spans[::-1], speeds[::-1])
    before, after = speeds[knot - 1], speeds[knot]
    if before * after <= 0:
        return 0.0
    weight_before, weight_after = 2 * spans[knot] + spans[knot - 1], spans[knot] + 2 * spans[knot - 1]
    return (weight_before + weight_after) / (weight_before / before + weight_after / after)


def _speed_at_end(spans: list[float], speeds: list[float]) -> float:
    """The slope of the parabola through the first three knots, limited so that the cubic does not overshoot."""
    slope = speeds[0] + (speeds[0] - speeds[1]) * spans[0] / (spans[0] + spans[1])
    return speeds[0] * min(max(slope / speeds[0], 0.0), 3.0)
