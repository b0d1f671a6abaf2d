"""Turning interlaced and telecined video into whole pictures, with FFmpeg's filters."""

import itertools
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction

import av
import av.filter

from framefill.frame import Frame
from framefill.media.av_frames import planes_of, to_av_frame
from framefill.media.picture import Picture
from framefill.media.reader import Frames, Reader

CYCLE = 5  # telecine spreads four film frames over five video frames
GLANCE_FRAMES, SAMPLE_FRAMES = 6, 20
SAMPLE_PLACES = (Fraction(1, 2), Fraction(1, 4), Fraction(3, 4), Fraction(1, 10), Fraction(9, 10))
# By how much one field order must fit better than the other. An unflagged file needs stronger evidence.
FLAGGED_THRESHOLD, UNFLAGGED_THRESHOLD = 1.04, 1.2


@dataclass(frozen=True)
class Interlacing:
    """Each field is a moment of its own, and becomes a whole picture."""

    order: str
    rate_ratio = Fraction(2)

    def read(self, reader: Reader, from_time: Fraction) -> Frames:
        # A field is completed from the frames on either side. Without a constant rate, only the start is surely early.
        start = max(from_time - 1 / reader.timing.rate, Fraction(0)) if reader.timing.constant else Fraction(0)
        if from_time > 0 and reader.seekable and not reader.timing.constant:
            start = max(_time_on_show(reader, from_time) - Fraction(1, 10**9), Fraction(0))
        pending: deque[Frame] = deque()
        with closing(reader.read(start)) as frames:
            split = f"bwdif=mode=send_field:parity={self.order}"
            for count, field in enumerate(_filtered(_noting(frames, pending), reader.picture, [split])):
                woven = pending.popleft() if count % 2 else pending[0]
                half = woven.duration / 2
                yield Frame(planes_of(field, reader.picture), woven.layout, woven.time + count % 2 * half, half)


@dataclass(frozen=True)
class Telecine:
    """Film whose frames were spread over fields. Fields are paired again and, at a ratio of 4/5, repeats dropped."""

    order: str
    rate_ratio: Fraction

    def read(self, reader: Reader, from_time: Fraction) -> Frames:
        # Start a whole cycle early, so that the filters see the same cycles and neighbours from any starting point.
        cycle_seconds, period = CYCLE / reader.timing.rate, 1 / (reader.timing.rate * self.rate_ratio)
        start = max(from_time // cycle_seconds - 1, 0) * cycle_seconds
        filters = [f"fieldmatch=order={self.order}:combmatch=full", f"bwdif=send_frame:{self.order}:deint=interlaced"]
        if self.rate_ratio < 1:
            filters.append(f"decimate=cycle={CYCLE}")
        with closing(reader.read(start)) as frames:
            aligned = (frame for frame in frames if frame.time >= start)
            for count, film in enumerate(_filtered(aligned, reader.picture, filters)):
                yield Frame(planes_of(film, reader.picture), reader.picture.layout, start + count * period, period)


def judge_fields(reader: Reader) -> Interlacing | Telecine | None:
    """Look at samples of the video to tell what its fields hold. None means whole pictures."""
    flagged = reader.field_order if reader.field_order in ("tff", "bff") else None
    if reader.timing.duration is None:  # a pipe cannot be sampled
        return Interlacing(flagged) if flagged else None
    if not flagged and not _is_combed(_verdicts(reader, _places(reader)[:1], GLANCE_FRAMES, UNFLAGGED_THRESHOLD)):
        return None
    threshold = FLAGGED_THRESHOLD if flagged else UNFLAGGED_THRESHOLD
    votes = _verdicts(reader, _places(reader), SAMPLE_FRAMES, threshold)
    if not _is_combed(votes):
        return Interlacing(flagged) if flagged and not votes["progressive"] else None
    order = "tff" if votes["tff"] >= votes["bff"] else "bff"
    if reader.timing.constant and reader.picture.layout.family == "yuv" and not reader.picture.layout.alpha:
        matched = _verdicts(reader, _places(reader), SAMPLE_FRAMES, threshold, f"fieldmatch=order={order}")
        if matched[order] <= votes[order] / 4:
            repeats_fields = votes["repeated"] >= votes["frames"] / 5 and round(reader.timing.rate) == 30
            return Telecine(order, Fraction(CYCLE - 1, CYCLE) if repeats_fields else Fraction(1))
    return Interlacing(order)


def _is_combed(votes: Counter[str]) -> bool:
    """Real fields agree on their order; noise and fine patterns do not."""
    fewer, more = sorted((votes["tff"], votes["bff"]))
    return more > 3 * fewer and more >= (more + votes["progressive"]) / 4 and more >= votes["frames"] / 8


def _places(reader: Reader) -> list[Fraction]:
    spare = (reader.timing.duration or 0) - SAMPLE_FRAMES / reader.timing.rate
    count = max(1, (reader.timing.frame_count or 0) // (3 * SAMPLE_FRAMES))
    if not reader.seekable:
        spare = min(spare, Fraction(20))
    return [max(spare, Fraction(0)) * share for share in SAMPLE_PLACES[:count]]


def _verdicts(reader: Reader, places: list[Fraction], length: int, threshold: float, *before: str) -> Counter[str]:
    """Count what FFmpeg's idet filter makes of `length` frames from each place."""
    votes: Counter[str] = Counter()
    for place in places:
        with closing(reader.read(place)) as frames:
            filters = [*before, f"idet=intl_thres={threshold}"]
            tags = [frame.metadata for frame in _filtered(itertools.islice(frames, length), reader.picture, filters)]
        for tag in tags[1:-1]:  # the outer two lack a neighbour
            votes.update(["frames", tag["lavfi.idet.single.current_frame"]])
            votes["repeated"] += tag["lavfi.idet.repeated.current_frame"] != "neither"
    return votes


def _time_on_show(reader: Reader, time: Fraction) -> Fraction:
    with closing(reader.read(time)) as frames:
        return next((frame.time for frame in frames), time)


def _noting(frames: Iterable[Frame], seen: deque[Frame]) -> Iterator[Frame]:
    for frame in frames:
        seen.append(frame)
        yield frame


def _filtered(frames: Iterable[Frame], picture: Picture, filters: list[str]) -> Iterator[av.VideoFrame]:
    graph = av.filter.Graph()
    graph.threads = 1
    size = f"{picture.width}x{picture.height}"
    source = graph.add("buffer", f"video_size={size}:pix_fmt={picture.pixel_format}:time_base=1/30:frame_rate=30")
    chain = [graph.add(*text.split("=", 1)) for text in filters]
    graph.link_nodes(source, *chain, graph.add("buffersink")).configure()
    for count, frame in enumerate(itertools.chain(frames, [None])):
        av_frame = None if frame is None else to_av_frame(frame.planes, picture)
        if av_frame is not None:
            av_frame.pts = count
        graph.vpush(av_frame)
        while True:
            try:
                yield graph.vpull()
            except (av.BlockingIOError, av.EOFError):
                break
