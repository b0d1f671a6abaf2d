"""The stage that splits a stream into scenes."""

from collections.abc import Iterable, Iterator

from framefill.analysis import cuts
from framefill.pool import Pool
from framefill.stream import Measured


def mark_scenes(stream: Iterable[Measured], mode: str, pool: Pool) -> Iterator[Measured]:
    """Set `cut` and `border` as `--scenes` asks."""
    return iter(stream) if mode == "none" else cuts.mark_cuts(stream, pool)


def reach(mode: str) -> int:
    """How many earlier frames can decide a frame's marks."""
    return 0 if mode == "none" else cuts.REACH + 1
