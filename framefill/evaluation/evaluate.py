"""How well frames are rebuilt on one's own footage."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from framefill.errors import FramefillError
from framefill.evaluation.contenders import MINTERPOLATE, SMALLEST_SIDE, Contender, ours
from framefill.evaluation.holdout import fewest_frames, has_kept_frames, hold_out
from framefill.evaluation.scores import Evaluation, Rebuilds, Score
from framefill.evaluation.triplets import Triplets
from framefill.jobs.input import open_input
from framefill.jobs.job import PathName
from framefill.jobs.numbering import first_number, seconds_of
from framefill.jobs.report import Observer
from framefill.jobs.video_folder import search
from framefill.media import Source
from framefill.media.reading.opening import trimmed
from framefill.media.writing.destination import Destination
from framefill.pool import Pool, count_workers
from framefill.settings import QUALITIES, Number, Settings
from framefill.settings.parsing import FrameNumber

if TYPE_CHECKING:
    from framefill.evaluation.page import Section

LARGEST_FACTOR = 8
# Unless an end is given, only so much is scored: the means settle long before a film is over.
SAMPLE_PIXELS, MOST_SAMPLE_FRAMES = 130_000_000, 300
SCRATCH_BYTES_PER_PIXEL = 4  # The truth, the shown frames and one result.
UNEVEN = 1.25  # The longest step between frames over the shortest.
# The test itself sets the rate and numbers the frames, and encodes nothing.
NOT_OPTIONS = (
    *("method", "quality", "fps", "slow", "ramp", "shutter", "replace", "cuts", "loop", "compare", "container"),
    *("audio", "pitch", "size", "bitrate", "lossless", "crf", "codec", "encoder_options"),
    *("remap", "force_fallback", "retouched"),
)


@overload
def evaluate(input: PathName, **options: Any) -> Evaluation: ...  # type: ignore[overload-overlap]
@overload
def evaluate(input: Iterable[PathName], **options: Any) -> list[Evaluation]: ...
def evaluate(
    input: PathName | Iterable[PathName],
    *,
    methods: Sequence[str] = ("motion", "blend"),
    qualities: Sequence[str] = QUALITIES,
    against: Sequence[PathName] = (),
    factor: int = 2,
    start: Number | None = None,
    end: Number | None = None,
    input_fps: Number | None = None,
    html: PathName | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    observer: Observer | None = None,
    **options: Any,
) -> Evaluation | list[Evaluation]:
    """Hide frames, rebuild them with each method and with FFmpeg's minterpolate, and score them.

    Args:
        input: A video, a folder of images or a folder of triplets. A list of them, which may also name folders of
            videos, gives a list of evaluations.
        methods, qualities: What to try. Each quality is a preset of the method "motion".
        against: The frames that other methods made, each a video or a folder. With several inputs, each is a folder
            that holds a result named after each input.
        factor: Show one frame in this many.
        start, end: The part of each clip to use. Without an end it is a few seconds, by default from the middle.
        html: Where to write a page with charts and the worst frames. It replaces a file only with `overwrite`.
        **options: The attributes of `Settings` that shape new frames, such as `scenes`, `grain`, `repair` or `lqr`.

    The other arguments are those of `interpolate`.

    >>> evaluate("samples/sample.mp4", methods=["motion"], qualities=["fast"]).scores[0].name  # doctest: +SKIP
    'motion fast'
    """
    if factor not in range(2, LARGEST_FACTOR + 1):
        raise FramefillError(f"--factor must be a whole number from 2 to {LARGEST_FACTOR}, not {factor}")
    if refused := options.keys() & NOT_OPTIONS:
        raise TypeError(f"evaluate() got an unexpected keyword argument {refused.pop()!r}")
    span = Settings.parse(start=start, end=end, input_fps=input_fps)
    run = _Run(ours(methods, qualities, **options), span, int(factor), count_workers(workers), observer or Observer())
    named, others, is_one = _paths(input), _paths(against), isinstance(input, str | os.PathLike)
    tests = [test for name in named for test in _open(name, span, factor, finds_videos=not is_one)]
    is_single = len(named) == 1 and [test.path.absolute() for test in tests] == [named[0].absolute()]
    outsiders = [[_outsider(path, test, is_single, run) for path in dict.fromkeys(others)] for test in tests]
    destination = None if html is None else _check_page(Path(html), tests, others, overwrite)
    results = [run.score(*pair, has_page=bool(destination)) for pair in zip(tests, outsiders, strict=True)]
    evaluations = [evaluation for evaluation, _ in results]
    if destination:
        from framefill.evaluation.page import page

        with destination.saving() as file:
            file.write_text(page([(one, part) for one, part in results if part]), encoding="utf-8", errors="replace")
    return evaluations[0] if is_one else evaluations


@dataclass(frozen=True)
class _Run:
    """What is the same for each input."""

    ours: list[Contender]
    span: Settings
    factor: int
    workers: int
    observer: Observer

    def score(
        self, test: Source | Triplets, outsiders: list[Contender], has_page: bool
    ) -> tuple[Evaluation, "Section | None"]:
        section = None
        if has_page:
            from framefill.evaluation.page import Section  # Matplotlib is slow to import.

            section = Section()
        if isinstance(test, Source):
            return self._score_clip(test, outsiders, section), section
        scores = self._scores([*self.ours, *outsiders], test.rebuild, len(test.triplets), section)
        names = [triplet.name for triplet in test.triplets]
        return Evaluation(test.path, 2, Fraction(0), Fraction(0), [], names, scores, [], test.warnings), section

    def _score_clip(self, source: Source, outsiders: list[Contender], section: "Section | None") -> Evaluation:
        factor, contenders = self.factor, list(self.ours)
        source, notes = (source, []) if self.span.end else _sample(source, factor, self.span.start is None)
        if outsiders:  # They were given the frames whose numbers the factor divides.
            first = FrameNumber(-(-first_number(source) // factor) * factor)
            source = trimmed(source, seconds_of(first, source), source.end)
        _check_room(source)
        if min(source.width, source.height) >= SMALLEST_SIDE:
            contenders.append(MINTERPOLATE)
        else:
            notes.append(f"minterpolate is left out: it needs {SMALLEST_SIDE} pixels a side")
        with hold_out(source, factor, source.rate, self.workers, by_number=bool(outsiders)) as holdout:
            if section:
                section.embed(holdout)
            scores = self._scores([*contenders, *outsiders], holdout.rebuild, len(holdout.scored), section)
        times = holdout.times
        steps = [later - earlier for earlier, later in pairwise(times)]
        if repeats := sum(holdout.holds) - len(times):
            notes.append(f"{repeats} frames are repeats, and were kept or hidden with the picture that they repeat")
        elif max(steps) > UNEVEN * min(steps):
            notes.append("the frame rate varies, but the frames were taken as evenly spaced")
        scored = [times[number] for number in holdout.scored]
        notes, warnings = [*source.notes, *notes], [*source.warnings, *holdout.warnings]
        return Evaluation(source.path, factor, times[0], times[-1], scored, [], scores, notes, warnings)

    def _scores(
        self, contenders: list[Contender], rebuild: Callable[[Any], Rebuilds], count: int, section: "Section | None"
    ) -> list[Score]:
        self.observer.begin(len(contenders) * count, 0)
        scores = {}
        # The page shows the worst frames of the first to be scored, which should be what the plain command gives.
        for name, maker in sorted(contenders, key=lambda contender: contender.name != f"motion {self.span.quality}"):
            rebuilds = rebuild(maker)
            with Pool(self.workers, 1, 1) as pool:
                scores[name] = rebuilds.score(name, pool, self.observer.advance)
            if section:
                section.keep_pictures(scores[name], rebuilds)
        return [scores[contender.name] for contender in contenders]


def _paths(given: PathName | Iterable[PathName]) -> list[Path]:
    names = [given] if isinstance(given, str | os.PathLike) else list(given)
    if "" in names:  # As a path, it would mean the current folder.
        raise FramefillError("the name of an input is empty")
    return [Path(name) for name in names]


def _open(path: Path, span: Settings, factor: int, finds_videos: bool) -> Sequence[Source | Triplets]:
    if triplets := os.path.isdir(path) and Triplets.find(path.absolute()):  # noqa: PTH112
        if factor != 2 or span.start or span.end:
            raise FramefillError(f"{path}: holds triplets, to which --factor, --start and --end do not apply")
        return [triplets]
    videos = search(path).videos if finds_videos and os.path.isdir(path) else []  # noqa: PTH112
    return [open_input(clip, span) for clip in videos or [path]]


def _outsider(path: Path, test: Source | Triplets, is_single: bool, run: _Run) -> Contender:
    """Another method's frames for one input. What can be checked before the work starts is checked here."""
    found = [path]
    if not is_single:
        entries = sorted(path.iterdir()) if path.is_dir() else []
        found = [entry for entry in entries if test.path.stem in (entry.name, entry.stem)]
        if len(found) != 1:
            raise FramefillError(f"--against {path} must be a folder that holds one result called {test.path.stem}")
    if isinstance(test, Triplets):
        test.check(found[0])
    else:
        has_kept_frames(open_input(found[0], Settings()), test, run.factor)
    is_taken = str(path) in [contender.name for contender in (*run.ours, MINTERPOLATE)]
    return Contender(f"./{path}" if is_taken else str(path), found[0])


def _check_page(path: Path, tests: Sequence[Source | Triplets], others: list[Path], overwrite: bool) -> Destination:
    if path.suffix.lower() not in (".html", ".htm"):
        raise FramefillError(f"--html needs a name that ends in .html, not {path}")
    destination = Destination(path, overwrite)
    files = (file for test in tests for file in (test.path, *(test.reader if isinstance(test, Source) else test).files))
    destination.check(*others, *files)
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
