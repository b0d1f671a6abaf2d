"""Measure, analyse, plan, draw.

Each of these is a generator that looks a bounded number of frames back and ahead. So a frame comes out the same
on any number of threads, and wherever the reading began, if that was far enough before it.
"""

from collections.abc import Iterable, Iterator
from typing import Protocol

from framefill.analysis.stream import AnalysedFrame, measure
from framefill.frame import Frame
from framefill.motion.presets import Preset
from framefill.pipeline.render import AnyGap, Rendered, Renderer, render
from framefill.pool import Pool
from framefill.timing.timeline import OutputSlot


class Plan(Protocol[AnyGap]):
    """All in which jobs differ, besides their source and their sink."""

    @property
    def preset(self) -> Preset:
        """How motion is measured."""

    def gaps(self, stream: Iterable[AnalysedFrame]) -> Iterator[AnyGap]:
        """Which frames count, and which belong together."""

    def slots(self, gaps: Iterable[AnyGap]) -> Iterator[OutputSlot[AnyGap]]:
        """At which times frames are wanted."""

    def renderer(self, gap: AnyGap) -> Renderer | None:
        """What draws the new frames of a gap, or None to hold its first frame."""


def fill(frames: Iterable[Frame], plan: Plan[AnyGap], pool: Pool) -> Iterator[Rendered]:
    """Yield the frames that the plan asks for, reading the source only as far as they need."""
    gaps = plan.gaps(measure(frames, plan.preset, pool))
    return render(plan.slots(gaps), plan.renderer, pool)
