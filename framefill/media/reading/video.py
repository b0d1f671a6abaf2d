"""Reading a video file through PyAV, with an exact time for every frame."""

import itertools
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from framefill.frame import Frame, Planes
from framefill.media.av_frames import describe
from framefill.media.picture import Margins, Picture, check_size
from framefill.media.reading.decoding import PixelAspects, decode
from framefill.media.reading.demuxing import ANIMATIONS, open_container, packets
from framefill.media.reading.fitting import Fitter
from framefill.media.reading.reader import Frames, Reader
from framefill.media.reading.timing import evened
from framefill.media.side_data import kinds_in

JUMP_SECONDS = 10  # FFmpeg closes a longer gap in a broadcast clock when it copies the audio

PLACES = (0.5, 0.25, 0.75, 0.1, 0.9)  # in a range: where its usual picture is looked for


class Timed(NamedTuple):
    time: Fraction
    frame: av.VideoFrame
    pixel_aspect: Fraction | None


@dataclass(kw_only=True)
class VideoReader(Reader):
    index: int
    stored: Picture  # `picture` with its `margins`
    margins: Margins
    aspects: PixelAspects
    # For each key frame: roughly when it is shown, how many packets come before it, and its picture if that is known.
    key_times: NDArray[np.float64]
    key_packets: Sequence[int]
    key_pictures: dict[int, Picture]
    tick: Fraction
    # The timestamp of the first frame, and which of a frame's timestamps to trust. With neither, frames are counted.
    origin: int
    stamp: str | None
    stamps: NDArray[np.int64]  # of all frames, from 0
    lists_frames: bool  # whether each of the `stamps` is sure to be a frame's
    is_faulty: bool  # whether packets are known to be missing or broken
    seeks_fast: bool = False  # at the price that damage may be concealed otherwise than in an unbroken read

    def suited_to(self, start: Fraction, end: Fraction | None) -> "VideoReader":
        if len(self.key_times) < 2 or self.codec in ANIMATIONS:
            return self
        length = min(filter(None, (end, self.timing.duration)), default=start) - start
        votes = Counter[Picture]()
        for place in PLACES:
            key = max(int(np.searchsorted(self.key_times, float(start + place * length), "left")) - 1, 0)
            if picture := self.key_pictures.get(key) or self._key_picture(key):
                votes[self.key_pictures.setdefault(key, picture)] += 1
            if max(votes.values(), default=0) > len(PLACES) / 2:
                break
        usual = max(votes, key=votes.__getitem__, default=self.stored)
        return replace(self, stored=usual, picture=self.margins.shown(usual))

    def _key_picture(self, key: int) -> Picture | None:
        if self.seekable:
            time = Fraction(float(self.key_times[key])) + 1 / self.timing.rate / 2
            with closing(self.decoded_from(time)) as frames:
                _, frame, aspect = next(frames, (None, None, None))
        else:
            with open_container(self.path, self.recovery) as container:
                video, aspects = self._video_in(container), replace(self.aspects)
                deque(itertools.islice(filter(None, packets(container, video)), self.key_packets[key]), 0)
                with closing(decode(container, video, alpha=False, aspects=aspects)) as decoded:
                    frame = next(decoded, None)
                    aspect = aspects.of(frame, video) if frame else None
        if frame is None or frame.is_corrupt:
            return None
        check_size(self.path, frame.width, frame.height)
        first = self.key_pictures[0]
        found = describe(frame, aspect, first.colour.chroma_location)
        found = replace(found, rotation=first.rotation, mirrored=first.mirrored)
        if found.colour.transfer == first.colour.transfer:  # Some encoders state the HDR10 data only once.
            mastering, light = first.colour.mastering_display, first.colour.content_light
            found = replace(found, colour=replace(found.colour, mastering_display=mastering, content_light=light))
        return found.with_alpha(True) if first.layout.alpha and found.layout.family != "grey" else found

    def _video_in(self, container: InputContainer) -> av.VideoStream:
        return next(stream for stream in container.streams.video if stream.index == self.index)

    def frame_times(self) -> list[Fraction]:
        return super().frame_times() if self.timing.constant else [stamp * self.tick for stamp in self.stamps.tolist()]

    def read(self, from_time: Fraction) -> Frames:
        with closing(self._read(from_time, skipping=self.seeks_fast)) as frames:
            yield from (frame for frame in frames if frame.time + frame.duration > from_time)

    def read_near(self, from_time: Fraction) -> Frames:
        return self._read(from_time, skipping=False)

    def _read(self, from_time: Fraction, skipping: bool) -> Frames:
        timing, period, fitter = self.timing, 1 / self.timing.rate, Fitter(self.stored, self.remark)
        with closing(self.decoded_from(from_time, skipping)) as frames:
            for (time, frame, aspect), (end, *_) in itertools.pairwise(itertools.chain(frames, [(None, None, None)])):
                assert time is not None and frame is not None
                if skipping and end is not None and end <= from_time:
                    continue
                if end is None and timing.is_estimate:
                    end = evened(time + (frame.duration * self.tick or period), timing.rate, time)
                elif end is None:
                    remaining = (timing.duration or 0) - time
                    if self.stamp and timing.constant and remaining > period:
                        self.broken_off_at = time + period
                    elif not timing.constant and (stored := self._next_stored(time)):
                        self.broken_off_at = stored
                    end = time + (period if timing.constant or remaining <= 0 else remaining)
                elif not timing.constant and (stored := self._next_stored(time)) and stored < end - period / 2:
                    self.damaged.add(stored)
                self.side_data |= kinds_in(frame)
                yield from self._shown(fitter.planes(frame, aspect), time, end)

    def _next_stored(self, time: Fraction) -> Fraction | None:
        """When the file's next frame is due. Packets that follow sooner than a frame could may hold no picture."""
        number = np.searchsorted(self.stamps, (time + 1 / self.timing.rate / 2) // self.tick, "right")
        return int(self.stamps[number]) * self.tick if self.lists_frames and number < len(self.stamps) else None

    def _shown(self, planes: Planes, time: Fraction, end: Fraction) -> Iterator[Frame]:
        picture, period = self.stored, 1 / self.timing.rate
        if picture != self.picture:
            planes = self.margins.crop(planes, self.picture)
        if not self.timing.is_even or end - time == period:
            yield Frame(planes, picture.layout, time, end - time)
            return
        self.damaged |= {time + period, end - period}
        for repeat in range((end - time) // period):
            yield Frame(planes, picture.layout, time + repeat * period, period)

    def decoded_from(self, time: Fraction, skipping: bool = False) -> Generator[Timed, None, None]:
        """PyAV's own frames. A seek may land late, so aim earlier and earlier until the first frame is in time.

        If `skipping`, some may be missing before the one on show at `time`.
        """
        aim, lead = time, 1
        while self.seekable and aim > 0:
            with closing(self._timed(aim, time, skipping)) as frames:
                first = next(frames, None)
                if first and first[0] <= time:
                    yield first
                    yield from frames
                    return
            aim, lead = time - lead, lead * 4
        yield from self._timed(None, time)

    def _timed(
        self, aim: Fraction | None, wanted_from: Fraction, skipping: bool = False
    ) -> Generator[Timed, None, None]:
        period, shift = 1 / self.timing.rate, Fraction(0)
        previous: Fraction | None = None
        with open_container(self.path, self.recovery) as container:
            video = self._video_in(container)
            if aim is not None:
                try:
                    container.seek(self.origin + aim // self.tick, stream=video)
                except av.FFmpegError:
                    return
            # Threads lose the frames that are in flight when the last packet is broken.
            threaded = self.broken_off_at is None
            # A frame's time may be up to half a period from its stamp.
            wanted = self.origin + (wanted_from - period) // self.tick if skipping and self.stamp == "pts" else None
            aspects, sought = replace(self.aspects), aim is not None  # with no packets of another read
            for frame in decode(container, video, sought=sought, threaded=threaded, wanted_pts=wanted, aspects=aspects):
                expected = Fraction(0) if previous is None else previous + period
                if frame is None or frame.is_corrupt:
                    if previous is None and aim is not None:
                        return  # An unbroken read conceals it with what came before.
                    if previous is not None and expected >= wanted_from:
                        self.note_damage(expected)
                if frame is None:
                    continue
                stated = self._stated_time(frame)
                if stated is None and previous is None and aim is not None:
                    return
                time = expected if stated is None else stated + shift
                if previous is not None and self.contents.clock_jumps and not 0 < time - previous < JUMP_SECONDS:
                    shift, time = shift + expected - time, expected
                elif previous is not None and time <= previous:
                    if self.is_faulty and self.stamp == "pts":
                        continue  # Damage has upset the order. Making room for it would delay all that follow.
                    time = expected if self.timing.is_even else previous + period / 8
                if time >= 0:
                    previous = time
                    yield Timed(time, frame, aspects.of(frame, video))

    def _stated_time(self, frame: av.VideoFrame) -> Fraction | None:
        stamp = getattr(frame, self.stamp) if self.stamp else None
        if stamp is None:
            return None
        time, rate = (stamp - self.origin) * self.tick, self.timing.rate
        if self.timing.is_even:
            return round(time * rate) / rate
        return evened(time, rate) if self.timing.constant else time

    def note_damage(self, time: Fraction) -> None:
        is_the_cut = self.broken_off_at is not None and time > self.broken_off_at - 8 / self.timing.rate
        if not is_the_cut:
            self.damaged.add(time)
