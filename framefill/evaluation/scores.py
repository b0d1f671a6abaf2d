"""How rebuilt frames are scored, and what an evaluation finds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from framefill.evaluation.debris import debris
from framefill.frame import Plane, Planes
from framefill.media.messages import clock_time
from framefill.media.picture import Picture
from framefill.pixels.metrics import psnr, ssim
from framefill.pool import Pool

PEAK = 255
HIGHEST_PSNR = 60.0  # Or a few still frames would outweigh all the others.
WORST_FRAMES = 4
HEADING = ("method", "PSNR dB", "worst dB", "SSIM", "debris %", "frames/s")


class Rebuild(NamedTuple):
    """A hidden frame and what was made for it, in 8 bits. YUV is scored by its luma, and RGB by all three planes.

    Attributes:
        sources: The frames on either side that were shown.
        nearby: New frames that have no truth, because they fall where the input repeats a frame.
    """

    picture: Picture
    truth: Planes
    made: Planes
    sources: Sequence[Planes]
    nearby: Sequence[Planes] = ()

    def likeness(self) -> tuple[float, float]:
        """The PSNR and the SSIM."""
        count = 3 if self.picture.layout.family == "rgb" else 1
        truth, made = self.truth[:count], self.made[:count]
        similarity = fmean(ssim(*pair, PEAK) for pair in zip(truth, made, strict=True))
        return min(psnr(np.vstack(truth), np.vstack(made), PEAK), HIGHEST_PSNR), similarity

    def most_debris(self) -> tuple[float, Planes]:
        """Its percentage, and the new frame that has it."""
        real = [self._grey(planes) for planes in (self.truth, *self.sources)]
        return max(((debris(self._grey(new), real), new) for new in (self.made, *self.nearby)), key=lambda one: one[0])

    def _grey(self, planes: Planes) -> Plane:
        return cv2.cvtColor(np.dstack(planes), cv2.COLOR_RGB2GRAY) if self.picture.layout.family == "rgb" else planes[0]


class Rebuilds(NamedTuple):
    """One contender's work. `at` gives the rebuild of each of the `total` hidden frames, on any thread."""

    at: Callable[[int], Rebuild]
    total: int
    frames_per_second: float | None = None

    def score(self, name: str, pool: Pool, advance: Callable[[int], None] = lambda frames: None) -> "Score":
        def measure(place: int) -> tuple[float, float, float]:
            rebuild = self.at(place)
            return *rebuild.likeness(), rebuild.most_debris()[0]

        figures = []
        for three in pool.map(measure, range(self.total)):
            figures.append(three)
            advance(1)
        psnrs, ssims, debris = map(list, zip(*figures, strict=True))
        return Score(name, psnrs, ssims, self.frames_per_second, debris)


@dataclass(frozen=True)
class Score:
    """One contender's PSNR in dB, SSIM and percentage of debris for each hidden frame, and its speed if known."""

    name: str
    psnr: list[float]
    ssim: list[float]
    frames_per_second: float | None
    debris: list[float]

    @property
    def mean_psnr(self) -> float:
        return fmean(self.psnr)

    @property
    def mean_ssim(self) -> float:
        return fmean(self.ssim)

    @property
    def most_debris(self) -> list[int]:
        """The places of the few frames that have most, the worst first."""
        ranked = sorted(range(len(self.debris)), key=self.debris.__getitem__, reverse=True)
        return [place for place in ranked[:WORST_FRAMES] if self.debris[place]]


@dataclass(frozen=True)
class Evaluation:
    """The `scores` of one input's hidden frames.

    A clip's play at `times`, between the frames at `start` and `end` seconds. Those of a set have `triplets` for names.
    """

    input: Path
    factor: int
    start: Fraction
    end: Fraction
    times: list[Fraction]
    triplets: list[str]
    scores: list[Score]
    notes: list[str]
    warnings: list[str]

    @property
    def labels(self) -> list[str]:
        return self.triplets or [clock_time(time) for time in self.times]

    @property
    def summary(self) -> str:
        if self.triplets:
            return f"The middle frame of each triplet was rebuilt. Triplets scored, in RGB: {len(self.triplets)}."
        span = f"{clock_time(self.start)} to {clock_time(self.end)}"
        return f"From {span}, one frame in {self.factor} was kept. Rebuilt frames scored: {len(self.times)}."

    @property
    def table(self) -> list[tuple[str, ...]]:
        """A heading, then a row for each score."""
        return [HEADING, *(_row([score]) for score in self.scores)]


def table(evaluations: Sequence[Evaluation]) -> list[tuple[str, ...]]:
    """A heading and all rows. Several inputs get a column, and rows for all together unless luma would mix with RGB."""
    if len(evaluations) == 1:
        return evaluations[0].table
    rows = [
        (name, *row) for name, one in zip(short_names(evaluations), evaluations, strict=True) for row in one.table[1:]
    ]
    if len({bool(one.triplets) for one in evaluations}) == 1:
        by_name = [{score.name: score for score in one.scores} for one in evaluations]
        shared = (name for name in by_name[0] if all(name in scores for scores in by_name))
        rows += [("all", *_row([scores[name] for scores in by_name])) for name in shared]
    return [("input", *HEADING), *rows]


def short_names(evaluations: Iterable[Evaluation]) -> list[str]:
    """Without their folders, if that tells them apart."""
    paths = [one.input for one in evaluations]
    return [path.name if [other.name for other in paths].count(path.name) == 1 else str(path) for path in paths]


def _row(scores: Sequence[Score]) -> tuple[str, ...]:
    """Each input counts alike, however long it is."""
    speeds = [score.frames_per_second for score in scores if score.frames_per_second]
    return (
        scores[0].name,
        f"{fmean(score.mean_psnr for score in scores):.2f}",
        f"{min(min(score.psnr) for score in scores):.2f}",
        f"{fmean(score.mean_ssim for score in scores):.4f}",
        f"{max(max(score.debris) for score in scores):.2f}",
        f"{fmean(speeds):.1f}" if speeds else "-",
    )
