"""Choosing the encoder's quality for a source, by encoding a few of its frames.

The trial reads fixed places and runs on one thread, so every run of a job chooses alike.
"""

import math
from contextlib import closing, suppress
from copy import deepcopy
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.errors import FramefillError
from framefill.frame import Frame
from framefill.media.codecs import CLEAN_H264, USUAL_CRF, Encoding, Quality
from framefill.media.reading.demuxing import open_container
from framefill.media.reading.source import Source
from framefill.media.reading.video import VideoReader

FINEST_CRF, COARSEST_CRF = 17, 20  # A finer one shows no gain, and a coarser one begins to show a loss.
SMALL_CRF, MASTER_CRF = 26, 12
PLACES = (Fraction(1, 4), Fraction(2, 3))
TRIAL_FRAMES, TRIAL_SIDE = 8, 720
KEY_FRAME_INTERVAL = 48
GRAIN_FRACTION, GRAIN_LEVELS = 0.12, 0.2  # how much fine detail the encoder must lose for it to count as grain

Luma = NDArray[np.uint8]


class Trial(NamedTuple):
    """`cost` is the bytes of a frame at the usual quality, over those of the source's frames. It is 0 if unknown."""

    cost: float = 0.0
    has_grain: bool = True


def choose_quality(source: Source, encoding: Encoding) -> Quality:
    """The quality for the size that was asked for."""
    if encoding.size == "small":
        return Quality(SMALL_CRF, is_tight=True)
    if encoding.size == "master":
        return Quality(MASTER_CRF, keeps_grain=True)
    trial = try_encoding(source)
    # New frames are cheaper than the source's own where those are dear, so the size grows more slowly than the cost.
    crf = COARSEST_CRF + 2 * math.log2(trial.cost) if trial.cost else FINEST_CRF
    return Quality(
        min(max(round(crf), FINEST_CRF), COARSEST_CRF), trial.has_grain and encoding.keeps_grain, crf > COARSEST_CRF
    )


def try_encoding(source: Source) -> Trial:
    """A source that cannot be tried, such as a pipe, is given the benefit of the doubt."""
    if "libx264" not in av.codecs_available or not (samples := _samples(source)):
        return Trial()
    bits_per_pixel, detail, lost = np.mean([_encode(sample) for sample in samples], axis=0)
    own = _bit_rate(source) / float(source.reader.timing.rate) / (source.width * source.height)
    return Trial(bits_per_pixel / own if own else 0.0, bool(lost > max(GRAIN_FRACTION * detail, GRAIN_LEVELS)))


def _samples(source: Source) -> list[list[Luma]]:
    if source.duration is None:
        return []
    reader, samples = deepcopy(source.reader), {}  # Damage is for the job to find, within its range.
    for place in PLACES:
        with suppress(FramefillError), closing(reader.read_near(source.start + place * source.duration)) as frames:
            if (first := next(frames, None)) and first.time not in samples:
                samples[first.time] = [*map(_middle, (first, *islice(frames, TRIAL_FRAMES - 1)))]
    return [sample for sample in samples.values() if len(sample) > 1]


def _middle(frame: Frame) -> Luma:
    plane = frame.planes[0]
    top, left = (max(side - TRIAL_SIDE, 0) // 2 for side in plane.shape)
    middle = plane[top : top + TRIAL_SIDE, left : left + TRIAL_SIDE]
    middle = np.pad(middle, [(0, side % 2) for side in middle.shape], "edge")  # It is decoded as 4:2:0.
    return np.asarray(cv2.convertScaleAbs(middle, alpha=255 / frame.layout.peak), np.uint8)


def _encode(sample: list[Luma]) -> tuple[float, float, float]:
    """The bits that a pixel takes, the fine detail of the frames, and how much of that is lost."""
    encoder, decoder = av.VideoCodecContext.create("libx264", "w"), av.VideoCodecContext.create("h264", "r")
    assert isinstance(encoder, av.VideoCodecContext) and isinstance(decoder, av.VideoCodecContext)
    (encoder.height, encoder.width), encoder.pix_fmt = sample[0].shape, "gray"
    encoder.time_base, encoder.framerate = Fraction(1, 30), Fraction(30)
    encoder.thread_count = decoder.thread_count = 1
    encoder.options = {"preset": "veryfast", "crf": str(USUAL_CRF), **CLEAN_H264}
    frames = [av.VideoFrame.from_ndarray(luma, "gray") for luma in sample]
    packets = [packet for frame in (*frames, None) for packet in encoder.encode(frame)]
    decoded = [frame.to_ndarray()[: frame.height] for packet in (*packets, None) for frame in decoder.decode(packet)]
    key, *others = (8 * packet.size / sample[0].size for packet in packets)
    detail, kept = (float(np.mean([_detail(luma) for luma in lumas[1:]])) for lumas in (sample, decoded))
    return float(np.mean(others)) + key / KEY_FRAME_INTERVAL, detail, detail - kept


def _detail(luma: Luma) -> float:
    return float(cv2.absdiff(luma, cv2.blur(luma, (3, 3))).mean())


def _bit_rate(source: Source) -> int:
    """Of the video track, or else of the whole file. A track's header may state only a ceiling."""
    if not isinstance(reader := source.reader, VideoReader):
        return 0
    with open_container(reader.path, reader.recovery) as container:
        return min(filter(None, (container.streams[reader.index].bit_rate, container.bit_rate)), default=0)
