"""The bitstream as a plan for the chain. `pack` and `unpack` share every step of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, tee

from framefill.analysis.stream import AnalysedFrame, measure, windows
from framefill.frame import Frame
from framefill.motion.presets import Preset
from framefill.packformat.bitstream import Entry
from framefill.packformat.prediction import KeptFrame, Predictor
from framefill.packformat.range_coder import Undecodable
from framefill.packformat.v1 import METHODS, PRESET
from framefill.pipeline.chain import fill
from framefill.pipeline.gaps import Gap, find_gaps
from framefill.pipeline.render import Rendered, Renderer
from framefill.pipeline.tally import Tally
from framefill.pool import Pool
from framefill.settings.lqr import LqrParameters
from framefill.timing.timeline import OutputSlot


@dataclass(eq=False)
class BitstreamGap(Gap):
    entry: Entry

    @property
    def kept(self) -> KeptFrame:
        return KeptFrame(self.entry, self.first.frame, self.interval if self.entry.dropped else None)


@dataclass(frozen=True)
class BitstreamPlan:
    """Scenes, times and corrections all come from the entries, of which there is one for each source frame."""

    entries: Iterable[Entry]
    method: str
    preset: Preset
    lqr: LqrParameters

    def gaps(self, stream: Iterable[AnalysedFrame]) -> Iterator[BitstreamGap]:
        to_mark, to_pair = tee(self.entries)
        marked = (replace(m, cut=entry.cut, border=entry.border) for m, entry in zip(stream, to_mark, strict=True))
        for gap, entry in zip(find_gaps(marked, METHODS[self.method].reach), to_pair, strict=True):
            interval = gap.interval and replace(gap.interval, lqr=self.lqr)
            yield BitstreamGap(gap.first, gap.last, entry.times, interval, entry)

    def slots(self, gaps: Iterable[BitstreamGap]) -> Iterator[OutputSlot[BitstreamGap]]:
        return (OutputSlot(gap, start, start, end - start) for gap in gaps for start, end in pairwise(gap.times))

    def renderer(self, gap: BitstreamGap) -> Renderer | None:
        if gap.interval is None:
            return None
        predictor, latents = Predictor(gap.kept, self.method), gap.entry.latents
        return Renderer(lambda time: predictor.mosaic(number := gap.times.index(time), latents[number - 1]))


def rebuild(
    frames: Iterator[Frame], entries: Iterable[Entry], method: str, lqr: LqrParameters, pool: Pool
) -> Iterator[Rendered]:
    """Every frame of the clip, in order, given those that were kept."""
    for has_drops, timed, stretch in _stretches(frames, entries, method):
        if has_drops:
            yield from fill(timed, BitstreamPlan(stretch, method, PRESET, lqr), pool)
        else:
            for frame, _ in zip(timed, stretch, strict=True):
                yield Rendered(frame, Tally(kept=1), frame)


def with_intervals(
    frames: Iterator[Frame], entries: Iterable[Entry], method: str, lqr: LqrParameters, preset: Preset, pool: Pool
) -> Iterator[KeptFrame]:
    """What `rebuild` would draw from, for fitting the latents."""
    for has_drops, timed, stretch in _stretches(frames, entries, method):
        if has_drops:
            plan = BitstreamPlan(stretch, method, preset, lqr)
            yield from (gap.kept for gap in plan.gaps(measure(timed, preset, pool)))
        else:
            yield from (KeptFrame(entry, frame, None) for frame, entry in zip(timed, stretch, strict=True))


def _stretches(
    frames: Iterator[Frame], entries: Iterable[Entry], method: str
) -> Iterator[tuple[bool, Iterator[Frame], Iterator[Entry]]]:
    """Split the clip by whether a dropped frame is within reach, since motion is measured only there."""
    reach = METHODS[method].reach

    def timed(entry: Entry) -> Frame:
        if (frame := next(frames, None)) is None:
            raise Undecodable("kept frames are missing")
        return replace(frame, time=entry.times[0], duration=entry.times[1] - entry.times[0])

    for has_drops, near in groupby(windows(entries, reach, reach - 1), lambda w: any(e.dropped for e in w[0])):
        to_time, stretch = tee(window[index] for window, index in near)
        yield has_drops, map(timed, to_time), stretch
    if next(frames, None) is not None:
        raise Undecodable("there are more kept frames than were packed")
