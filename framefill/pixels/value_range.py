"""Pictures whose samples do not fill a known range: floating point, and a camera's few bits among sixteen.

Every threshold of the motion search is in 8-bit levels, so such pictures are worked on as floats in those units.
Within the range in use the scale is linear. Beyond it, it is logarithmic: a highlight of any strength comes back,
and does not ring.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from framefill.frame import Frame, Layout, Plane, Planes, ValueRange
from framefill.pixels.alpha import PEAK as PREMULTIPLIED_PEAK
from framefill.pixels.alpha import premultiply

WHITE = 255
SAMPLED_FRAMES = 4
SAMPLES_PER_SIDE = 256
PERCENTILES = (0.1, 10, 50, 90, 99.9)  # The outer two ignore dead and hot pixels.
WIDEST = 4  # The range reaches no further from the median than this many times the inner two lie apart.
DIM = 1 / 4  # Whole numbers that use more of their range are left as they are.
# A stream is measured anew when a frame reaches this fraction of the range beyond it, or fills less than that of it.
DRIFT, FAINTEST = 1 / 4, 1 / 32
SLOWEST_FADE, FASTEST_FADE = 1.02, 4  # how many times wider the range gets from one frame to the next
LONGEST_FADE = 12  # frames that are read ahead for it


def may_need_range(layout: Layout) -> bool:
    """Video of up to 10 bits fills its range, unless the scene is meant to be dark."""
    return layout.bits > 10


def measure_range(frames: Sequence[Frame]) -> ValueRange | None:
    """The range that each plane of these frames uses, or None if they need no scaling."""
    return _value_range(_ranges(frames), frames[0].layout)


def with_value_range(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Give a value range to frames that can be read only once. It is kept until the frames drift out of it.

    A new one is that of the brightest frame of a fade that starts there: the dark frames are meant to be dark.
    """
    current, fading = np.empty(0), list[Frame]()

    def ranged(frame: Frame) -> Frame:
        return replace(frame, value_range=_value_range(current, frame.layout))

    for frame in frames:
        if not may_need_range(frame.layout):
            yield frame
            continue
        ranges = _ranges([frame])
        if fading and (len(fading) == LONGEST_FADE or not _fades_in(current, ranges)):
            yield from map(ranged, fading)
            fading.clear()
        if fading or not current.size or _has_drifted(current, ranges, frame.layout):
            current = ranges
            fading.append(frame)
        else:
            yield ranged(frame)
    yield from map(ranged, fading)


def _ranges(frames: Sequence[Frame]) -> Plane:
    """The blacks of all planes, and then their whites."""
    planes = zip(*(premultiply(frame).planes for frame in frames), strict=True)
    return np.array([_range_of(np.concatenate([_sampled(plane) for plane in same])) for same in planes], float).T


def _value_range(ranges: Plane, layout: Layout) -> ValueRange | None:
    blacks, spans = ranges[0], ranges[1] - ranges[0]
    if layout.is_float:  # Its planes may be in unrelated units.
        return ValueRange(tuple(blacks), tuple(np.where(spans > 0, spans, spans.max() or 1)))
    if spans.max() > DIM * (PREMULTIPLIED_PEAK if layout.alpha else layout.peak):
        return None
    return ValueRange(tuple(blacks), (max(spans.max(), WHITE),) * len(spans))


def _fades_in(old: Plane, new: Plane) -> bool:
    before, after = (np.ptp(ranges, axis=0).max() for ranges in (old, new))
    return bool(after > SLOWEST_FADE * before and (after < FASTEST_FADE * before or not before))


def _has_drifted(old: Plane, new: Plane, layout: Layout) -> bool:
    """Whether a plane has outgrown its range, or is lost in it. A blank plane has no range to tell."""
    before, after = (np.ptp(ranges, axis=0) for ranges in (old, new))
    if not layout.is_float:  # Its planes share one scale.
        before, after = max(before.max(), WHITE), max(after.max(), WHITE)
    beyond = np.maximum(old[0] - new[0], new[1] - old[1])
    return bool(np.any(((beyond > DRIFT * before) | (after < FAINTEST * before)) & (new[1] > new[0])))


def normalise(frame: Frame) -> Frame:
    if frame.value_range is None:
        return frame
    planes = tuple(map(_to_levels, frame.planes, *frame.value_range))
    return replace(frame, planes=planes, layout=replace(frame.layout, bits=8))


def restore(planes: Planes, earlier: Frame, later: Frame) -> Planes:
    """Undo `normalise`. No sample leaves the range of the two source frames, so what is never negative stays so."""
    assert earlier.value_range
    restored = []
    for levels, black, span, *ends in zip(planes, *earlier.value_range, earlier.planes, later.planes, strict=True):
        lowest, highest = (np.nan_to_num(pick.reduce([pick.reduce(end, None) for end in ends])) for pick in _EXTREMES)
        with np.errstate(over="ignore"):
            plane = np.clip(_from_levels(levels, black, span), lowest, highest)
        restored.append(plane if earlier.layout.is_float else np.rint(plane).astype(ends[0].dtype))
    return tuple(restored)


_EXTREMES = np.fmin, np.fmax  # They pass over NaN.


def _sampled(plane: Plane) -> Plane:
    samples = plane[:: len(plane) // SAMPLES_PER_SIDE + 1, :: plane.shape[1] // SAMPLES_PER_SIDE + 1]
    return samples[np.isfinite(samples)].astype(np.float64)


def _range_of(samples: Plane) -> tuple[float, float]:
    if not samples.size:
        return 0, 0
    darkest, low, median, high, brightest = np.percentile(samples, PERCENTILES)
    if darkest == brightest:
        return samples.min(), samples.max()
    reach = WIDEST * (high - low) or np.inf
    return max(darkest, median - reach), min(brightest, median + reach)


def _to_levels(plane: Plane, black: float, span: float) -> Plane:
    with np.errstate(over="ignore"):
        fractions = (plane - np.float32(black)) / np.float32(span)
    beyond = ~((fractions >= 0) & (fractions <= 1))
    outside = np.nan_to_num(fractions[beyond])  # A renderer's stray NaN counts as black.
    edge = outside.clip(0, 1)
    fractions[beyond] = edge + np.sign(outside) * np.log1p(np.abs(outside - edge))
    return fractions * np.float32(WHITE)


def _from_levels(levels: Plane, black: float, span: float) -> Plane:
    fractions = levels / np.float32(WHITE)
    beyond = (fractions < 0) | (fractions > 1)
    outside = fractions[beyond]
    edge = outside.clip(0, 1)
    fractions[beyond] = edge + np.sign(outside) * np.expm1(np.abs(outside - edge))
    return fractions * np.float32(span) + np.float32(black)
