"""What a first reading tells of a clip: when its frames are shown, and where its scenes change."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from framefill.analysis.scenes import mark_scenes
from framefill.errors import FramefillError
from framefill.jobs.analysis import analysing
from framefill.jobs.report import Observer
from framefill.media import Source
from framefill.packformat.bitstream import Entry
from framefill.pool import Pool

Kept = NDArray[np.int64]  # the numbers of the frames to keep, rising


@dataclass(frozen=True)
class FirstPass:
    """`times` holds the start of each frame, then the end of the last. `cuts` and `borders` are frame numbers."""

    times: list[Fraction]
    cuts: set[int]
    borders: set[int]

    @property
    def frames(self) -> int:
        return len(self.times) - 1

    @property
    def tick(self) -> Fraction:
        """The longest unit in which all times are whole."""
        denominator = math.lcm(*{time.denominator for time in self.times})
        return Fraction(math.gcd(*(int(time * denominator) for time in self.times)), denominator)

    def every(self, stride: int) -> Kept:
        """Every `stride`-th frame of each scene, and always its first and its last."""
        ends = sorted({0, self.frames - 1, *self.borders, *self.cuts, *(cut - 1 for cut in self.cuts)})
        return np.concatenate([*(np.arange(start, stop, stride) for start, stop in pairwise(ends)), ends[-1:]])

    def entries(self, kept: Kept) -> Iterator[Entry]:
        """The bitstream's entries, still without latents."""
        for number, following in pairwise([*kept.tolist(), self.frames]):
            yield Entry(tuple(self.times[number : following + 1]), number in self.cuts, number in self.borders)


def read_first_pass(source: Source, scenes: str, pool: Pool, observer: Observer) -> FirstPass:
    first_pass, end = FirstPass([], set(), set()), None
    observer.begin(source.frame_count, 0)
    with analysing(source, "fast", pool) as stream:
        for number, measured in enumerate(mark_scenes(stream, scenes)):
            first_pass.times.append(measured.frame.time)
            end = measured.frame.time + measured.frame.duration
            if measured.cut:
                first_pass.cuts.add(number)
            if measured.border:
                first_pass.borders.add(number)
            observer.advance(1)
    if end is None:
        raise FramefillError(f"{source.path}: there are no frames to pack")
    first_pass.times.append(end)
    return first_pass
