"""How well frames are rebuilt on one's own footage."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from framefill.errors import FramefillError
from framefill.evaluation.contenders import MINTERPOLATE, ours
from framefill.evaluation.holdout import fewest_frames, hold_out
from framefill.evaluation.scores import Evaluation
from framefill.jobs.input import open_input
from framefill.jobs.job import PathName
from framefill.jobs.report import Observer
from framefill.media import Source
from framefill.media.minterpolate import SMALLEST_SIDE
from framefill.media.writing.destination import Destination
from framefill.settings import Settings

LARGEST_FACTOR = 8
# Unless an end is given, only so much is scored: the means settle long before a film is over.
SAMPLE_PIXELS, MOST_SAMPLE_FRAMES = 130_000_000, 300
SCRATCH_BYTES_PER_PIXEL = 4  # The truth, the shown frames and one result.
UNEVEN = 1.25  # The longest step between frames over the shortest.


def evaluate(
    input: PathName,
    *,
    methods: Sequence[str] = ("motion", "blend"),
    qualities: Sequence[str] = ("fast", "balanced", "best"),
    factor: int = 2,
    start: float | Fraction | str | None = None,
    end: float | Fraction | str | None = None,
    input_fps: float | Fraction | str | None = None,
    scenes: str = "auto",
    html: PathName | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    observer: Observer | None = None,
) -> Evaluation:
    """Hide frames of a video, rebuild them with each method and with FFmpeg's minterpolate, and score them.

    Args:
        methods, qualities: What to try. Each quality is a preset of the method "motion".
        factor: Show one frame in this many.
        start, end: The part to use. Without an end it is a few seconds, by default from the middle.
        html: Where to write a page with charts and the worst frames. It replaces a file only with `overwrite`.

    The other arguments are those of `interpolate`.

    >>> evaluate("samples/sample.mp4", methods=["motion"], qualities=["fast"]).scores[0].name  # doctest: +SKIP
    'motion fast'
    """
    if factor not in range(2, LARGEST_FACTOR + 1):
        raise FramefillError(f"--factor must be a whole number from 2 to {LARGEST_FACTOR}, not {factor}")
    span = Settings.parse(start=start, end=end, input_fps=input_fps)
    contenders = ours(methods, qualities, scenes, workers)
    source = open_input(Path(input), span)
    destination = None if html is None else _check_page(Path(html), source, overwrite)
    source, notes = (source, []) if span.end else _sample(source, factor, from_middle=span.start is None)
    _check_room(source)
    if min(source.width, source.height) >= SMALLEST_SIDE:
        contenders.append(MINTERPOLATE)
    else:
        notes.append(f"minterpolate is left out: it needs {SMALLEST_SIDE} pixels a side")

    observer = observer or Observer()
    with hold_out(source, int(factor)) as holdout:
        page = None
        if destination:
            from framefill.evaluation.page import Page  # Matplotlib is slow to import.

            page = Page(holdout, workers)
        observer.begin(len(contenders) * len(holdout.scored), 0)
        scores = {}
        # The page shows the worst frames of the first to be scored, which should be what the plain command gives.
        for contender in sorted(contenders, key=lambda contender: contender.name != f"motion {span.quality}"):
            scores[contender] = holdout.score(contender)
            if page:
                page.keep_pictures(scores[contender])
            observer.advance(len(holdout.scored))
    steps = [later - earlier for earlier, later in pairwise(holdout.times)]
    if holdout.repeats:
        notes.append(f"{len(holdout.repeats)} repeated frames were left out, since any method would score well on them")
    elif max(steps) > UNEVEN * min(steps):
        notes.append("the frame rate varies, but the frames were taken as evenly spaced")
    evaluation = Evaluation(
        input=source.path,
        factor=holdout.factor,
        start=holdout.times[0],
        end=holdout.times[-1],
        times=[holdout.times[number] for number in holdout.scored],
        scores=[scores[contender] for contender in contenders],
        notes=[*source.notes, *notes],
        warnings=source.warnings,
    )
    if page and destination:
        with destination.saving() as file:
            file.write_text(page.html(evaluation), encoding="utf-8", errors="replace")
    return evaluation


def _check_page(path: Path, source: Source, overwrite: bool) -> Destination:
    if path.suffix.lower() not in (".html", ".htm"):
        raise FramefillError(f"--html needs a name that ends in .html, not {path}")
    destination = Destination(path, overwrite)
    destination.check(source.path, *source.reader.files)
    return destination


def _sample(source: Source, factor: int, from_middle: bool) -> tuple[Source, list[str]]:
    """A few seconds of a long source, and a note that says so. Its opening is often a title, which flatters."""
    count = min(max(SAMPLE_PIXELS // (source.width * source.height), 2 * fewest_frames(factor)), MOST_SAMPLE_FRAMES)
    spare = None if source.frame_count is None else source.frame_count - count
    if spare is not None and spare <= 0:
        return source, []
    start = source.start + (spare // 2 / source.rate if spare and from_middle and source.seekable else 0)
    note = f"the score is for a sample of up to {count} frames; --start and --end choose another part"
    return replace(source, start=start, end=start + count / source.rate), [note]


def _check_room(source: Source) -> None:
    needed = (source.frame_count or 0) * source.width * source.height * SCRATCH_BYTES_PER_PIXEL
    if needed > shutil.disk_usage(folder := tempfile.gettempdir()).free:
        raise FramefillError(f"{source.path}: this part needs {needed / 1e9:.1f} GB in {folder}; give an earlier --end")
