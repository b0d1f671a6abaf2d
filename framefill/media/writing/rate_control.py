"""Choosing the encoder's quality for a source, by encoding a few of its frames.

The trial reads fixed places and encodes each on one thread, so every run of a job chooses alike.
"""

import math
from contextlib import closing, suppress
from copy import deepcopy
from fractions import Fraction
from itertools import islice, pairwise
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.errors import FramefillError
from framefill.frame import Frame
from framefill.media.codecs import CLEAN_H264, USUAL_CRF, Encoding, Quality
from framefill.media.reading.source import Source

FINEST_CRF, EVEN_CRF = 16, 20  # A finer one shows no gain. The second suits a cost of 1.
MOTION_LEVELS = (3, 9)  # Motion hides loss, so each of these allows a step beyond the usual CRF.
SMALL_CRF, MASTER_CRF = 26, 12
CRFS_PER_DOUBLING = 3
TIGHT_COST = 2  # From here on, H.264 takes well over twice the bytes even at the coarsest CRF.
PLACES = (Fraction(1, 4), Fraction(2, 3))
SHORT_SECONDS = 2  # A clip below this is tried at one place, since two would be much alike.
TRIAL_FRAMES, TRIAL_SIDE = 8, 720
MOST_SKIPPED, MOST_SKIPPED_PIXELS = 48, 16_000_000  # frames, on the way from a key frame to a place
KEY_FRAME_INTERVAL = 48
GRAIN_FRACTION, GRAIN_LEVELS = 0.12, 0.2  # how much fine detail the encoder must lose for it to count as grain

Luma = NDArray[np.uint8]


class Trial(NamedTuple):
    """
    Attributes:
        cost: The bytes of a frame at the usual quality, over those of the source's frames. It is 0 if unknown.
        motion: The 8-bit levels by which a pixel changes from frame to frame, at the calmest place.
    """

    cost: float = 0.0
    motion: float = 0.0
    has_grain: bool = True


def choose_quality(source: Source, encoding: Encoding) -> Quality:
    """The quality for the size that was asked for."""
    if encoding.size == "small":
        return Quality(SMALL_CRF, is_tight=True)
    if encoding.size == "master":
        return Quality(MASTER_CRF, keeps_grain=True)
    trial = try_encoding(source)
    crf = round(EVEN_CRF + CRFS_PER_DOUBLING * math.log2(trial.cost)) if trial.cost else FINEST_CRF
    coarsest = USUAL_CRF + sum(trial.motion > level for level in MOTION_LEVELS)
    keeps_grain = trial.has_grain and encoding.keeps_grain
    return Quality(min(max(crf, FINEST_CRF), coarsest), keeps_grain, is_tight=trial.cost > TIGHT_COST)


def try_encoding(source: Source) -> Trial:
    """A source that cannot be tried, such as a pipe, is given the benefit of the doubt."""
    if "libx264" not in av.codecs_available or source.duration is None:
        return Trial()
    places = PLACES[:1] if source.duration < SHORT_SECONDS else PLACES
    times = [source.start + place * source.duration for place in places]
    samples = [sample for time in times if len(sample := _sample(source, time)) > 1]
    if not samples:
        return Trial()
    bits_per_pixel, detail, lost = np.mean([*map(_encode, samples)], axis=0).tolist()
    own = source.reader.bit_rate / float(source.reader.timing.rate) / (source.width * source.height)
    has_grain = lost > max(GRAIN_FRACTION * detail, GRAIN_LEVELS)
    return Trial(bits_per_pixel / own if own else 0.0, min(map(_motion, samples)), has_grain)


def _sample(source: Source, time: Fraction) -> list[Luma]:
    reader = deepcopy(source.reader)  # Damage is for the job to find, within its range.
    most = min(MOST_SKIPPED, MOST_SKIPPED_PIXELS // (source.width * source.height))
    with suppress(FramefillError), closing(reader.read_near(time)) as frames:
        near = (f for count, f in enumerate(frames) if f.time + f.duration > time or count >= most)
        return [*map(_middle, islice(near, TRIAL_FRAMES))]
    return []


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
    pictures = (picture for packet in (*packets, None) for picture in decoder.decode(packet))
    decoded = [np.asarray(picture.to_ndarray()[: picture.height], np.uint8) for picture in pictures]
    key, *others = (8 * packet.size / sample[0].size for packet in packets)
    detail, kept = (float(np.mean([_detail(luma) for luma in lumas[1:]])) for lumas in (sample, decoded))
    return float(np.mean(others)) + key / KEY_FRAME_INTERVAL, detail, detail - kept


def _motion(sample: list[Luma]) -> float:
    return float(np.mean([cv2.absdiff(*pair).mean() for pair in pairwise(cv2.blur(luma, (3, 3)) for luma in sample)]))


def _detail(luma: Luma) -> float:
    return float(cv2.absdiff(luma, cv2.blur(luma, (3, 3))).mean())
