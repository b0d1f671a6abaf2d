"""The plan behind another frame rate, slow motion and repair."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import dropwhile, takewhile

import numpy as np

from framefill.analysis import cadence, cuts, held_drawings, repeats, scenes
from framefill.analysis.bad_frames import drop_listed
from framefill.analysis.blends import BLENDS
from framefill.analysis.stream import AnalysedFrame, Detector
from framefill.frame import Frame
from framefill.motion.presets import PRESETS, Preset
from framefill.pipeline.gaps import Gap, find_gaps
from framefill.pipeline.loop import close_loop
from framefill.pipeline.redraw_held import redraw_holds
from framefill.pipeline.render import Renderer
from framefill.pipeline.shutter import exposures
from framefill.settings import Settings
from framefill.synthesis.extrapolation import extrapolate
from framefill.synthesis.interval import Interval
from framefill.synthesis.methods import METHODS
from framefill.synthesis.model.loading import load_model
from framefill.timing.chunk import WHOLE, Chunk
from framefill.timing.timeline import OutputSlot, Timeline


@dataclass(frozen=True)
class RatePlan:
    """
    Attributes:
        cuts: The times of the cuts that the user listed.
        chunk: The part of the output that is wanted.
        opening: The clip's first frames, if the source starts later. Only a loop reads them.
        bad: The start and end of each run of frames that is to be replaced, in order.
        forced: The same for the runs in which the nearer source frame is shown, whatever the confidence.
        end: When the clip ends, if the source goes on.
        holds_pauses: Whether a frame that is shown for long is a pause, and not a sample before missing ones.
    """

    settings: Settings
    timeline: Timeline
    cuts: Sequence[Fraction] | None = None
    chunk: Chunk = WHOLE
    opening: Iterable[Frame] | None = None
    bad: Sequence[tuple[Fraction, Fraction]] = ()
    forced: Sequence[tuple[Fraction, Fraction]] = ()
    end: Fraction | None = None
    holds_pauses: bool = True

    @property
    def preset(self) -> Preset:
        return PRESETS[self.settings.quality]

    @property
    def look_back(self) -> int:
        """How many source frames before a gap can change what fills it."""
        return self._reach(detector.back for detector in self._detectors())

    @property
    def look_ahead(self) -> int:
        """The most source frames after a gap's first that are read before it can be filled."""
        return self._reach(detector.ahead for detector in self._detectors())

    @property
    def reach_without_repeats(self) -> tuple[int, int]:
        """Back and ahead, if only short runs of repeats need be known, and fewer neighbours will do beside them."""
        detectors, reach = list(scenes.detectors(self.settings.scenes)), METHODS[self.settings.method].reach
        return reach + sum(each.back for each in detectors), reach + sum(each.ahead for each in detectors)

    def gaps(self, stream: Iterable[AnalysedFrame]) -> Iterator[Gap]:
        for detector in self._detectors():
            stream = detector.run(stream)
        pause = self.timeline.pause if self.holds_pauses else None
        return find_gaps(
            stream, METHODS[self.settings.method].reach, pause, doubts_repeats=self.settings.method == "motion"
        )

    def slots(self, gaps: Iterable[Gap]) -> Iterator[OutputSlot[Gap]]:
        chunk, slots = self.chunk, self.timeline.slots(gaps, self.chunk.intervals_before, self.end)
        if self.settings.shutter:
            slots = exposures(self.timeline, self.settings.shutter, gaps, self.end)
        if chunk == WHOLE:
            return slots
        return takewhile(lambda m: chunk.holds(m.time), dropwhile(lambda m: m.time < chunk.start, slots))

    def renderer(self, gap: Gap) -> Renderer | None:
        if overlaps(self.forced, gap.times[0], gap.times[-1]):
            return _nearer(gap.interval) if gap.interval else None
        if gap.lead_in and self.settings.method == "motion" and "extrapolation" not in self.settings.skip_stages:
            onward = extrapolate(gap.lead_in, gap.times[-1])
            return Renderer(onward) if onward else None
        if gap.interval is None or _is_still(gap.interval):
            return None
        settings = self.settings
        interval = replace(
            gap.interval,
            skipped_stages=frozenset(settings.skip_stages) | (set() if settings.grain else {"grain"}),
            is_slow_motion=self.timeline.factor > 3,
            lqr=settings.lqr,
            fallback=settings.fallback,
            is_morph=settings.scenes == "none",
            model=load_model(settings.model, settings.device) if settings.model else None,
            model_everywhere=settings.model_everywhere,
        )
        curve = METHODS[settings.method].fit(interval)
        return Renderer(lambda time: curve.picture(curve.phase_at(time)), curve.lost_area)

    def _detectors(self) -> Iterator[Detector]:
        settings = self.settings
        if settings.replace:
            yield Detector(partial(drop_listed, runs=self.bad), back=1, ahead=1)
        if settings.loop:
            closing = partial(close_loop, count=self._span + cuts.REACH, preset=self.preset, opening=self.opening)
            yield Detector(closing, back=1, ahead=1)
        yield repeats.marking(self._longest_stall, self.timeline.source_rate)
        yield from scenes.detectors(settings.scenes, self.cuts, self.chunk.frames_before)
        if settings.repair:
            yield BLENDS
            yield Detector(repeats.drop_repeats)
            if self.timeline.constant:
                yield cadence.evening(self.timeline.source_rate)
            yield Detector(
                partial(redraw_holds, method=settings.method), back=held_drawings.REACH, ahead=held_drawings.REACH
            )
        elif self._drops_holds:
            yield repeats.HOLDS

    @property
    def _drops_holds(self) -> bool:
        return self.timeline.factor > 1 and not self.settings.keep_holds

    def _reach(self, detectors: Iterable[int]) -> int:
        """Detectors count the frames that they see. Bad frames and repeats may have been dropped among those."""
        reach = self._span + sum(detectors)
        if self.settings.repair:
            reach += (
                self.timeline.constant * cadence.reach(self.timeline.source_rate) + held_drawings.REACH
            ) * self._longest_run
        longest = sorted(map(len, self.settings.replace), reverse=True)
        return reach + sum(longest[:reach])

    @property
    def _longest_run(self) -> int:
        if self.settings.repair:
            return repeats.longest_run(self._longest_stall, self.timeline.source_rate)
        return repeats.LONGEST_HOLD - 1 if self._drops_holds else 0

    @property
    def _longest_stall(self) -> Fraction:
        """Repeats are counted even without --repair, and then by its rule, so that the summary can suggest it."""
        return replace(self.timeline, repair=True).pause

    @property
    def _span(self) -> int:
        """How many source frames a gap's neighbours on one side can span, with the repeats dropped among them."""
        return METHODS[self.settings.method].reach * (self._longest_run + 1)


def overlaps(runs: Sequence[tuple[Fraction, Fraction]], start: Fraction, end: Fraction) -> bool:
    """Whether one of the runs, which are in order, lies partly between the two times."""
    begun = bisect_left(runs, end, key=lambda run: run[0])
    return begun > 0 and start < runs[begun - 1][1]


def _nearer(interval: Interval) -> Renderer:
    earlier, later = (each.frame for each in interval.frames[interval.left :][:2])
    return Renderer(lambda time: (later if 2 * time > earlier.time + later.time else earlier).planes, lost_area=1.0)


def _is_still(interval: Interval) -> bool:
    if interval.flows[interval.left].distance > 0.1:
        return False
    earlier, later = interval.frames[interval.left :][:2]
    pairs = zip((earlier.grey, *earlier.frame.planes), (later.grey, *later.frame.planes), strict=True)
    return all(np.array_equal(one, other) for one, other in pairs)
