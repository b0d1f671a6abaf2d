"""Bring frames that flicker or fade to the exposure of the new one.

Otherwise no path matches well, and what only one of them shows keeps that frame's brightness, as a band or a blotch.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from framefill.motion.estimation import FlowPair, FramePyramid, prepare
from framefill.motion.pyramid import Floats
from framefill.synthesis.stages.stage import References, Stage, log

NOTICED = 3.0  # in 8-bit levels: the least change of exposure
EXPLAINED = 0.5  # the most of the typical difference that may be left by one curve for the whole picture
LARGEST_GAIN = 2.0  # of the contrast. A blank frame cannot be made into a picture.
_RANKS = np.linspace(0, 1, 33)


class ToneCurve(NamedTuple):
    """A rising curve, in 8-bit levels. Unlike a gain, it leaves a clipped sky as it is."""

    given: Floats
    wanted: Floats

    def of(self, values: Floats) -> Floats:
        levels, ties, counts = np.unique(self.given, return_inverse=True, return_counts=True)
        changes = np.bincount(ties, self.wanted - self.given) / counts
        return (values + np.interp(values, levels, changes)).astype(np.float32)

    def reversed(self) -> Self:
        return self._replace(given=self.wanted, wanted=self.given)

    def partly(self, phase: float) -> Self:
        return self._replace(wanted=self.given + np.float32(phase) * (self.wanted - self.given))

    def then(self, other: Self) -> Self:
        return self._replace(wanted=other.of(self.wanted))


@dataclass(frozen=True)
class Deflicker(Stage):
    """The tones from the frame before to the earlier one, from that to the later, and from the frame after to that."""

    before: ToneCurve | None
    inner: ToneCurve
    after: ToneCurve | None

    @classmethod
    def analyse(cls, references: References) -> Self | None:
        frames, flows, left = references.interval.frames, references.interval.flows, references.interval.left

        def tones(index: int) -> ToneCurve | None:
            if not 0 <= index < len(flows):
                return None
            return flows[index].memo.call(_find_tones, flows[index], *frames[index : index + 2])

        if frames[left].frame.layout.alpha or not (inner := tones(left)):  # Colour must stay in step with alpha.
            return None
        log(references, "deflicker: the median goes from %.0f to %.0f", *np.median(inner, 1))
        after = tones(left + 1)
        return cls(tones(left - 1), inner, after and after.reversed())

    def adjust(self, references: References, phase: float) -> References:
        """The four frames round the gap, as they would be exposed at `phase`."""
        forth, back = self.inner.partly(phase), self.inner.reversed().partly(1 - phase)
        before = self.before.then(forth) if self.before else forth
        after = self.after.then(back) if self.after else back
        relit = list(map(_relit, references.frames, (before, forth, back, after)))
        return replace(references, sources=relit).with_frames(relit)


def _find_tones(flow: FlowPair, earlier: FramePyramid, later: FramePyramid) -> ToneCurve | None:
    """From the earlier frame's brightness to the later's, if all that both show has changed alike."""
    first, second = earlier.grey, later.grey
    if abs(cv2.mean(first)[0] - cv2.mean(second)[0]) < NOTICED:
        return None
    shifts = cv2.resize(flow.forward, first.shape[::-1]) * (flow.scale * len(first) / len(earlier.frame.planes[0]))
    rows, columns = np.indices(first.shape, np.float32)
    across, down = shifts[..., 0] + columns, shifts[..., 1] + rows
    followed = cv2.remap(second, across, down, cv2.INTER_NEAREST, borderValue=np.nan)[::2, ::2]
    shared = ~np.isnan(followed)
    one, other = first[::2, ::2][shared], followed[shared]
    if len(one) < len(_RANKS) or (apart := np.median(abs(other - one))) < NOTICED:
        return None
    if max(spreads := (one.std(), other.std())) > LARGEST_GAIN * min(spreads):
        return None
    tones = ToneCurve(*np.quantile([one, other], _RANKS, axis=1).T.astype(np.float32))
    return tones if np.median(abs(other - tones.of(one))) < EXPLAINED * apart else None


def _relit(end: FramePyramid, tones: ToneCurve) -> FramePyramid:
    layout, planes = end.frame.layout, list(end.frame.planes)
    level = np.float32(layout.peak / 255)
    count, dtype = 3 if layout.family == "rgb" else 1, planes[0].dtype
    if dtype.kind == "f":
        planes[:count] = [tones.of(np.divide(plane, level, dtype=np.float32)) * level for plane in planes[:count]]
    else:
        relit = tones.of(np.arange(np.iinfo(dtype).max + 1, dtype=np.float32) / level) * level
        table = np.rint(relit).clip(0, layout.peak).astype(dtype)
        planes[:count] = [table[plane] for plane in planes[:count]]
    return prepare(replace(end.frame, planes=tuple(planes)), end.preset)
