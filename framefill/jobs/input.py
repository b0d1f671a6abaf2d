"""Opening whatever a user names as an input."""

import os
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from framefill.jobs.numbering import seconds_of
from framefill.media import Source, open_source
from framefill.media.display import to_rgb
from framefill.media.reading.opening import has_attachment, trimmed
from framefill.packformat import ATTACHMENT
from framefill.settings import Settings


def open_input(path: Path, settings: Settings, *, for_stream: bool = False) -> Source:
    """The part of the input that the settings ask for. A packed file gives all its frames."""
    start, end = settings.start, settings.end
    if isinstance(start, Fraction | None) and isinstance(end, Fraction | None):
        return _open(path, settings, start, end, hasty=for_stream and _needs_only_times(settings))
    whole = _open(path, settings, None, None)
    return trimmed(whole, seconds_of(start or Fraction(0), whole), None if end is None else seconds_of(end, whole))


def _open(path: Path, settings: Settings, start: Fraction | None, end: Fraction | None, hasty: bool = False) -> Source:
    if has_attachment(path, ATTACHMENT):
        from framefill.packformat.reader import open_unpacked  # It loads the kernels.

        return open_unpacked(path, settings.input_fps, start, end)
    return open_source(path, input_fps=settings.input_fps, start=start, end=end, hasty=hasty)


def _needs_only_times(settings: Settings) -> bool:
    """Whether a stream depends neither on the input's rate nor on the numbers of its frames."""
    lists_frames = settings.cuts or settings.replace or settings.force_fallback or settings.retouched
    counts_frames = lists_frames or settings.repair or settings.ramp or settings.remap
    return bool(settings.container and settings.fps and not counts_frames)


def read_frames(
    input: str | os.PathLike[str],
    *,
    start: float | Fraction | str | None = None,
    end: float | Fraction | str | None = None,
) -> Iterator[NDArray[np.uint8]]:
    """Yield a video's frames as upright 8-bit RGB arrays of shape (height, width, 3).

    >>> next(read_frames("samples/sample.mp4")).shape  # doctest: +SKIP
    (360, 640, 3)
    """
    source = open_input(Path(input), Settings.parse(start=start, end=end))
    return (to_rgb(frame.planes, source.reader.picture) for frame in source.frames())
