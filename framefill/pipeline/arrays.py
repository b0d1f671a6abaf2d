"""From arrays to arrays."""

import dataclasses
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain, count
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from framefill.analysis.stream import with_previous
from framefill.errors import FramefillError
from framefill.frame import Frame, ValueRange
from framefill.pipeline.any_order import LONGEST_PASS, in_order_of
from framefill.pipeline.chain import fill
from framefill.pipeline.gaps import Gap
from framefill.pipeline.pictures import Array, checked, join, layout_of, split
from framefill.pipeline.rate_plan import RatePlan
from framefill.pipeline.tally import Tally
from framefill.pipeline.warm_up import warmed_up
from framefill.pixels.value_range import with_value_range
from framefill.pool import Pool, batches, count_workers
from framefill.settings import IMAGE_RATE, FrameOptions, Number, Settings
from framefill.settings.parsing import FrameNumber, Time, Timecode
from framefill.settings.timeline import plan_timeline
from framefill.synthesis.model.loading import load_model
from framefill.timing.sample_times import Clock
from framefill.timing.timeline import OutputSlot

LARGEST_BATCH = 3  # Larger ones would read a live source far ahead.

Wanted = Iterator[tuple[Any, Fraction]]  # each time as the caller gave it, and on the chain's clock


def interpolate_frames(
    frames: Iterable[ArrayLike],
    factor: Number | None = None,
    *,
    times: Iterable[Any] | None = None,
    at: Iterable[Any] | None = None,
    cuts: Iterable[int] | None = None,
    value_range: tuple[float, float] | None = None,
    end_on_last: bool = False,
    workers: int | None = None,
    **options: Unpack[FrameOptions],
) -> Generator[Array, None, None]:
    """Yield the frames at another rate, by default twice their own, reading only a few ahead.

    Args:
        frames: Arrays of one shape and type: uint8, uint16 or floats of any range, shaped (height, width) or
            (height, width, channels) with 1, 3 or 4 channels. The results are new arrays of the same kind.
        factor: Output frames for each source frame. N frames give round(N * factor), so the last one is held.
        times: When each frame was taken, if that is uneven: rising numbers in any unit, or dates.
        at: The times at which frames are wanted, in place of a rate. Without `times`, frame n is at n.
            They may go back if `frames` and `times` are sequences, which are then read again.
        cuts: The numbers of the frames that start a shot, in place of those found.
        value_range: The black and the white of floats, such as (0, 1). By default they are measured.
        end_on_last: End on the last source frame, so that N frames give (N - 1) * factor + 1.
        **options: Those of `interpolate` that need no file. For `fps`, the source's rate is `input_fps` or follows from
            `times`. The times of a `ramp` are seconds at `input_fps`, frames such as "12f", or in the unit of `times`.

    Raises:
        FramefillError: At once for an unusable option, and for an unusable frame or time when it is read.
            Also if `cuts`, `replace` or a list of `times` reach past the last frame.

    >>> import numpy as np
    >>> fading = [np.full((48, 64), level, np.uint8) for level in (0, 20, 40)]
    >>> [int(frame[0, 0]) for frame in interpolate_frames(fading, scenes="none")]
    [0, 10, 20, 30, 40, 40]
    """
    if unknown := options.keys() - FrameOptions.__annotations__:
        raise TypeError(f"interpolate_frames() got an unexpected keyword argument {min(unknown)!r}")
    settings = Settings.parse(factor=factor, **options)
    if at is not None:
        if factor is not None or any(options.get(name) is not None for name in ("fps", "slow", "ramp", "shutter")):
            raise FramefillError(
                "at says which frames are wanted, as factor, fps, slow, ramp and shutter do: give only one"
            )
        settings = dataclasses.replace(settings, keep_holds=options.get("keep_holds", True))  # It asks for samples.
    if end_on_last and (settings.loop or at is not None):
        raise FramefillError(f"end_on_last and {'loop' if settings.loop else 'at'} both say how it ends: give only one")
    if (times is None) == (settings.input_fps is None) and (settings.fps or times is not None):
        raise FramefillError("give the source's rate as either input_fps or times")
    clock, rate = Clock(count() if times is None else times), settings.input_fps or IMAGE_RATE
    if settings.fps and times is not None:
        settings = dataclasses.replace(settings, fps=clock.rate(settings.fps) * rate)
    wanted = None if at is None else ((time, clock.position(time, "at") / rate) for time in at)

    def seconds(time: Time) -> Fraction:
        if isinstance(time, Timecode) or (times is not None and isinstance(time, FrameNumber)):
            raise FramefillError("the times of a ramp over arrays are numbers or, without times, frames such as 12f")
        if isinstance(time, FrameNumber):
            return time.number / rate
        return time if times is None else clock.position(float(time), "ramp") / rate

    timeline = plan_timeline(settings, rate, times is None, time_map=settings.time_map(seconds))
    plan = ArrayPlan(settings, timeline, holds_pauses=settings.repair, ends_on_last=end_on_last)
    listed = Listed(None if cuts is None else _cut_numbers(cuts), settings.replace, _length(times))
    if (length := _length(frames)) is not None:
        listed.check(length)
    if settings.model:  # A download or a bad file shows at once.
        load_model(settings.model, settings.device)
    run = partial(_run, listed=listed, value_range=_black_and_white(value_range), workers=count_workers(workers))
    if wanted is None or not (_is_sequence(frames) and (times is None or _is_sequence(times))):
        return run(checked(frames), clock, dataclasses.replace(plan, wanted=wanted))

    def draw(rising: Wanted) -> Generator[Array, None, None]:
        anew = Clock(count() if times is None else times)
        return run(checked(frames), anew, dataclasses.replace(plan, wanted=rising))

    return _in_any_order(wanted, draw, is_lazy=_length(at) is None)


def _is_sequence(items: object) -> bool:
    return isinstance(items, Sized) and hasattr(items, "__getitem__")


def _in_any_order(
    wanted: Wanted, draw: Callable[[Wanted], Generator[Array, None, None]], is_lazy: bool
) -> Generator[Array, None, None]:
    """Times that come one by one are not read ahead until they first go back."""
    early: list[tuple[Any, Fraction]] = []

    def while_rising() -> Wanted:
        for previous, (given, time) in with_previous(wanted):
            if previous and time < previous[1]:
                early.append((given, time))
                return
            yield given, time

    def reordered(some: list[tuple[Any, Fraction]]) -> Iterator[Array]:
        as_given = {time: given for given, time in some}
        return in_order_of([time for _, time in some], lambda times: draw((as_given[time], time) for time in times))

    yield from draw(while_rising()) if is_lazy else ()
    for some in batches(chain(early, wanted), LONGEST_PASS):
        yield from map(np.copy, reordered(some))  # A time that is repeated gives one array again.


@dataclass(frozen=True)
class Listed:
    """What the caller said of particular frames. `times` is how many were given, unless they may be endless."""

    cuts: set[int] | None
    replace: tuple[range, ...]
    times: int | None

    def check(self, frames: int) -> None:
        if self.times not in (None, frames):
            raise FramefillError(f"times has {self.times} entries, but there are {frames} frames")
        if self.replace and self.replace[-1].stop > frames:
            raise FramefillError(f"replace lists frame {self.replace[-1][-1]}, but there are only {frames}, from 0")
        if self.cuts and max(self.cuts) > frames:  # A list may close with the end of the last shot.
            raise FramefillError(f"cuts lists frame {max(self.cuts)}, but there are only {frames}, from 0")


def _length(items: object) -> int | None:
    return len(items) if isinstance(items, Sized) else None


def _cut_numbers(cuts: Iterable[int]) -> set[int]:
    numbers = np.array(list(cuts) if np.iterable(cuts) else None)
    if numbers.ndim != 1 or numbers.dtype.kind not in "iuf" or not np.all((numbers >= 0) & (numbers % 1 == 0)):
        raise FramefillError(f"cuts must be a list of frame numbers from 0, such as [52, 122], not {cuts!r:.40}")
    return set(map(int, numbers))


def _black_and_white(value_range: tuple[float, float] | None) -> Array | None:
    if value_range is None:
        return None
    ends = np.array(value_range)
    if ends.shape != (2,) or ends.dtype.kind not in "iuf" or not (np.isfinite(ends).all() and ends[0] < ends[1]):
        raise FramefillError(f"value_range must be a black and a higher white, such as (0, 1), not {value_range!r:.40}")
    return ends.astype(float)


def _with_stated_range(frames: Iterable[Frame], black: float, white: float) -> Iterator[Frame]:
    for frame in frames:
        if not frame.layout.is_float:
            raise FramefillError(f"value_range is for floats, but the frames are {frame.planes[0].dtype}")
        planes = len(frame.planes)
        yield dataclasses.replace(frame, value_range=ValueRange((black,) * planes, (white - black,) * planes))


@dataclass(frozen=True)
class ArrayPlan(RatePlan):
    wanted: Wanted | None = None
    ends_on_last: bool = False

    def slots(self, gaps: Iterable[Gap]) -> Iterator[OutputSlot[Gap]]:
        return super().slots(gaps) if self.wanted is None else _slots_at(self.wanted, iter(gaps))


def _slots_at(wanted: Wanted, gaps: Iterator[Gap]) -> Iterator[OutputSlot[Gap]]:
    gap, previous = next(gaps, None), Fraction(0)
    for given, time in wanted:
        if time < 0:
            raise FramefillError(f"at holds {given}, which is before the first frame")
        if time < previous:
            raise FramefillError(f"at goes back to {given}, which needs frames and times in a list or an array")
        while gap and time >= gap.times[-1]:
            gap = next(gaps, None)
        if gap is None or (gap.last is gap.first.frame and time > gap.times[0]):
            raise FramefillError(f"at holds {given}, which is after the last frame")
        yield OutputSlot(gap, time, time, Fraction(0))
        previous = time


def _run(
    pictures: Iterator[Array], clock: Clock, plan: ArrayPlan, listed: Listed, value_range: Array | None, workers: int
) -> Generator[Array, None, None]:
    if (first := next(pictures, None)) is None:
        listed.check(0)
        return
    cuts = listed.cuts
    shape, dtype, layout, period = first.shape, first.dtype, layout_of(first), 1 / plan.timeline.source_rate
    # These grow as the frames are read, always ahead of their readers.
    cut_times: list[Fraction] = []
    bad: list[tuple[Fraction, Fraction]] = []
    closing_frame: list[Frame] = []  # the last source frame, at its time in the output, if the output ends on it

    def timed(pictures: Iterable[Array]) -> Iterator[Frame]:
        source_intervals = clock.source_intervals()
        for number, picture in enumerate(pictures):
            if (slot := next(source_intervals, None)) is None:
                raise FramefillError(f"times has {number} entries, but there are more frames")
            if cuts and number in cuts:
                cut_times.append(slot[0] * period)
            if any(number in run for run in listed.replace):
                bad.append((slot[0] * period, (slot[0] + slot[1]) * period))
            yield (frame := Frame(split(picture), layout, slot[0] * period, slot[1] * period))
        listed.check(number + 1)
        if plan.ends_on_last:
            closing_frame.append(dataclasses.replace(frame, time=plan.timeline.time_map.output_time(frame.time)))

    frames, tally = timed(chain([first], pictures)), Tally()
    frames = with_value_range(frames) if value_range is None else _with_stated_range(frames, *value_range)
    if plan.settings.method == "motion":
        frames = warmed_up(frames, plan.settings.quality, workers)
    plan = dataclasses.replace(plan, cuts=None if cuts is None else cut_times, bad=bad)
    with closing(Pool(workers, shape[0] * shape[1], LARGEST_BATCH)) as pool:
        for frame, counted, _ in fill(frames, plan, pool):
            if closing_frame and frame.time > closing_frame[0].time:
                break
            tally.count(counted)
            yield join(frame.planes, shape, dtype)
            if closing_frame and frame.time == closing_frame[0].time:
                closing_frame.clear()
                break
    yield from (join(frame.planes, shape, dtype) for frame in closing_frame)  # It fell between two output frames.
    if tally.slide_show and cuts is None:
        warnings.warn(tally.slide_show.replace("--scenes none", 'scenes="none"'), stacklevel=2)
