"""From a file to the list of its scenes."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from framefill.analysis.listing import Scenes, Segment
from framefill.analysis.scenes import mark_scenes
from framefill.errors import FramefillError
from framefill.jobs.analysis import analysing
from framefill.jobs.input import open_input
from framefill.jobs.job import PathName
from framefill.jobs.numbering import first_number
from framefill.jobs.report import Observer
from framefill.manifold.embedding import embed
from framefill.media.display import to_rgb
from framefill.pool import Pool, count_workers
from framefill.settings import Settings

FEWEST_THUMBNAILS = 40
THUMBNAIL_PIXELS = 192  # along the longer side


class _Seen(NamedTuple):
    """What is kept of a frame. `distance` is how far the picture moved to get there."""

    time: Fraction
    end: Fraction
    cut: bool
    border: bool
    distance: float


def find_scenes(
    input: PathName,
    scenes: str = "auto",
    *,
    quality: str = "balanced",
    start: float | Fraction | str | None = None,
    end: float | Fraction | str | None = None,
    input_fps: float | Fraction | str | None = None,
    workers: int | None = None,
    observer: Observer | None = None,
) -> Scenes:
    """Find the shots of a video or, with `scenes="mlbf"`, also the segments within them.

    The options are those of `interpolate`, which splits the video at the same frames.

    Example:
        >>> [segment.start_frame for segment in find_scenes("film.mkv").segments]  # doctest: +SKIP
        [0, 52, 122]
    """
    settings = Settings.parse(scenes=scenes, quality=quality, start=start, end=end, input_fps=input_fps)
    source = open_input(Path(input), settings)
    observer = observer or Observer()
    observer.begin(source.frame_count, 0)
    seen: list[_Seen] = []
    thumbnails, spacing = {}, max((source.frame_count or 0) // FEWEST_THUMBNAILS, 1)
    with (
        Pool(count_workers(workers), source.width * source.height) as pool,
        analysing(source, settings.quality, pool) as stream,
    ):
        for measured in mark_scenes(stream, settings.scenes):
            time = source.start + measured.frame.time
            if len(seen) % spacing == 0:
                thumbnails[float(time)] = to_rgb(measured.frame.planes, source.reader.picture, THUMBNAIL_PIXELS)
            if len(thumbnails) > 2 * FEWEST_THUMBNAILS:  # A pipe does not tell its length.
                thumbnails, spacing = dict(list(thumbnails.items())[::2]), 2 * spacing
            starts_shot = measured.cut or not seen
            seen.append(_Seen(time, time + measured.frame.duration, starts_shot, measured.border, measured.distance))
            observer.advance(1)
    if not seen:
        raise FramefillError(f"{source.path}: has no frames")
    times = [float(frame.time) for frame in seen]
    return Scenes(list(_segments(seen, first_number(source))), times, list(_latents(seen)), thumbnails, source.warnings)


def _segments(seen: list[_Seen], first: int) -> Iterator[Segment]:
    starts = [index for index, frame in enumerate(seen) if frame.cut or frame.border]
    for start, end in pairwise([*starts, len(seen)]):
        yield Segment(first + start, first + end, seen[start].time, seen[end - 1].end, seen[start].cut)


def _latents(seen: list[_Seen]) -> Iterator[float]:
    starts = [index for index, frame in enumerate(seen) if frame.cut]
    for start, end in pairwise([*starts, len(seen)]):
        yield from embed([frame.distance for frame in seen[start + 1 : end]]) if end - start > 1 else [0.0]
