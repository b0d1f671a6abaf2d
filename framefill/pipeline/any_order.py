"""Frames in any order from a chain that only runs forwards. Those that are drawn early wait in a temporary file."""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

from framefill.pipeline.gaps import Gap
from framefill.pipeline.rate_plan import RatePlan
from framefill.timing.timeline import OutputSlot

LONGEST_PASS = 10_000  # frames, whose times are listed

Drawn = TypeVar("Drawn")


@dataclass(frozen=True)
class ListedPlan(RatePlan):
    """It draws the source at these rising `times`. If the source ends early, its last frame stands in."""

    times: Sequence[Fraction] = ()

    def slots(self, gaps: Iterable[Gap]) -> Iterator[OutputSlot[Gap]]:
        remaining = iter(gaps)
        gap, shown = next(remaining, None), Fraction(0)
        for time in self.times:
            while gap and time >= gap.times[-1] and (following := next(remaining, None)):
                gap = following
            if gap is None:
                return
            shown = max(time if time < gap.times[-1] else shown, gap.times[0])
            yield OutputSlot(gap, shown, time, Fraction(0))


def passes(times: Iterable[Fraction], most_waiting: float, farthest: Fraction | float) -> Iterator[list[Fraction]]:
    """Split the times into lists that are each worth one pass over the source. No step in one exceeds `farthest`."""
    listed: list[Fraction] = []
    is_rising = True
    for time in times:
        is_rising = is_rising and (not listed or time >= listed[-1])
        longest = LONGEST_PASS if is_rising else most_waiting
        if listed and (len(listed) >= longest or abs(time - listed[-1]) > farthest):
            yield listed
            listed, is_rising = [], True
        listed.append(time)
    if listed:
        yield listed


def in_order_of(
    times: Sequence[Any], draw: Callable[[list[Any]], Generator[Drawn, None, None]], folder: Path | None = None
) -> Iterator[Drawn]:
    """What `draw` gives for each of the times. It is asked once, for the distinct ones in rising order."""
    rising = sorted(set(times))
    with closing(draw(rising)) as drawn:
        if all(earlier <= later for earlier, later in pairwise(times)):
            for (_, same), item in zip(groupby(times), drawn, strict=False):
                yield from (item for _ in same)
            return
        with TemporaryFile(dir=folder) as waiting:
            places = {}
            for time, item in zip(rising, drawn, strict=False):
                places[time] = waiting.tell()
                pickle.dump(item, waiting, pickle.HIGHEST_PROTOCOL)
            drawn.close()
            for time in filter(places.__contains__, times):
                waiting.seek(places[time])
                yield pickle.load(waiting)
