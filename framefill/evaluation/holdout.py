"""The hold-out protocol: hide frames, have them rebuilt, and compare.

Every contender reads and writes the same raw 8-bit 4:2:0 video, so no codec is scored or timed.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from framefill.analysis.repeats import mark_repeats
from framefill.analysis.stream import measure
from framefill.errors import FramefillError
from framefill.evaluation.contenders import Contender
from framefill.evaluation.scores import Score
from framefill.frame import Frame
from framefill.media import Source, open_source
from framefill.media.display import convert, plain
from framefill.media.picture import Picture
from framefill.media.scratch import private_scratch
from framefill.media.writing.y4m import writing_y4m
from framefill.motion.presets import PRESETS
from framefill.pixels.metrics import psnr, ssim
from framefill.pool import Pool
from framefill.timing.timeline import Timeline

SHOWN_RATE = Fraction(15)  # Any rate would do: the frames count as evenly spaced.
# minterpolate drops the last two intervals, and has no earlier motion to start from in the first.
UNSCORED_FIRST, UNSCORED_LAST = 1, 2
HIGHEST_PSNR = 60.0  # Or a few still frames would outweigh all the others.


@dataclass(frozen=True)
class Holdout:
    """A clip of which one frame in `factor` is shown. `times` holds when each frame plays in the input."""

    truth: Path
    shown: Path
    opening: Path  # the first few of those that are shown
    rebuilt: Path  # the result of the latest call to `score`
    picture: Picture
    factor: int
    times: list[Fraction]
    repeats: list[Fraction] = field(default_factory=list)

    @property
    def scored(self) -> list[int]:
        intervals = range(UNSCORED_FIRST, (len(self.times) - 1) // self.factor - UNSCORED_LAST)
        return [interval * self.factor + step for interval in intervals for step in range(1, self.factor)]

    def score(self, contender: Contender) -> Score:
        self._time(contender, self.opening)  # Loading and compiling are no part of the speed.
        seconds = self._time(contender, self.shown)
        pairs = zip(pick(self.truth, self.scored), pick(self.rebuilt, self.scored), strict=True)
        lumas = ((truth.planes[0], rebuilt.planes[0], truth.layout.peak) for truth, rebuilt in pairs)
        psnrs, ssims = zip(*((min(psnr(*luma), HIGHEST_PSNR), ssim(*luma)) for luma in lumas), strict=True)
        return Score(contender.name, list(psnrs), list(ssims), (open_source(self.rebuilt).frame_count or 0) / seconds)

    def _time(self, contender: Contender, source: Path) -> float:
        self.rebuilt.unlink(missing_ok=True)
        began = time.perf_counter()
        contender.run(source, self.rebuilt, SHOWN_RATE * self.factor)
        return time.perf_counter() - began


def fewest_frames(factor: int) -> int:
    """The length of the shortest clip that has an interval to score."""
    return (UNSCORED_FIRST + 1 + UNSCORED_LAST) * factor + 1


@contextmanager
def hold_out(source: Source, factor: int) -> Iterator[Holdout]:
    """Write the source's frames to a temporary folder, with and without the hidden ones.

    Repeats are left out, since a copy would rebuild them perfectly.
    """
    picture, fewest = plain(source.reader.picture), fewest_frames(factor)
    times: list[Fraction] = []

    def distinct(frames: Iterable[Frame], pool: Pool) -> Iterator[Frame]:
        stall = Timeline(source.rate, source.rate, constant=True, repair=True).pause
        for measured in mark_repeats(measure(frames, PRESETS["fast"], pool), stall, source.rate):
            if measured.repeat:
                holdout.repeats.append(measured.frame.time)
            else:
                yield measured.frame

    def converted(frame: Frame) -> Frame:
        times.append(source.start + frame.time)
        return replace(frame, planes=convert(frame.planes, source.reader.picture, picture), layout=picture.layout)

    with private_scratch() as folder:
        truth, shown, opening, rebuilt = (folder / f"{name}.y4m" for name in ("truth", "shown", "opening", "rebuilt"))
        holdout = Holdout(truth, shown, opening, rebuilt, picture, factor, times)
        with closing(source.frames()) as frames, Pool(1, 1) as pool:
            write_y4m(holdout.truth, map(converted, distinct(frames, pool)), picture, SHOWN_RATE * factor)
        if len(times) < fewest:
            repeats = f", without the {len(holdout.repeats)} that are repeats" * bool(holdout.repeats)
            raise FramefillError(f"{source.path}: at least {fewest} frames are needed, not {len(times)}{repeats}")
        for path, stop in (holdout.shown, len(times)), (holdout.opening, fewest):
            write_y4m(path, pick(holdout.truth, range(0, stop, factor)), picture, SHOWN_RATE)
        yield holdout


def write_y4m(path: Path, frames: Iterable[Frame], picture: Picture, rate: Fraction) -> None:
    with writing_y4m(path, picture, rate) as writer:
        for frame in frames:
            writer.write(frame)


def pick(clip: Path, numbers: Iterable[int]) -> Iterator[Frame]:
    """The frames with these numbers, from a .y4m file."""
    source = open_source(clip)
    for number in numbers:
        yield from source.frames(number / source.rate, (number + 1) / source.rate)
