"""Which frames to drop: those that pay, a given fraction, or all that keep a promise.

Trials drop frames evenly, at ever longer strides, and the best stretches of each are spliced together.
The result is then encoded and rebuilt once more, and only that last trial counts.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framefill.media.writing.compact import crf_of
from framefill.packing.first_pass import Kept
from framefill.packing.trellis import Splice, splice
from framefill.packing.trials import FULL, ROUGH, Packer, Trial

STRIDES = (2, 3, 4, 6, 8, 12)
PROMISING_FRACTION = 0.25  # The next stride is tried if this much of the clip was best at the last.

USUAL_SLOPE = 5.0  # decibels that an encoder gains from e times the bytes
CRF_STEP = 4
SLOPE_DOUBT = 1.3  # Dropping must pay even if the measured slope is wrong by this factor.
LARGEST_GAIN = 6.0  # A blank frame that happens to come out exact gains 50 dB, which must not outvote the rest.
LARGEST_FALL = 3.0  # By default, no plane of a dropped frame is planned this many decibels under the plain encode...
TRANSPARENT = 50.0  # ...or under this PSNR, beyond which nobody sees a difference.

# In 8-bit levels. The plan aims lower than the promise, so that the final encode seldom needs repairs.
LARGEST_LOCAL_ERROR = 24.0
PLANNED_LOCAL_ERROR = 18.0
LEVELS_PER_MARGIN = 4.0
LARGEST_PENALTY = 30.0  # A level too many costs a decibel, up to this, so that the toll can still force a fraction.

HIGHEST_TOLL = 1000.0
# A new encode moves every score a little, so each round of repairs takes frames that are further from failing.
REPAIR_MARGINS = (0, 0.25, 0.5, 1, 2, 4)


class Choice(NamedTuple):
    """The trial to store, and the one that keeps every frame."""

    best: Trial
    plain: Trial


def choose(packer: Packer, method: str, keep: float | None = None, min_psnr: float | None = None) -> Choice:
    plain = packer.attempt(packer.first_pass.every(1), method)
    chooser = _Chooser(packer, method, plain)
    if keep is not None:
        return Choice(chooser.fraction(keep), plain)
    if min_psnr is None and (crf := crf_of(packer.output)) is not None:
        return Choice(chooser.paying(crf), plain)
    # Without a CRF, no quality is on offer for bytes.
    return Choice(chooser.promised(math.inf if min_psnr is None else min_psnr), plain)


class _Chooser:
    def __init__(self, packer: Packer, method: str, plain: Trial) -> None:
        self._packer, self._method, self._plain = packer, method, plain
        self._count, self._trials, self._slope = packer.first_pass.frames, [plain], USUAL_SLOPE

    @property
    def _price(self) -> float:
        """What one more byte would add to the summed PSNR of the plain encode."""
        return self._slope * self._count / self._plain.size

    def paying(self, crf: float) -> Trial:
        """Drop what leaves the file smaller than the encoder alone would at the same mean PSNR."""
        plain, is_near_worst = self._plain, crf + CRF_STEP > self._packer.output.encoder.codec.worst_crf
        other_crf = crf - CRF_STEP if is_near_worst else crf + CRF_STEP
        other = self._packer.at_crf(other_crf).attempt(plain.kept, self._method)
        gain, growth = _difference(other, plain) if is_near_worst else _difference(plain, other)
        self._slope = gain / growth if min(gain, growth) > 0 else USUAL_SLOPE
        floors = np.minimum(plain.worst, TRANSPARENT) - LARGEST_FALL
        best = self._repaired(self._explore(lambda: splice(self._trials, floors, self._price)).kept, floor=0)
        gain, growth = _difference(best, plain)
        return best if gain > growth * self._slope * (SLOPE_DOUBT if growth > 0 else 1 / SLOPE_DOUBT) else plain

    def fraction(self, keep: float) -> Trial:
        """Keep that fraction of the frames, or as few more as the scenes and the longest stride need."""
        wanted, floors = round(keep * self._count), np.zeros(self._count)
        if wanted >= self._count:
            return self._plain

        def plan() -> Splice:
            low, high = -HIGHEST_TOLL, HIGHEST_TOLL
            while high - low > 0.01:
                toll = (low + high) / 2
                fits = len(splice(self._trials, floors, self._price, toll).kept) <= wanted
                low, high = (low, toll) if fits else (toll, high)
            return splice(self._trials, floors, self._price, high)

        kept, taken_from = self._explore(plan, most_kept=wanted)
        expected = np.choose(taken_from, [trial.luma for trial in self._trials])
        expected[kept] = -math.inf
        return self._finish(np.sort(np.argsort(expected, kind="stable")[: max(wanted, len(kept))]))

    def promised(self, floor: float) -> Trial:
        """Drop all that can be, with no plane of any dropped frame under `floor` decibels."""
        floors = np.full(self._count, floor)
        kept = self._explore(lambda: splice(self._trials, floors, self._price, HIGHEST_TOLL)).kept
        return self._repaired(kept, floor)

    def _repaired(self, kept: Kept, floor: float) -> Trial:
        """Keep more frames, until no dropped one has a large local error or a plane under `floor` decibels."""
        for margin in REPAIR_MARGINS:
            trial = self._finish(kept)
            worst = np.where(trial.dropped, trial.worst, math.inf)
            if worst.min() >= floor and np.max(trial.local_error) <= LARGEST_LOCAL_ERROR:
                return trial
            local_error = np.where(trial.dropped, trial.local_error, 0)
            weak = _lowest_in_gaps(worst, kept, floor + margin)
            visible = _lowest_in_gaps(-local_error, kept, LEVELS_PER_MARGIN * margin - PLANNED_LOCAL_ERROR)
            kept = np.unique(np.concatenate([kept, weak, visible]))
        return self._plain

    def _explore(self, plan: Callable[[], Splice], most_kept: float = math.inf) -> Splice:
        """Add trials while longer strides look promising or too many frames are kept, and return the last plan."""
        for stride in STRIDES:
            kept = self._packer.first_pass.every(stride)
            trial = self._packer.attempt(kept, self._method, ROUGH, self._price)
            self._trials.append(_wary(trial, is_strict=most_kept == math.inf))
            best = plan()
            if len(best.kept) <= most_kept and np.mean(best.taken_from == len(self._trials) - 1) < PROMISING_FRACTION:
                break
        return best

    def _finish(self, kept: Kept) -> Trial:
        if len(kept) == self._count:
            return self._plain
        return self._packer.attempt(kept, self._method, FULL, self._price)


def _wary(trial: Trial, is_strict: bool) -> Trial:
    """The trial as plans see it: a large local error fails every floor or, if the frame may have to go, scores less."""
    excess = np.maximum(trial.local_error - PLANNED_LOCAL_ERROR, 0)
    if is_strict:
        return replace(trial, worst=np.where(excess > 0, -math.inf, trial.worst))
    return replace(trial, luma=trial.luma - np.minimum(excess, LARGEST_PENALTY))


def _lowest_in_gaps(scores: NDArray[np.float64], kept: Kept, under: float) -> Kept:
    """The frame with the lowest score in each gap, if that is under the limit."""
    lowest = np.array([start + scores[start:stop].argmin() for start, stop in pairwise(kept)])
    return lowest[scores[lowest] < under]


def _difference(trial: Trial, other: Trial) -> tuple[float, float]:
    """How much higher the mean PSNR is, and the logarithm of how many times larger the file."""
    return float(np.minimum(trial.luma - other.luma, LARGEST_GAIN).mean()), math.log(trial.size / other.size)
