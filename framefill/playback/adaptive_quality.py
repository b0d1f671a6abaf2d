"""Making frames at whichever level the governor allows. Their times are the same at every level."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, pairwise, takewhile
from typing import Any, NamedTuple

from framefill.frame import Frame
from framefill.jobs.compare import compared
from framefill.jobs.counting import Feed
from framefill.jobs.job import Job
from framefill.pipeline.chain import fill
from framefill.pipeline.gaps import Gap
from framefill.pipeline.rate_plan import RatePlan
from framefill.pipeline.render import Rendered, Renderer
from framefill.pipeline.tally import Tally
from framefill.playback.buffer import Governor, Item, PlaybackBuffer
from framefill.pool import Pool
from framefill.settings import QUALITIES
from framefill.timing.timeline import OutputSlot

BUFFER_SECONDS, BUFFER_PIXELS = 1.5, 200_000_000  # whichever is less
FEWEST_BUFFERED = 12


class Made(NamedTuple):
    frame: Frame
    quality: str  # or "source", where there was no time to draw


class Drawing:
    """The frames of one film, at the best quality that there is time for. What it learns lasts through seeks."""

    def __init__(self, job: Job, workers: int) -> None:
        self.job, self.counts, self.lag = job, Counter[str](), 0.0
        pixels = job.output.encoder.picture.width * job.output.encoder.picture.height
        self._capacity = max(min(round(BUFFER_SECONDS * job.timeline.rate), BUFFER_PIXELS // pixels), FEWEST_BUFFERED)
        self._qualities, self._workers = QUALITIES[QUALITIES.index(job.settings.quality) :: -1], workers
        self._governor = Governor(len(self._qualities), self._capacity)

    def buffer(self, send: Callable[[Item], None], start_at: int | None = None) -> PlaybackBuffer[Item]:
        return PlaybackBuffer(send, self._capacity, float(self.job.timeline.rate), start_at)

    def observe(self, buffer: PlaybackBuffer[Any]) -> None:
        """Called for each frame that is put into the buffer."""
        self._governor.observe(buffer.fullness)
        self.lag = max(self.lag, buffer.longest_wait)

    def frames(self, feed: Feed) -> Generator[Made, None, None]:
        names, levels = (*self._qualities, "source"), deque[int]()

        def wanted(made: Iterable[tuple[Rendered, int]]) -> Iterator[Rendered]:
            for rendered, level in takewhile(lambda one: feed.is_wanted(one[0]), made):
                levels.append(level)
                yield rendered

        with Pool(self._workers, 1, 1) as pool:
            rendered = wanted(stepped(feed.frames, feed.plan, self._qualities, lambda: self._governor.level, pool))
            for shown in compared(rendered, self.job) if self.job.settings.compare else rendered:
                yield Made(shown.frame, names[levels.popleft()])


class _Shown(NamedTuple):
    frame: Frame
    times: tuple[Fraction, Fraction]


class _Leg:
    """The source's frames until the level changes. The `last` of them starts the next leg, unless the film is over."""

    def __init__(self, frames: Iterator[Frame], is_current: Callable[[], bool]) -> None:
        self._frames, self._is_current = frames, is_current
        self.last: Frame | None = None

    def __iter__(self) -> Iterator[Frame]:
        for number, frame in enumerate(self._frames):
            self.last = frame if number and not self._is_current() else None
            yield frame
            if self.last:
                return

    def holds(self, source_time: Fraction) -> bool:
        return self.last is None or source_time < self.last.time


@dataclass(frozen=True, kw_only=True)
class _LegPlan(RatePlan):
    leg: _Leg
    is_affordable: Callable[[], bool]

    def slots(self, gaps: Iterable[Gap]) -> Iterator[OutputSlot[Gap]]:
        return (slot for slot in super().slots(gaps) if self.leg.holds(slot.source_time))

    def renderer(self, gap: Gap) -> Renderer | None:
        """The frames that were read ahead must not use up what is left of the buffer."""
        return super().renderer(gap) if self.is_affordable() else None


def stepped(
    frames: Iterable[Frame], plan: RatePlan, qualities: Sequence[str], level: Callable[[], int], pool: Pool
) -> Iterator[tuple[Rendered, int]]:
    """Each frame with its level: a place in `qualities`, or one past them for the source's frames alone."""
    remaining = iter(frames)
    last: list[Frame] = []
    while True:
        current = level()
        leg = _Leg(chain(last, remaining), lambda current=current: level() == current)  # type: ignore[misc]
        if current == len(qualities):
            yield from ((rendered, current) for rendered in _held(leg, plan))
        else:
            fields: dict[str, Any] = vars(plan) | {"settings": replace(plan.settings, quality=qualities[current])}
            own = _LegPlan(**fields, leg=leg, is_affordable=lambda: level() < len(qualities))
            for rendered in fill(leg, own, pool):
                yield rendered, level() if rendered.tally.held and level() == len(qualities) else current
        if leg.last is None:
            return
        last = [leg.last]


def _held(leg: _Leg, plan: RatePlan) -> Iterator[Rendered]:
    # A live frame does not know how long it lasts until the next one comes.
    pairs = pairwise(chain(leg, [None]))
    spans = (_Shown(one, (one.time, other.time if other else one.time + one.duration)) for one, other in pairs if one)
    for slot in plan.timeline.slots(spans, until=plan.end):
        if leg.holds(slot.source_time):
            shown = slot.span.frame
            yield Rendered(replace(shown, time=slot.time, duration=slot.duration), Tally(held=1), shown)
