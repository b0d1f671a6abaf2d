"""Finding out what a video file holds, and how its frames are timed."""

from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from framefill.errors import FramefillError
from framefill.media.av_frames import describe
from framefill.media.ffmpeg import siting_and_margins, track_listing
from framefill.media.picture import check_size
from framefill.media.reading.corruption import damaged_times, hidden_fault, lost_at_start, lost_sync, rare_holes
from framefill.media.reading.decoding import PixelAspects, decode, has_side_alpha
from framefill.media.reading.demuxing import (
    ANIMATIONS,
    Survey,
    complaints,
    exact,
    gravest,
    list_contents,
    main_video,
    open_container,
    survey,
)
from framefill.media.reading.recovery import Recovery, find_recovery
from framefill.media.reading.timing import Timing, evened, fit_timing, without_second_fields
from framefill.media.reading.video import JUMP_SECONDS, VideoReader
from framefill.media.side_data import kinds_in, refuse_without_base_layer

NEVER_INTERLACED = {"vp8", "vp9", "av1", *ANIMATIONS}
BOTTOM_FIELD_FIRST = (3, 5)  # AV_FIELD_BB and AV_FIELD_BT
BARE_STREAMS = {"h264", "hevc", "vvc", "obu", "av1", "m4v", "mpegvideo", "vc1", "mjpeg"}
LOSE_FRAMES_SILENTLY = ("asf", "mpeg")
DEFAULT_RATE = Fraction(25)
GLANCE_SECONDS, LONGEST_SECONDS = Fraction(5), Fraction(24 * 3600)


def open_video(path: Path, rate: Fraction | None, end: Fraction | None) -> VideoReader:
    """Probe `path` as far as `end` seconds. A `rate` replaces the file's own timing."""
    recovery = find_recovery(path)
    with open_container(path, recovery) as container:
        if (video := main_video(container)) is None:
            raise FramefillError(f"{path}: has no video track that can be decoded")
        first, frame_ticks, starts_badly = _first_frame(path, container, video)
        context, contents = video.codec_context, list_contents(container, video)
        index, tick, codec = video.index, exact(video.time_base), context.codec.canonical_name
        claimed = [exact(claim) for claim in (video.guessed_rate, video.average_rate) if claim] or [DEFAULT_RATE]
        refuse_without_base_layer(path, listing := track_listing(path, index))
        siting, margins = siting_and_margins(listing)
        aspects = PixelAspects.after_first_frame(video, contents.has_broadcast_clock)
        picture = describe(first, aspects.stated, siting)
        if has_side_alpha(video):
            picture = picture.with_alpha(True)
        elif codec == "gif":  # its decoder gives an alpha plane whether it is used or not
            picture = picture.with_alpha(_shows_through(path, recovery))
        profile, reorders = context.profile, context.reorder_depth
        bit_rate = min(filter(None, (context.bit_rate, container.bit_rate)), default=0)  # A track's may be a ceiling.
        flagged_order = "bff" if context.field_order in BOTTOM_FIELD_FIRST else "tff"
        if contents.demuxer in BARE_STREAMS:
            rate = rate or exact(context.framerate) or claimed[0]
    if rate and any(track.kind in ("audio", "subtitle") for track in contents.others):
        raise FramefillError(f"{path}: --input-fps would put its other tracks out of step; use --slow or --fps")

    # AVI stores no presentation times: a frame is timed by the packet that releases it from the decoder.
    stamp = "dts" if contents.demuxer == "avi" else "pts"
    origin = getattr(first, stamp)
    until = None if end is None or rate else (origin or 0) * tick + end
    found = _survey(path, recovery, index, contents.demuxer, until)
    has_pts = stamp == "pts" and len(found.pts) == found.count
    stamps = np.array(found.pts if has_pts else found.dts, np.int64)
    counted = bool(rate) or origin is None or not len(stamps)
    jumps = contents.has_broadcast_clock and _close_jumps(stamps, found, tick)
    lost = 0
    if origin is not None and not jumps and (has_pts or stamp == "dts"):
        lost = lost_at_start(stamps, origin, 1 / claimed[0] / tick, None if has_pts else reorders)
    late_by = lost / claimed[0]
    if stamp == "dts":
        stamps = stamps[lost:]
    elif contents.demuxer == "matroska" and 0 in found.faults:  # its first cluster is gone, and with it the stamps
        late_by = max((origin or 0) * tick, late_by)
    shown = np.unique(stamps[stamps >= origin] if has_pts and not counted else stamps)
    if found.whole_until is not None and has_pts and not jumps:
        shown = shown[: np.searchsorted(shown, found.whole_until) + 1]
    if counted or not len(shown):
        timing = Timing.regular(rate or claimed[0], found.count)
    else:
        shown = (without_second_fields(shown, frame_ticks) if frame_ticks else shown) - shown[0]
        timing = fit_timing(shown, tick, claimed, found.last_duration * tick)
    is_orderly = len(np.unique(stamps)) == found.count and (has_pts or not reorders)
    video_start = (int(stamps[0]) if stamp == "dts" and len(stamps) else origin or 0) * tick
    reader = VideoReader(
        path=path,
        picture=margins.shown(picture),
        timing=timing,
        codec=codec,
        profile=profile,
        bit_rate=bit_rate,
        seekable=is_orderly and not (counted or jumps or found.faults or codec in ANIMATIONS),
        field_order=flagged_order if first.interlaced_frame else None if codec in NEVER_INTERLACED else "unsure",
        contents=replace(contents, video_start=video_start, clock_jumps=jumps, garbled=tuple(found.garbled)),
        broken_off_at=timing.duration if found.cut_off or recovery.cut_off else None,
        late_by=late_by,
        side_data=kinds_in(first),
        recovery=recovery,
        is_faulty=bool(found.faults),
        index=index,
        stored=picture,
        aspects=aspects,
        key_times=np.array(found.keys) / max(found.count, 1) * float(timing.duration or 0),
        key_packets=found.keys,
        key_pictures={0: picture},
        margins=margins,
        tick=tick,
        origin=origin or 0,
        stamp=None if counted else stamp,
        stamps=shown,
        lists_frames=has_pts and not (counted or jumps or frame_ticks),
    )
    if first.is_corrupt or (not lost and (any(found.keys[:1]) or (starts_badly and not has_pts))):
        reader.damaged.add(Fraction(0))
    for time in damaged_times(found, reader.frame_times, 1 / timing.rate, lost):
        reader.note_damage(time)
    if contents.demuxer in LOSE_FRAMES_SILENTLY and not timing.constant:
        for time in rare_holes(reader.frame_times(), 1 / timing.rate):
            reader.note_damage(time)
    return reader


def glance_at_video(path: Path, end: Fraction | None) -> VideoReader:
    """Probe only the first seconds and take the length from the header, if each frame's stamp tells its time."""
    reader = open_video(path, None, GLANCE_SECONDS)
    timing = reader.timing
    times = (stamp * reader.tick for stamp in reader.stamps.tolist())
    is_pulled_down = timing.constant and any(evened(time, timing.rate) * timing.rate % 1 for time in times)
    if reader.contents.has_broadcast_clock or is_pulled_down:
        return open_video(path, None, end)
    if (timing.duration or 0) <= GLANCE_SECONDS:
        return reader
    with open_container(path, reader.recovery) as container:
        stated = Fraction(container.duration or 0, av.time_base)
    # The header may count from before the first picture, and to the end of the audio.
    length = max(stated, timing.duration or stated) if stated else LONGEST_SECONDS
    reader.timing = replace(timing, duration=length, frame_count=round(length * timing.rate), is_estimate=True)
    reader.lists_frames = False
    return reader


def _survey(path: Path, recovery: Recovery, index: int, demuxer: str, until: Fraction | None) -> Survey:
    # Damage that FFmpeg meets while it probes is not met again. Matroska's header says enough without probing.
    with complaints() as log:
        container = open_container(path, recovery, **{"probesize": "32"} if demuxer == "matroska" else {})
    with container:
        found = survey(container, container.streams[index], until, recovery.faults)
        found.faults += recovery.stand_ins
        if demuxer == "flv" and gravest(log, container) <= av.logging.ERROR and (found.leaps or not found.cut_off):
            found.faults.append(hidden_fault(found))
    if demuxer == "mpegts":
        found.faults += lost_sync(path, found)
    return found


def _first_frame(path: Path, container: InputContainer, video: av.VideoStream) -> tuple[av.VideoFrame, int, bool]:
    """The first frame; if it is interlaced, the ticks until the second; and whether errors came before it."""
    check_size(path, video.codec_context.width, video.codec_context.height)
    with closing(decode(container, video, alpha=False)) as decoded:
        frames, opening = filter(None, decoded), next(decoded, None)
        if (first := opening or next(frames, None)) is None:
            raise FramefillError(f"{path}: no frame of its video can be decoded")
        check_size(path, first.width, first.height)
        second = next(frames, None) if first.interlaced_frame else None
    if second is None or second.pts is None or first.pts is None:
        return first, 0, opening is None
    return first, max(second.pts - first.pts, 0), opening is None


def _shows_through(gif: Path, recovery: Recovery) -> bool:
    with open_container(gif, recovery) as container, closing(decode(container, container.streams.video[0])) as frames:
        return any(frame.to_ndarray(format="bgra")[..., 3].min() < 255 for frame in frames if frame)


def _close_jumps(stamps: NDArray[np.int64], found: Survey, tick: Fraction) -> bool:
    """Shift `stamps` so that the clock runs on where it jumped, and tell whether it did."""
    steps = np.diff(np.array(found.dts, np.int64))
    jumped = (steps < 0) | (steps > JUMP_SECONDS // tick)
    if len(steps) == len(stamps) - 1 and jumped.any():
        stamps[1:] += np.cumsum(np.where(jumped, np.sort(steps)[len(steps) // 2] - steps, 0))
    return bool(jumped.any())
