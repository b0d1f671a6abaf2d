"""Opening a container safely, and what can be learnt from it without decoding."""

import logging
import re
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from threading import Lock
from typing import Any

import av
import av.logging
from av.container import InputContainer
from av.stream import Disposition, Stream

from framefill.errors import FramefillError
from framefill.media.codecs import IMAGE_KINDS
from framefill.media.ffmpeg import CONFINED, file_url
from framefill.media.reading.callbacks import open_through, raise_interrupt
from framefill.media.reading.recovery import RecoveredFile, Recovery
from framefill.media.reading.timing import as_browsers_play
from framefill.media.tracks import Chapter, Contents, Kind, Track

MICROSECOND = Fraction(1, 10**6)
PLAIN_SUBTITLES = ("subrip", "ass", "webvtt")
ANIMATIONS = {"gif", "apng"}  # each frame is drawn over the last, so they cannot seek
# Old files have tags that are not UTF-8. PyAV 19 takes them unasked.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
REORDER_SECONDS = 2  # no codec stores a frame further than this from its place
MOST_ERRORS_IN_A_ROW = 100
AVI_CHUNK_HEADER = 8

_LOG_LOCK, _earlier_log_levels = Lock(), list[int | None]()
# While one thread listens to FFmpeg's log, Python would print the entries of the others.
logging.getLogger("libav").addHandler(logging.NullHandler())


def open_container(path: Path, recovery: Recovery | None = None, **options: str) -> InputContainer:
    if path.suffix.lower() in (".apng", ".png"):  # PyAV warns of an option that the demuxer lacks.
        options |= {"default_fps": "10"}  # for frames that state no delay, as in browsers
    try:
        if recovery and recovery.pieces:
            file = RecoveredFile(path, recovery)
            seeking = {"seek": file.seek, "tell": file.tell}
            return open_through(file.read, seeking, container_options=CONFINED | options, **LENIENT_TAGS)
        return av.open(file_url(path), "r", container_options=CONFINED | options, **LENIENT_TAGS)
    except av.FFmpegError as error:
        if path.suffix.lower() in IMAGE_KINDS:
            raise FramefillError(f"{path}: not an animation; to fill between images, give their folder") from error
        raise FramefillError(f"{path}: not a video that can be read, or its header or index is missing") from error


def exact(rational: Any) -> Fraction:
    """PyAV 18 gives a Fraction or None, PyAV 19 an AVRational."""
    return Fraction(rational.numerator, rational.denominator) if rational else Fraction(0)


def main_video(container: InputContainer) -> av.VideoStream | None:
    """The track that a player would show: a moving one before others, then a default one, then the largest."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
    videos = [video for video in container.streams.video if video.codec_context and not video.disposition & stills]

    def rank(video: av.VideoStream) -> tuple[bool, bool, int]:
        return (
            video.frames != 1,
            bool(video.disposition & Disposition.default),
            video.codec_context.width * video.codec_context.height,
        )

    return max(videos, key=rank, default=None)


def list_contents(container: InputContainer, video: Stream) -> Contents:
    chapters = tuple(
        Chapter(c["start"] * exact(c["time_base"]), c["end"] * exact(c["time_base"]), c["metadata"])
        for c in container.chapters()
    )
    return Contents(
        demuxer=container.format.name.split(",")[0],
        main=_track(video),
        others=tuple(_track(stream) for stream in container.streams if stream is not video),
        chapters=chapters,
        tags=tags_of(container),
        start=(container.start_time or 0) * MICROSECOND,
    )


def tags_of(container: InputContainer) -> dict[str, str]:
    """Where a MOV file holds a tag in two places, FFmpeg 9 lists it twice."""
    tags = dict(container.metadata)
    for name, value in tags.items() if "mov" in container.format.name else ():
        first, *others = value.split(";")
        if name == "creation_time" or set(others) == {first}:
            tags[name] = first
    return tags


def _track(stream: Any) -> Track:
    context = stream.codec_context
    kind: Kind = "data" if stream.type == "unknown" else stream.type
    codec = context.codec.canonical_name if context else getattr(stream, "name", None) or ""
    channels = context.channels if kind == "audio" and context and context.sample_rate else 0
    if stream.disposition & Disposition.attached_pic:
        kind = "cover"
    elif (kind == "audio" and not channels) or (kind == "video" and not (context and context.width)):
        kind = "data"  # announced, but empty or in a private format
    return Track(
        stream.index,
        kind,
        codec,
        dict(stream.metadata),
        "+".join(str(flag.name) for flag in Disposition if stream.disposition & flag) or "0",
        None if stream.start_time is None else stream.start_time * exact(stream.time_base),
        channels,
        context.sample_rate if channels else 0,
        context.layout.name if channels else "",
        _stated_end(stream),
    )


def _stated_end(stream: Any) -> Fraction | None:
    """Matroska tells it only in a tag."""
    if label := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):
        return 3600 * int(label[1]) + 60 * int(label[2]) + Fraction(label[3])
    if stream.duration:
        return ((stream.start_time or 0) + stream.duration) * exact(stream.time_base)
    return stream.container.duration * MICROSECOND if stream.container.duration else None


def embedded_file(path: Path, track: Track) -> bytes:
    """The bytes of an attachment or of cover art."""
    with open_container(path) as container:
        stream: Any = container.streams[track.index]
        return bytes(stream.data if track.kind == "attachment" else next(container.demux(stream)))


def packets(container: InputContainer, *streams: Stream) -> Iterator[av.Packet | None]:
    """The packets that hold data, and None wherever the file is unreadable."""
    is_animation, clock = container.format.name in ANIMATIONS, 0
    for packet in _past_errors(container, streams):
        raise_interrupt()
        if packet is not None and is_animation:
            tick = exact(packet.time_base)
            packet.pts = packet.dts = clock
            packet.duration = round(as_browsers_play((packet.duration or 0) * tick) / tick)
            clock += packet.duration
        yield packet
    raise_interrupt()


def _past_errors(container: InputContainer, streams: tuple[Stream, ...]) -> Iterator[av.Packet | None]:
    errors = 0
    while errors < MOST_ERRORS_IN_A_ROW:
        try:
            for packet in container.demux(*streams):
                if packet.size:
                    errors = 0
                    yield packet
        except av.FFmpegError:
            errors += 1
            if errors == 1:
                yield None
        except IndexError:  # PyAV's way to end a file in which a new track has turned up, as in a damaged FLV
            return
        else:
            return


@dataclass
class Survey:
    """The video packets of a file, in stored order. A timestamp that a packet lacks is left out."""

    count: int = 0
    pts: "array[int]" = field(default_factory=lambda: array("q"))
    dts: "array[int]" = field(default_factory=lambda: array("q"))
    keys: "array[int]" = field(default_factory=lambda: array("q"))  # how many packets came before each key frame
    last_pts: int | None = None
    last_duration: int = 0
    faults: list[int] = field(default_factory=list)  # how many packets came before each
    doubts: list[int] = field(default_factory=list)  # likewise; these are faults only if frames are missing there
    leaps: list[tuple[int, range]] = field(default_factory=list)  # likewise, with the bytes over which the clock leaps
    cut_off: bool = False
    whole_until: int | None = None  # if it stopped early: later frames may be missing from `pts`
    garbled: set[int] = field(default_factory=set)  # the subtitle tracks, as in `Contents`


def survey(
    container: InputContainer, video: Stream, until: Fraction | None = None, damaged_at: Sequence[int] = ()
) -> Survey:
    """Go through the packets, to the end or until the file's clock has passed `until`.

    `damaged_at` are the places in the file that are known to be damaged.
    """
    found, tick = Survey(), exact(video.time_base)
    margin = REORDER_SECONDS // tick
    ends: dict[int, int] = {}
    texts = {stream.index for stream in container.streams.subtitles if _track(stream).codec in PLAIN_SUBTITLES}
    damaged, indexed, stumbled = deque(damaged_at), _indexed_places(container, video), False
    last_place = 0
    with complaints() as log:
        for packet in packets(container):
            if packet is None:
                stumbled = True
                continue
            index, pts, dts = packet.stream_index, packet.pts, packet.dts
            if pts is not None:
                ends[index] = max(ends.get(index, pts), pts + (packet.duration or 0))
            if index in texts and bytes(packet).decode(errors="replace").encode() != bytes(packet):
                found.garbled.add(index)
            if index == video.index and packet.is_keyframe:
                found.keys.append(found.count)
            if index != video.index or packet.is_discard:
                continue
            level, place = gravest(log, container), packet.pos or 0
            passed_over = _pass(indexed, place)[:-1]  # the last is this packet's own
            if packet.is_corrupt or stumbled or level <= av.logging.ERROR or _pass(damaged, place) or passed_over:
                found.faults.append(found.count)
            elif level == av.logging.WARNING:
                found.doubts.append(found.count)
            if dts is not None and len(found.dts) > 1 and dts - found.dts[-1] > 1.5 * (found.dts[-1] - found.dts[-2]):
                found.leaps.append((found.count, range(last_place, place)))
            stumbled, last_place = False, place or last_place
            found.count += 1
            if dts is not None:
                found.dts.append(dts)
            if pts is not None:
                found.pts.append(pts)
                if found.last_pts is None or pts > found.last_pts:
                    found.last_pts, found.last_duration = pts, packet.duration or 0
                if until is not None and (pts - 2 * margin) * tick > until:
                    found.whole_until = pts - margin
                    return found
        ends_badly = stumbled or gravest(log, container) <= av.logging.ERROR or found.count - 1 in found.faults
    reached = max((end * exact(container.streams[i].time_base) for i, end in ends.items()), default=None)
    slack = Fraction(1, 10) + 2 * found.last_duration * tick
    falls_short = reached is not None and reached + slack < _promised_end(container, video)
    found.cut_off = ends_badly or falls_short or _ends_inside_a_packet(container)
    return found


def _promised_end(container: InputContainer, video: Stream) -> Fraction:
    if container.format.name == "avi":
        return video.frames * exact(video.time_base)
    if "mov" in container.format.name:
        return ((video.start_time or 0) + (video.duration or 0)) * exact(video.time_base)
    if container.format.name in ("matroska,webm", "flv", "mxf") and video.duration is None:  # else it is a guess
        return (container.duration or 0) * MICROSECOND
    return Fraction(0)


def _indexed_places(container: InputContainer, video: Stream) -> deque[int]:
    """Where an AVI's index expects packets. Its demuxer passes over a broken one in silence."""
    entries = video.index_entries if container.format.name == "avi" else ()
    return deque(sorted({entry.pos + AVI_CHUNK_HEADER for entry in entries if entry.size}))


def _pass(places: deque[int], reached: int) -> list[int]:
    """Take out the places up to the one `reached`."""
    passed = []
    while places and places[0] <= reached:
        passed.append(places.popleft())
    return passed


def _ends_inside_a_packet(container: InputContainer) -> bool:
    return container.format.name == "mpegts" and all((container.size or 0) % size for size in (188, 192, 204))


@contextmanager
def complaints() -> Iterator[list[tuple[int, str, str]]]:
    """Demuxers skip over damage and tell only the log. All threads share its level, so the last one puts it back."""
    with _LOG_LOCK:
        _earlier_log_levels.append(av.logging.get_level())
        av.logging.set_level(av.logging.WARNING)
        av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as log:
            yield log
    finally:
        with _LOG_LOCK:
            av.logging.set_level(_earlier_log_levels.pop())


def gravest(log: list[tuple[int, str, str]], container: InputContainer) -> int:
    """Empty the log, and give the level of the demuxer's gravest entry. The graver, the lower."""
    level = min((level for level, name, _ in log if name == container.format.name), default=av.logging.INFO)
    log.clear()
    return level
