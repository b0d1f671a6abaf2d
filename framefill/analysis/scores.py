"""A number for each step of a stream."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from framefill.motion.step import Prepared, Step
from framefill.pool import Pool
from framefill.stream import Measured


class Scored(NamedTuple):
    """A frame, and the score of the step that leads to it. The first frame's is 0."""

    measured: Measured
    score: float


def score_steps(
    stream: Iterable[Measured], score: Callable[[Prepared, Prepared, Step], float], pool: Pool
) -> Iterator[Scored]:
    def scored(pair: tuple[Measured | None, Measured | None]) -> Scored:
        earlier, later = pair
        assert later is not None
        return Scored(later, score(earlier.prepared, later.prepared, later.step) if earlier and later.step else 0.0)

    return pool.map(scored, pairwise(chain([None], stream)))
