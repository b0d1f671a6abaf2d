"""What an input is, what it looks like, and what in it calls for an option."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framefill.analysis import cuts, repeats
from framefill.analysis.stream import AnalysedFrame
from framefill.errors import FramefillError
from framefill.jobs.analysis import analysing
from framefill.jobs.input import open_input
from framefill.jobs.job import PathName
from framefill.jobs.preview import ToRgb
from framefill.jobs.run import MANY_REPEATS
from framefill.media import Source
from framefill.media.display import is_sideways, square_size, to_rgb
from framefill.pool import Pool
from framefill.settings import Number, Options, Settings
from framefill.settings.rate_advice import as_typed
from framefill.timing.timeline import Timeline

HDR_TRANSFERS = (16, 18)  # PQ and HLG
SAMPLES, SAMPLE_FRAMES = 3, 24  # the stretches in which repeats are counted
SEEK_SECONDS = 2  # To a nearer frame it is quicker to read on.


class Finding(NamedTuple):
    """Something about an input, of the `kind` "repeats", "interlaced", "telecined" or "variable rate".

    `remedy` holds the options of `interpolate` that put it right.
    """

    kind: str
    text: str
    remedy: Options


@dataclass(frozen=True)
class Description:
    """An input as a player shows it. `rate` is the one that is stored, which for interlaced video counts frames."""

    width: int
    height: int
    rate: Fraction
    duration: Fraction
    codec: str
    is_hdr: bool
    warnings: list[str]
    source: Source = field(repr=False)

    def findings(self) -> list[Finding]:
        """Repeats are counted in a few short stretches, so this takes as long for a film as for a clip."""
        source, found = self.source, []
        rate = as_typed(source.rate)
        share, not_held = self._shares_of_repeats()
        if share > MANY_REPEATS:
            held = "" if not_held > MANY_REPEATS else " They come evenly, so a higher rate smooths them too."
            found.append(Finding("repeats", f"About {share:.0%} of the frames are repeats.{held}", {"repair": True}))
        if source.fields_per_frame == 2:
            found.append(Finding("interlaced", "Interlaced: each field becomes a frame.", {"fps": rate}))
        elif source.fields:
            found.append(Finding("telecined", "Telecined: the film's own frames are restored.", {"fps": rate}))
        elif not source.constant_rate:
            doubled = 2 * source.rate if source.rate.denominator == 1001 else Fraction(max(round(2 * source.rate), 1))
            found.append(Finding("variable rate", "The frame rate varies.", {"fps": as_typed(doubled)}))
        return found

    def thumbnails(
        self, times: Sequence[Number], longest_side: int, show: ToRgb = to_rgb
    ) -> Generator[NDArray[np.uint8], None, None]:
        """Yield upright 8-bit RGB pictures from these seconds, which must rise."""
        reader, frame = self.source.reader, None
        wanted = [min(Fraction(time), self.duration - 1 / self.rate) for time in times]
        frames = reader.read(Fraction(0))
        try:
            for time in wanted:
                if reader.seekable and time - (frame.time if frame else 0) > SEEK_SECONDS:
                    frames.close()
                    frames = reader.read(time)
                while (not frame or frame.time + frame.duration <= time) and (later := next(frames, None)):
                    frame = later
                if frame:
                    yield show(frame.planes, reader.picture, longest_side)
        finally:
            frames.close()

    def scan(self, start: Number = 0) -> Generator[tuple[Fraction, bool], None, None]:
        """Yield the time of each frame from `start` on, and whether a job with the defaults finds a cut before it."""
        first = Fraction(start)
        with self._measuring(first - (cuts.REACH + 2) / self.source.rate, Settings.quality) as stream:
            for measured in dropwhile(lambda measured: measured.frame.time < first, cuts.mark_cuts(stream)):
                yield measured.frame.time, measured.cut

    def _shares_of_repeats(self) -> tuple[float, float]:
        """Of them all, and of those that are not on twos or threes."""
        source, frames, held, others = self.source, 0, 0, 0
        stall = Timeline(source.rate, source.rate, source.constant_rate, repair=True).pause
        length = SAMPLE_FRAMES / source.rate
        if source.seekable and self.duration > SAMPLES * length:
            starts, count = [(self.duration - length) * (n + 1) / (SAMPLES + 1) for n in range(SAMPLES)], SAMPLE_FRAMES
        else:
            starts, count = [Fraction(0)], SAMPLES * SAMPLE_FRAMES
        for start in starts:
            with self._measuring(start, "fast") as stream:
                for frame in islice(repeats.drop_holds(repeats.mark_repeats(stream, stall, source.rate)), count):
                    frames, held, others = frames + 1, held + len(frame.dropped), others + frame.repeat
        return (held + others) / max(frames + held, 1), others / max(frames + held, 1)

    @contextmanager
    def _measuring(self, start: Fraction, quality: str) -> Iterator[Iterator[AnalysedFrame]]:
        with Pool(1, self.width * self.height) as pool, analysing(self.source, quality, pool, start) as stream:
            yield stream


def describe(input: PathName, *, end: Number | None = None, input_fps: Number | None = None) -> Description:
    """Probe a video, an animation or a folder of images. With an `end`, only that much of it is read.

    Example:
        >>> describe("samples/sample.mp4").rate  # doctest: +SKIP
        Fraction(15, 1)
    """
    source = open_input(Path(input), Settings.parse(end=end, input_fps=input_fps))
    if source.duration is None:
        raise FramefillError(f"{source.path}: a pipe can be read only once, so it cannot be described")
    reader = source.reader
    width, height = square_size(reader.picture)[:: -1 if is_sideways(reader.picture) else 1]
    is_hdr = reader.picture.colour.transfer in HDR_TRANSFERS
    return Description(
        width, height, reader.timing.rate, source.duration, reader.codec, is_hdr, source.warnings, source
    )
