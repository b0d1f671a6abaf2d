"""Decoding a video track from any point, past any damage."""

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
) -> Generator[av.VideoFrame | None, None, None]:
    """Yield frames in the order they are shown, and None for each packet that cannot be decoded.

    After a seek, decoding starts at a key frame. Frames shown before it lean on pictures that were not read
    (an open GOP), and are left out.
    """
    decoder = video.codec_context
    if alpha and has_side_alpha(video):
        decoder = cast(av.VideoCodecContext, av.CodecContext.create(ALPHA_DECODERS[decoder.name], "r"))
    decoder.options = {"max_pixels": str(2 * MAX_PIXELS)}  # with room for the decoder's padding
    decoder.flags |= Flags.unaligned  # else a margin that the stream crops on the left stays
    if threaded:
        # Decoding is a small part of a job, and each thread holds frames.
        decoder.thread_type, decoder.thread_count = "AUTO", min(-(-(os.cpu_count() or 1) // 4), 8)
    # An MPEG program stream may give its first picture after a seek the time of another.
    key_pts, keys_to_pass = None, int(container.format.name == "mpeg")
    for packet in chain(filter(None, packets(container, video)), [None]):  # None flushes the decoder
        if sought and key_pts is None and packet is not None:
            if not packet.is_keyframe or packet.pts is None:
                continue
            if keys_to_pass:
                keys_to_pass -= 1
                continue
            key_pts = packet.pts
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
