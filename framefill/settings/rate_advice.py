"""A rate next to the one asked for that would keep the source's own frames."""

from fractions import Fraction

from framefill.settings.parsing import parse_rate
from framefill.timing.timeline import Timeline

NEAR = Fraction(1, 400)  # NTSC rates are a thousandth below the whole ones.
LITERAL_NTSC = Fraction("29.97") / Fraction(30000, 1001)
FEWEST_KEPT = 10  # The better rate must keep one frame in this many.


def better_rate(timeline: Timeline) -> str | None:
    """A note, if the rate just misses a simple ratio to the source's, whose frames must be evenly spaced."""
    factor = timeline.factor if timeline.time_map.is_steady else timeline.rate / timeline.source_rate
    ratios = (Fraction(frames, max(round(frames / factor), 1)) for frames in range(1, FEWEST_KEPT + 1))
    simple = next((ratio for ratio in ratios if abs(ratio / factor - 1) < NEAR), factor)
    better = as_typed(timeline.rate * simple / factor)
    # Television's 25 and 50 fps have no usual rate beside them.
    if better == as_typed(timeline.rate) or factor.numerator <= FEWEST_KEPT or timeline.rate % 25 == 0:
        return None
    share = "every frame" if simple.numerator == 1 else f"one frame in {simple.numerator}"
    gain = "keep the input's own frames" if timeline.repair else f"take {share} from the input"
    return (
        f"{as_typed(timeline.rate)} fps is out of step with the input's {as_typed(timeline.source_rate)}, so nearly "
        f"every frame is new; --fps {better} would {gain}"
    )


def in_step(rate: Fraction, source_rate: Fraction) -> Fraction:
    """59.94 stands for 60000/1001, unless the source counts 29.97 to the letter, as many AVI files do."""
    literal = rate * LITERAL_NTSC
    return literal if (literal / source_rate).numerator <= 2 * FEWEST_KEPT else rate


def as_typed(rate: Fraction) -> str:
    short = f"{round(float(rate), 3):g}"
    return short if rate > 1 and parse_rate(short, "--fps") in (rate, rate / LITERAL_NTSC) else str(rate)
