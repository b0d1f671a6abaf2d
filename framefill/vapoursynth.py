"""framefill as a VapourSynth filter. It needs the extra `vapoursynth`."""

import logging
from bisect import bisect_right
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from math import ceil, floor
from threading import Lock
from typing import Any, Literal

import numpy as np
import vapoursynth as vs

from framefill.errors import FramefillError
from framefill.frame import Frame, Layout, ValueRange
from framefill.media.reading.timing import evened
from framefill.pipeline.random_access import Recent, Seeker
from framefill.pipeline.rate_plan import RatePlan
from framefill.pixels.value_range import SAMPLED_FRAMES, may_need_range, measure_range, with_value_range
from framefill.pool import count_workers
from framefill.settings import IMAGE_RATE, Number, Settings
from framefill.settings.timeline import plan_timeline

MOST_FRAMES = 2**31 - 1  # of a clip
UNKNOWN_LENGTH = 2**26  # A clip with more frames than this does not know its length. mpv states twice as many.
MICROSECOND = Fraction(1, 10**6)  # mpv rounds durations to it
KEPT_FRAMES = 48  # of the source
LEAD = 12  # source frames, by which our threads may work ahead
MPV_FRAMES = 40  # cover that lead, the window of a new frame and the reading ahead in a fade
FAMILIES: dict[Any, Literal["yuv", "rgb", "grey"]] = {vs.YUV: "yuv", vs.RGB: "rgb", vs.GRAY: "grey"}


def interpolate(
    clip: vs.VideoNode,
    fps: Number | None = None,
    *,
    factor: Number | None = None,
    input_fps: Number | None = None,
    quality: str = "balanced",
    grain: bool = True,
    scenes: Literal["auto", "none"] = "auto",
    workers: int | None = None,
) -> vs.VideoNode:
    """The clip at another frame rate, by default twice its own, with the frames that the command would give.

    A frame has the properties of the source frame before it. `_SceneChangePrev` and `_SceneChangeNext` mark cuts,
    beside those that are found. `input_fps` is the usual rate of a clip that states none, as in mpv, if that is known.
    """
    settings = Settings.parse(
        fps=fps, factor=factor, input_fps=input_fps or None, quality=quality, grain=grain, scenes=scenes
    )
    if scenes == "mlbf":
        raise FramefillError('scenes must be "auto" or "none"')
    _keep_logs_from_the_script()
    known_rate, workers = settings.input_fps or Fraction(clip.fps), count_workers(workers)
    source = _Source(clip, known_rate or IMAGE_RATE)
    timeline = plan_timeline(settings, source.rate, constant=True)
    placing = _ByTime(source, timeline.rate) if fps and not clip.fps else _ByCount(source, timeline.factor)
    length = MOST_FRAMES if source.is_live else min(max(round(placing.length), 1), MOST_FRAMES)
    seeker = Seeker(source.read, RatePlan(settings, timeline), spare=min(workers - 1, LEAD))
    made, asked = Recent(lambda number: seeker.picture(*placing.place(number)), 4 * workers + 4), [-1]
    helpers = ThreadPoolExecutor(workers)
    if source.is_live:  # mpv drops the script at every seek, and aborts if a thread still holds its clip.
        vs.register_on_destroy(partial(helpers.shutdown, cancel_futures=True))

    def fill(n: int, f: vs.VideoFrame) -> vs.VideoFrame:
        if source.is_live and asked[0] < 0:
            _check_mpv_buffer(clip)
        result, shown = f.copy(), placing.place(n)[0]
        # VapourSynth calls Python for one frame at a time, so our own threads work ahead while it asks in order.
        if workers > 1 and abs(n - asked[0]) <= workers:
            for number in range(n + 1, min(n + 1 + workers, length)):
                if placing.place(number)[0] > shown + LEAD:
                    break
                helpers.submit(made, number)
        asked[0] = n
        for index, plane in enumerate(made(n)):
            np.asarray(result[index])[:] = plane
        result.props.update(source.stored(shown).props)
        result.props.pop("_AbsoluteTime", None)
        duration = placing.duration(n).limit_denominator(MOST_FRAMES)
        result.props["_DurationNum"], result.props["_DurationDen"] = duration.as_integer_ratio()
        for mark, beside in (("_SceneChangePrev", n - 1), ("_SceneChangeNext", n + 1)):
            if mark in result.props and 0 <= beside < length and placing.place(beside)[0] == shown:
                result.props[mark] = 0
        return result

    rate = timeline.rate if fps or known_rate else Fraction(0)
    blank = clip.std.BlankClip(length=length, fpsnum=rate.numerator, fpsden=rate.denominator, keep=True)
    return blank.std.ModifyFrame(blank, fill)


class _Source:
    """A clip's frames, whose usual `rate` is given. One that `is_live` can be read only in order, to an unknown end."""

    def __init__(self, clip: vs.VideoNode, rate: Fraction) -> None:
        self.rate, self.count, self.is_live = rate, len(clip), len(clip) > UNKNOWN_LENGTH
        self._clip, self._layout, self._recent = clip, _layout(clip), Recent(self._fetch, KEPT_FRAMES)
        # Of the frames that have been read in order: when each starts and the last ends, and a live one's levels.
        self.times, self._elapsed, self._lock = [Fraction(0)], Fraction(0), Lock()
        self._live_ranges: list[ValueRange | None] = []
        self._with_value_range = with_value_range(self._in_order())

    def stored(self, number: int) -> vs.VideoFrame:
        """Raises EOFError past the end."""
        if self.is_live:
            self.read_through(number)
        return self._recent(number)

    def read(self, number: int) -> tuple[Frame, bool]:
        is_cut = number > 0 and (
            self.stored(number - 1).props.get("_SceneChangeNext") or self.stored(number).props.get("_SceneChangePrev")
        )
        duration = self.duration(number)
        value_range = self._live_ranges[number] if self._live_ranges else self._value_range
        return replace(self._plain(number), duration=duration, value_range=value_range), bool(is_cut)

    def duration(self, number: int) -> Fraction:
        if self.is_live:
            self.read_through(number)
        return self.times[number + 1] - self.times[number] if number + 1 < len(self.times) else self._stated(number)

    def read_through(self, last: int) -> None:
        with self._lock:
            for number in range(len(self.times) - 1, last + 1):
                self._elapsed += self._stated(number)
                if self.is_live and may_need_range(self._layout):
                    self._live_ranges.append(next(self._with_value_range).value_range)
                self.times.append(evened(self._elapsed, self.rate, self.times[-1]))

    def _in_order(self) -> Iterator[Frame]:
        with suppress(EOFError):
            yield from map(self._plain, range(self.count))

    def _fetch(self, number: int) -> vs.VideoFrame:
        if number >= self.count:
            raise EOFError(f"the clip ends before frame {number}")
        try:
            return self._clip.get_frame(number)
        except vs.Error as error:
            if self.is_live:  # It has no other way to tell of its end.
                raise EOFError(error) from None
            raise

    def _stated(self, number: int) -> Fraction:
        props, period = self._recent(number).props, 1 / self.rate
        ticks, per_second = props.get("_DurationNum", 0), props.get("_DurationDen", 0)
        if min(ticks, per_second) <= 0:
            return period
        duration = Fraction(ticks, per_second)
        if self._clip.fps:  # Another rate may have been given in its place.
            return evened(duration * self._clip.fps / self.rate, self.rate, Fraction(0))
        return period if abs(duration - period) < MICROSECOND else duration

    def _plain(self, number: int) -> Frame:
        planes = (np.array(plane, np.float32 if self._layout.is_float else None) for plane in self._recent(number))
        return Frame(tuple(planes), self._layout, Fraction(0), 1 / self.rate)

    @cached_property
    def _value_range(self) -> ValueRange | None:
        """From the same frames as for a file."""
        if not may_need_range(self._layout):
            return None
        numbers = (ceil(self.count * sample / SAMPLED_FRAMES) for sample in range(SAMPLED_FRAMES))
        return measure_range([self._plain(number) for number in numbers if number < self.count])


class _ByCount:
    """Each source frame gets `factor` output frames, which share its duration."""

    def __init__(self, source: _Source, factor: Fraction) -> None:
        self._source, self._factor = source, factor

    @property
    def length(self) -> Fraction:
        return self._source.count * self._factor

    def place(self, number: int) -> tuple[int, Fraction]:
        """The source frame that is on show at an output frame, and the fraction of its duration that has passed."""
        return divmod(number / self._factor, 1)

    def duration(self, number: int) -> Fraction:
        start, end = number / self._factor, (number + 1) / self._factor
        total = duration = Fraction(0)
        for shown in range(floor(start), ceil(end)):
            with suppress(EOFError):
                duration = self._source.duration(shown)
            total += (min(end - shown, Fraction(1)) - max(start - shown, Fraction(0))) * duration
        return total


class _ByTime:
    """Output frames fall evenly at `rate`. A frame's time is the sum of all durations before it."""

    def __init__(self, source: _Source, rate: Fraction) -> None:
        self._source, self._rate = source, rate

    @property
    def length(self) -> Fraction:
        self._source.read_through(self._source.count - 1)
        return self._source.times[-1] * self._rate

    def place(self, number: int) -> tuple[int, Fraction]:
        time, times = number / self._rate, self._source.times
        with suppress(EOFError):
            while times[-1] <= time:
                self._source.read_through(len(times) - 1)
        shown = bisect_right(times, time) - 1
        if shown + 1 == len(times):
            return shown, Fraction(0)  # It is past the end, as reading it will tell.
        return shown, (time - times[shown]) / (times[shown + 1] - times[shown])

    def duration(self, number: int) -> Fraction:
        return 1 / self._rate


def _layout(clip: vs.VideoNode) -> Layout:
    if not clip.width or clip.format.color_family not in FAMILIES:
        raise FramefillError("the clip must keep one size and format")
    is_float = clip.format.sample_type == vs.FLOAT
    if not is_float and clip.format.bits_per_sample > 16:
        raise FramefillError("the clip must have at most 16 bits, or be floating point")
    return Layout(FAMILIES[clip.format.color_family], 32 if is_float else clip.format.bits_per_sample)


def _check_mpv_buffer(clip: vs.VideoNode) -> None:
    """A property that mpv needs back points into its own copy of a frame. It crashes if it has dropped that by then."""
    clip.std.SetVideoCache(mode=0)  # We keep our own.
    if "_MP_IMAGE" not in clip.get_frame(0).props:
        return
    with suppress(vs.Error):  # The film may end sooner.
        clip.get_frame(MPV_FRAMES - 1)
    try:
        clip.get_frame(0)
    except vs.Error:
        raise FramefillError("mpv holds too few frames; add :buffered-frames=12:concurrent-frames=4 to --vf") from None


def _keep_logs_from_the_script() -> None:
    """In a script, VapourSynth takes all of Python's logs, down to Numba's debugging. R73 fails on those of threads."""
    if any(isinstance(handler, vs.PythonVSScriptLoggingBridge) for handler in logging.root.handlers):
        for name, level in (("framefill", logging.INFO), ("numba", logging.WARNING)):
            logger = logging.getLogger(name)
            if logger.propagate:
                logger.propagate = False
                logger.setLevel(level)
                logger.addHandler(logging.StreamHandler())
