"""The hold-out protocol for clips: hide frames, have them rebuilt, and compare.

Every contender reads and writes the same raw 8-bit 4:2:0 video, so no codec is scored or timed.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from statistics import fmean

import numpy as np

from framefill.analysis.repeats import mark_repeats
from framefill.errors import FramefillError
from framefill.evaluation.contenders import Contender, Program
from framefill.evaluation.scores import PEAK, Rebuild, Rebuilds, Score
from framefill.frame import Frame, Layout, Planes
from framefill.jobs.analysis import analysing
from framefill.jobs.input import open_input
from framefill.jobs.job import plan_job
from framefill.jobs.numbering import first_number
from framefill.jobs.report import Observer
from framefill.jobs.run import run_whole
from framefill.media import Source, open_source
from framefill.media.display import convert, plain, turned_like
from framefill.media.picture import Picture
from framefill.media.scratch import private_scratch
from framefill.media.writing.y4m import writing_y4m
from framefill.pixels.metrics import psnr
from framefill.pixels.normalise import to_working
from framefill.pool import Pool, count_workers
from framefill.settings import Settings
from framefill.timing.timeline import Timeline

SHOWN_RATE = Fraction(15)  # for programs that are told no rate
# minterpolate drops the last two intervals, and has no earlier motion to start from in the first.
UNSCORED_FIRST, UNSCORED_LAST = 1, 2
FAITHFUL_PSNR = 40  # Another method's copy of a kept frame that scores less has lost more than rounding.


@dataclass(frozen=True)
class Holdout:
    """A clip of which one picture in `factor` is shown, for as many frames as the input holds it.

    Attributes:
        truth: Each picture once.
        times, holds: When each starts in the input, and how many frames show it.
        opening: The first few frames of `shown`.
        rebuilt: The result of the latest contender.
    """

    source: Source
    truth: Path
    shown: Path
    opening: Path
    rebuilt: Path
    picture: Picture
    factor: int
    rate: Fraction
    workers: int
    times: list[Fraction] = field(default_factory=list)
    holds: list[int] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def scored(self) -> list[int]:
        intervals = range(UNSCORED_FIRST, (len(self.times) - 1) // self.factor - UNSCORED_LAST)
        return [interval * self.factor + step for interval in intervals for step in range(1, self.factor)]

    def score(self, contender: Contender) -> Score:
        with Pool(self.workers, self.picture.width * self.picture.height) as pool:
            return self.rebuild(contender.maker).score(contender.name, pool)

    def rebuild(self, maker: Settings | Program | Path) -> Rebuilds:
        """They can be read until the next call."""
        if isinstance(maker, Path):
            self._take_over(maker)
            seconds = None
        else:
            self._run(maker, self.opening)  # Loading and compiling are no part of the speed.
            seconds = self._run(maker, self.shown)
        truth, rebuilt, factor, scored = open_source(self.truth), open_source(self.rebuilt), self.factor, self.scored
        starts = [factor * frames for frames in accumulate(self.holds[::factor], initial=0)]

        def at(place: int) -> Rebuild:
            gap, step = divmod(scored[place], factor)
            hold, first = self.holds[gap * factor], gap * factor
            number = starts[gap] + step * hold
            # The new frames since the hidden one before, and after the gap's last hidden one all that remain.
            around = range(number - hold + 1, number + (hold if step == factor - 1 else 1))
            sources = [_frame(truth, kept).planes for kept in (first, first + factor)]
            nearby = [_frame(rebuilt, other).planes for other in around if other != number]
            hidden, made = _frame(truth, first + step).planes, _frame(rebuilt, number).planes
            return Rebuild(self.picture, hidden, made, sources, nearby)

        return Rebuilds(at, len(scored), seconds and (rebuilt.frame_count or 0) / seconds)

    def _run(self, maker: Settings | Program, shown: Path) -> float:
        self.rebuilt.unlink(missing_ok=True)
        began, rate = time.perf_counter(), self.rate * self.factor
        if isinstance(maker, Settings):
            job = plan_job(shown, self.rebuilt, replace(maker, factor=Fraction(self.factor)), overwrite=False)
            run_whole(job, self.workers, Observer())
        else:
            maker(shown, self.rebuilt, rate)
        return time.perf_counter() - began

    def _take_over(self, path: Path) -> None:
        """Copy another method's frames, which it made from frames 0, `factor`, ... of the whole input."""
        factor, outside, count = self.factor, open_input(path, Settings()), self.scored[-1] + 1
        own, picture = outside.reader.picture, self.picture
        has_kept = has_kept_frames(outside, self.source, factor)
        first = first_number(self.source) if has_kept else first_number(self.source) // factor * (factor - 1)
        as_stored = replace(picture, width=own.width, height=own.height)

        def frames(given: Iterator[Frame]) -> Iterator[Frame]:
            for number, truth in enumerate(pick(self.truth, range(count))):
                if not has_kept and number % factor == 0:
                    yield truth
                elif frame := next(given, None):
                    yield replace(truth, planes=turned_like(convert(frame.planes, own, as_stored), own, picture))
                else:
                    raise FramefillError(f"{path}: ends before the part that is scored; give an earlier --end")

        with closing(open_input(path, Settings.parse(start=f"{first}f")).frames()) as given:
            write_y4m(self.rebuilt, frames(given), picture, self.rate * factor)
        kept = zip(*(pick(clip, range(0, count, factor)) for clip in (self.truth, self.rebuilt)), strict=True)
        if (faithful := fmean(psnr(one.planes[0], other.planes[0], PEAK) for one, other in kept)) < FAITHFUL_PSNR:
            self.warnings.append(
                f"{path}: even the frames that it was given score only {faithful:.1f} dB in it, so its encoding,"
                " its colours or a shift in time lowers its score"
            )


def has_kept_frames(outside: Source, source: Source, factor: int) -> bool:
    """Whether another method's result holds the frames that it was given too. One that fits neither way is refused."""
    if source.frame_count is None:
        raise FramefillError("--against needs an input whose frames can be counted, which a pipe's cannot")
    check_size(outside.path, outside.reader.picture, source.reader.picture)
    count, total = outside.frame_count or 0, open_input(source.path, Settings()).frame_count or 0
    new = (total - 1) // factor * (factor - 1)
    if count in (new, new + factor - 1):
        return False
    if abs(count - total) > 2 * factor:  # Programs differ in what they make of a clip's end.
        raise FramefillError(
            f"{outside.path}: has {count} frames, but needs about the {total} of {source.path.name},"
            f" or only the {new} new ones"
        )
    return True


def check_size(path: Path, picture: Picture, truth: Picture) -> None:
    found, wanted = (f"{one.upright().width}x{one.upright().height}" for one in (picture, truth))
    if found != wanted:
        raise FramefillError(f"{path}: its size is {found}, but that of the truth is {wanted}")


def fewest_frames(factor: int) -> int:
    """The length of the shortest clip that has an interval to score."""
    return (UNSCORED_FIRST + 1 + UNSCORED_LAST) * factor + 1


@contextmanager
def hold_out(
    source: Source, factor: int, rate: Fraction = SHOWN_RATE, workers: int | None = None, by_number: bool = False
) -> Iterator[Holdout]:
    """Write the source's frames to a temporary folder, with and without the hidden ones, which leaves them at `rate`.

    A picture is shown or hidden with all its repeats, so that a contender meets them as a job does and never gets
    the answer among its sources. If `by_number`, a repeat is a frame like any other.
    """
    picture, fewest = plain(source.reader.picture), fewest_frames(factor)
    stall = Timeline(source.rate, source.rate, constant=True, repair=True).pause

    def distinct(pool: Pool) -> Iterator[Frame]:
        with analysing(source, "fast", pool) as stream:
            for measured in stream if by_number else mark_repeats(stream, stall, source.rate):
                if measured.repeat:
                    holdout.holds[-1] += 1
                else:
                    holdout.times.append(source.start + measured.frame.time)
                    holdout.holds.append(1)
                    planes = _plain_planes(measured.frame, source.reader.picture, picture)
                    yield replace(measured.frame, planes=planes, layout=picture.layout, value_range=None)

    with private_scratch() as folder:
        truth, shown, opening, rebuilt = (folder / f"{name}.y4m" for name in ("truth", "shown", "opening", "rebuilt"))
        holdout = Holdout(source, truth, shown, opening, rebuilt, picture, factor, rate, count_workers(workers))
        with Pool(holdout.workers, source.width * source.height) as pool:
            write_y4m(truth, distinct(pool), picture, rate * factor)
        if (count := len(holdout.times)) < fewest:
            repeats = f", without the {sum(holdout.holds) - count} that are repeats" * (max(holdout.holds or [1]) > 1)
            raise FramefillError(f"{source.path}: at least {fewest} frames are needed, not {count}{repeats}")
        kept = [number for number in range(0, count, factor) for _ in range(holdout.holds[number])]
        write_y4m(shown, pick(truth, kept), picture, rate)
        write_y4m(opening, pick(truth, range(0, fewest, factor)), picture, rate)
        yield holdout


def _plain_planes(frame: Frame, picture: Picture, target: Picture) -> Planes:
    """A camera's few bits among sixteen would leave nothing in eight, so they are spread as a job spreads them."""
    if frame.value_range is None or frame.layout.family == "yuv":
        return convert(frame.planes, picture, target)
    colours = to_working(frame).planes[: len(frame.planes) - frame.layout.alpha]
    spread = tuple(np.rint(plane).clip(0, PEAK).astype(np.uint8) for plane in colours)
    return convert(spread, replace(picture, layout=Layout(frame.layout.family)), target)


def write_y4m(path: Path, frames: Iterable[Frame], picture: Picture, rate: Fraction) -> None:
    with writing_y4m(path, picture, rate) as writer:
        for frame in frames:
            writer.write(frame)


def pick(clip: Path, numbers: Iterable[int]) -> Iterator[Frame]:
    """The frames with these numbers, from a .y4m file."""
    source = open_source(clip)
    return (_frame(source, number) for number in numbers)


def _frame(source: Source, number: int) -> Frame:
    with closing(source.frames(number / source.rate)) as frames:
        return next(frames)
