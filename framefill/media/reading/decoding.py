"""Decoding a video track from any point, past any damage."""

import math
import os
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from typing import cast

import av
from av.codec.codec import Capabilities
from av.codec.context import Flags
from av.container import InputContainer

from framefill.media.picture import MAX_PIXELS
from framefill.media.reading.demuxing import exact, packets

ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own ignore the alpha


@dataclass(frozen=True)
class PixelAspects:
    """Follows the shape of the pixels through a track. PyAV tells only the decoder's, which runs ahead of its frames.

    Attributes:
        stated: What the file states for the first frame. It holds until the frames themselves state another.
        coded: What that frame itself states.
        recent: The stamp of each recent packet, and the decoder's value once it had been given that.
    """

    stated: Fraction | None
    coded: Fraction | None
    recent: deque[tuple[int | None, Fraction | None]] = field(init=False, default_factory=lambda: deque(maxlen=64))

    @classmethod
    def after_first_frame(cls, video: av.VideoStream, is_broadcast: bool) -> "PixelAspects":
        """What a broadcast seems to state may be a later frame's."""
        coded = _coded_aspect(video)
        return cls(coded if is_broadcast else exact(video.sample_aspect_ratio) or None, coded)

    def of(self, frame: av.VideoFrame, video: av.VideoStream) -> Fraction | None:
        decoder, coded = video.codec_context, _coded_aspect(video)
        # Each further thread holds one packet back.
        lag = max(decoder.thread_count - 1, 0) if decoder.codec.capabilities & Capabilities.frame_threads else 0
        places = [place for place, (pts, _) in enumerate(self.recent) if pts == frame.pts]
        if places and places[-1] + lag < len(self.recent):
            coded = self.recent[places[-1] + lag][1]
        return self.stated if coded == self.coded else coded


def _coded_aspect(video: av.VideoStream) -> Fraction | None:
    return exact(video.codec_context.sample_aspect_ratio) or None


def decode(
    container: InputContainer,
    video: av.VideoStream,
    *,
    alpha: bool = True,
    sought: bool = False,
    threaded: bool = False,
    wanted_pts: int | None = None,
    aspects: PixelAspects | None = None,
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
            if aspects and packet is not None:
                aspects.recent.append((packet.pts, _coded_aspect(video)))
            yield from (frame for frame in frames if key_pts is None or frame.pts is None or frame.pts >= key_pts)


def has_side_alpha(video: av.VideoStream) -> bool:
    """WebM stores alpha as a second picture beside each frame."""
    is_tagged = any(name.lower() == "alpha_mode" and value == "1" for name, value in video.metadata.items())
    return is_tagged and video.codec_context.name in ALPHA_DECODERS
