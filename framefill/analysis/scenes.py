"""The stage that splits a stream into scenes."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from framefill.analysis import cuts, segments
from framefill.stream import Measured, with_previous


def mark_scenes(
    stream: Iterable[Measured], mode: str, listed: Sequence[Fraction] | None = None, frames_before: int = 0
) -> Iterator[Measured]:
    """Set `cut` and `border` as `--scenes` asks.

    Args:
        listed: The times of the cuts, in order, to use in place of those found.
        frames_before: How many of the clip's frames precede the stream.
    """
    if mode != "none":
        stream = cuts.mark_cuts(stream)
    if listed is not None:
        stream = _mark_listed(stream, listed)
    return segments.mark_borders(stream, frames_before) if mode == "mlbf" else iter(stream)


def reach(mode: str) -> int:
    """How many earlier frames can decide a frame's marks."""
    return 1 + cuts.REACH * (mode != "none") + segments.REACH * (mode == "mlbf")


def _mark_listed(stream: Iterable[Measured], listed: Sequence[Fraction]) -> Iterator[Measured]:
    for previous, measured in with_previous(stream):
        # A list cannot tell whether a loop's two ends belong to one shot.
        if previous is None or (measured.clip_end is not None and previous.clip_end is None):
            yield measured
        else:
            earlier, later = (end.frame.time - (measured.clip_end or 0) for end in (previous, measured))
            yield replace(measured, cut=bisect_right(listed, earlier) < bisect_right(listed, later))
