"""The detectors that split a stream into scenes."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from framefill.analysis import cuts, segments
from framefill.analysis.stream import AnalysedFrame, Detector, with_previous


def detectors(mode: str, listed: Sequence[Fraction] | None = None, frames_before: int = 0) -> Iterator[Detector]:
    """The detectors that set `cut` and `border` as `--scenes` asks.

    Args:
        listed: The times of the cuts, in order, to use in place of those found.
        frames_before: How many of the clip's frames precede the stream.
    """
    if mode != "none":
        yield Detector(cuts.mark_cuts, back=cuts.REACH + 1, ahead=cuts.REACH)
    if listed is not None:
        yield Detector(partial(_mark_listed, listed=listed), back=1)
    if mode == "mlbf":
        borders = partial(segments.mark_borders, frames_before=frames_before)
        yield Detector(borders, back=segments.REACH, ahead=segments.BLOCK + segments.AHEAD - 1)


def mark_scenes(stream: Iterable[AnalysedFrame], mode: str) -> Iterator[AnalysedFrame]:
    for detector in detectors(mode):
        stream = detector.run(stream)
    return iter(stream)


def _mark_listed(stream: Iterable[AnalysedFrame], listed: Sequence[Fraction]) -> Iterator[AnalysedFrame]:
    for previous, measured in with_previous(stream):
        # A list cannot tell whether a loop's two ends belong to one shot.
        if previous is None or (measured.clip_end is not None and previous.clip_end is None):
            yield measured
        else:
            earlier, later = (end.frame.time - (measured.clip_end or 0) for end in (previous, measured))
            yield replace(measured, cut=bisect_right(listed, earlier) < bisect_right(listed, later))
