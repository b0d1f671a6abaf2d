"""Telling from the pictures whether a video is progressive, interlaced or telecined.

The evidence is that of FFmpeg's idet filter: how much a frame's top field combs against the bottom field of the same
frame, of the one before and of the one after. idet compares plain ratios of the three, so fine detail that stands
still hides the fields from it, and sharp graphics fake them. Here only the differences between the three count.

    progressive     own frame fits; both neighbours comb alike
    interlaced      own frame and one neighbour, each a field apart in time, fit alike; the other combs
    telecined       the best fit changes from frame to frame, and two frames in five repeat a field

Blocky graphics can be lopsided too, so a file that calls itself progressive must also show teeth where it moves.
"""

import itertools
from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame
from framefill.media.reading.deinterlace import Interlacing, Telecine
from framefill.media.reading.reader import Reader

GLANCE_FRAMES, SAMPLE_FRAMES = 6, 17
PLACES = (Fraction(1, 2), Fraction(1, 4), Fraction(3, 4), Fraction(1, 10), Fraction(9, 10))
FURTHEST_UNSOUGHT = Fraction(10)  # seconds into a file that must be decoded from its start
SAMPLED_COLUMNS = 180
LEAST_MOTION = 0.005  # of the combing that a frame has anyway
FEWEST_MOVING = 6  # frames, to overrule a file that calls itself progressive
LOPSIDED = 0.6  # ideally 0 for progressive video and 1 for interlaced
CHANGING_FIT = 0.12  # ideally 0, but about 0.3 for telecine
TOOTH_LEVELS, FEWEST_TEETH = 6, 0.0005  # how far a row stands out, and in what fraction of a picture
REPEATING = 0.2  # ideally 0, but 0.4 for telecine

Luma = NDArray[np.float32]
# A row for each frame that moves: its combing against (own, previous, next), scaled to 0..1, and 1 if a field repeats.
Evidence = list[tuple[float, float, float, float]]


def judge_fields(reader: Reader) -> Interlacing | Telecine | None:
    """Look at samples of the video. None means that its frames are whole pictures."""
    by_flag = Interlacing(reader.field_order) if reader.field_order in ("tff", "bff") else None
    if reader.timing.duration is None:  # a pipe cannot be sampled
        return by_flag
    if not by_flag and not _deserves_a_look(reader):
        return None
    moving, woven = 0, []
    for place in _places(reader):
        with closing(reader.read(place)) as frames:
            lumas = thinned(itertools.islice(frames, SAMPLE_FRAMES))
        if len(sample := evidence_of(lumas)) >= (1 if by_flag else FEWEST_MOVING):
            moving += 1
            if (is_lopsided(sample) or is_pulled_down(sample)) and (by_flag or _shows_teeth(lumas)):
                woven.append(sample)
    if not moving:
        return by_flag
    if len(woven) < moving / 3:  # titles and inserts in an interlaced programme are often progressive
        return None
    evidence = [row for sample in woven for row in sample]
    _, previous, following, _ = np.mean(evidence, axis=0)
    order = "tff" if previous < following else "bff"
    is_ntsc = reader.timing.constant and round(reader.timing.rate) == 30 and reader.picture.layout.family == "yuv"
    return Telecine(order) if is_ntsc and is_pulled_down(evidence) else Interlacing(order)


def _deserves_a_look(reader: Reader) -> bool:
    """A few frames from a key frame on clear nearly every progressive file."""
    for place in _places(reader):
        with closing(reader.read_near(place)) as frames:
            if evidence := evidence_of(thinned(itertools.islice(frames, GLANCE_FRAMES))):
                return is_lopsided(evidence, LOPSIDED * 2 / 3) or any(repeats for *_, repeats in evidence)
    return False


def is_lopsided(evidence: Evidence, threshold: float = LOPSIDED) -> bool:
    own, previous, following, _ = np.mean(evidence, axis=0)
    return bool(abs(following - previous) > threshold * max(max(previous, following) - own, 0.5))


def is_pulled_down(evidence: Evidence) -> bool:
    *fits, repeats = np.mean(evidence, axis=0)
    return bool(min(fits) > CHANGING_FIT and repeats > REPEATING)


def _places(reader: Reader) -> list[Fraction]:
    spare = max((reader.timing.duration or 0) - SAMPLE_FRAMES / reader.timing.rate, Fraction(0))
    count = max(1, (reader.timing.frame_count or 0) // (3 * SAMPLE_FRAMES))
    return [(spare if reader.seekable else min(spare, FURTHEST_UNSOUGHT)) * fraction for fraction in PLACES[:count]]


def thinned(frames: Iterable[Frame]) -> list[Luma]:
    """Every row of a few columns, in 8-bit levels."""
    lumas = ((frame.planes[0], np.float32(255 / frame.layout.peak)) for frame in frames)
    return [luma[: len(luma) // 2 * 2, :: max(1, luma.shape[1] // SAMPLED_COLUMNS)] * gain for luma, gain in lumas]


def _shows_teeth(lumas: list[Luma]) -> bool:
    """Noise and fine detail zigzag within a field as well, and a comb does not."""
    for earlier, luma in itertools.pairwise(lumas):
        moved = abs(luma - earlier) > TOOTH_LEVELS
        if _teeth(luma, moved) > _teeth(luma[::2], moved[::2]) / 2 + FEWEST_TEETH:
            return True
    return False


def _teeth(rows: Luma, moved: NDArray[np.bool_]) -> float:
    peaks = np.minimum(rows[1:-1] - rows[:-2], rows[1:-1] - rows[2:]) > TOOTH_LEVELS
    return float((peaks[:-2] & peaks[2:] & (moved[1:-3] | moved[2:-2])).mean())


def evidence_of(lumas: list[Luma]) -> Evidence:
    tops, bottoms = ([luma[row::2] for luma in lumas] for row in (0, 1))
    evidence = []
    for now in range(1, len(lumas) - 1):
        own = _combing(tops[now], bottoms[now])
        previous, following = (_combing(tops[now], bottoms[now + step]) for step in (-1, 1))
        least, most = min(own, previous, following), max(own, previous, following)
        if most > least * (1 + LEAST_MOTION):
            changes = sorted(float(np.square(field[now] - field[now - 1]).mean()) for field in (tops, bottoms))
            scaled = [(value - least) / (most - least) for value in (own, previous, following)]
            evidence.append((scaled[0], scaled[1], scaled[2], float(changes[1] > 3 * changes[0])))
    return evidence


def _combing(top: Luma, bottom: Luma) -> float:
    """How far each row lies from the mean of the rows above and below it."""
    bottom_rows, top_rows = top[:-1] + top[1:] - 2 * bottom[:-1], bottom[:-1] + bottom[1:] - 2 * top[1:]
    return float(np.square(bottom_rows).mean() + np.square(top_rows).mean())
