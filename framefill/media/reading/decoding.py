"""Decoding a video track from any point, past any damage."""

import math
import os
from collections.abc import Generator
from itertools import chain
from typing import cast

import av
from av.codec.context import Flags
from av.container import InputContainer

from framefill.media.picture import MAX_PIXELS
from framefill.media.reading.demuxing import packets

ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own ignore the alpha


def decode(
    container: InputContainer,
    video: av.VideoStream,
    *,
    alpha: bool = True,
    sought: bool = False,
    threaded: bool = False,
    wanted_pts: int | None = None,
) -> Generator[av.VideoFrame | None, None, None]:
    """Yield frames in the order they are shown, and None for each packet that cannot be decoded.

    After a seek, decoding starts at a key frame. Frames shown before it lean on pictures that were not read
    (an open GOP), and are left out. So may be any before the one on show at `wanted_pts`.
    """
    decoder = video.codec_context
    if alpha and has_side_alpha(video):
        decoder = cast(av.VideoCodecContext, av.CodecContext.create(ALPHA_DECODERS[decoder.name], "r"))
    decoder.options = {"max_pixels": str(2 * MAX_PIXELS)}  # with room for the decoder's padding
    decoder.flags |= Flags.unaligned  # else a margin that the stream crops on the left stays
    if threaded:
        # Decoding is a small part of a job, and each thread holds frames. But all else waits for a seek.
        cores_per_thread = 4 if wanted_pts is None else 1
        decoder.thread_type, decoder.thread_count = "AUTO", min(-(-(os.cpu_count() or 1) // cores_per_thread), 8)
    # An MPEG program stream may give its first picture after a seek the time of another.
    key_pts, keys_to_pass = None, int(container.format.name == "mpeg")
    latest = -math.inf  # of the frames met so far, up to the wanted one
    for packet in chain(filter(None, packets(container, video)), [None]):  # None flushes the decoder
        if sought and key_pts is None and packet is not None:
            if not packet.is_keyframe or packet.pts is None:
                continue
            if keys_to_pass:
                keys_to_pass -= 1
                continue
            key_pts = packet.pts
        # In other codecs, a picture that is marked as no reference may still be one, for a higher temporal layer.
        if wanted_pts is not None and decoder.name == "h264":
            pts = None if packet is None else packet.pts
            if pts is not None and pts <= wanted_pts:
                latest = max(latest, pts)
            decoder.skip_frame = "NONREF" if pts is not None and pts < latest else "DEFAULT"
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            yield None
        else:
            yield from (frame for frame in frames if key_pts is None or frame.pts is None or frame.pts >= key_pts)


def has_side_alpha(video: av.VideoStream) -> bool:
    """WebM stores alpha as a second picture beside each frame."""
    is_tagged = any(name.lower() == "alpha_mode" and value == "1" for name, value in video.metadata.items())
    return is_tagged and video.codec_context.name in ALPHA_DECODERS
