"""Batches of small windows, taken mostly where the draft is wrong. A batch depends only on the seed and its number."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from framefill.frame import Plane
from framefill.motion.candidates import STRIDE
from framefill.motion.pyramid import MARGIN
from framefill.synthesis.refiner.flows import CELL
from training.drafts import Sample
from training.examples import Example, Examples, scale_of

BLOCKS = 8  # the side of a window
REUSE = 48  # windows from each example, since drafting one costs as much as learning from several
FEWEST, MOST = 150, 700  # of the newest examples that windows are taken from. Each takes 5 MB.


class Batch(NamedTuple):
    """The fields of several `Sample`s, stacked."""

    pictures: Tensor
    motions: Tensor
    conditioning: Tensor
    stills: Tensor
    truth: Tensor
    frames: Tensor
    corners: Tensor

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Batch":
        batch = cls(*(torch.from_numpy(np.stack(field)) for field in zip(*samples, strict=True)))
        return batch._replace(stills=batch.stills.float(), truth=batch.truth.float())

    @property
    def view(self) -> tuple[Tensor, ...]:
        return self[:3]

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(field.to(device) for field in self))


class Batches:
    def __init__(self, examples: Examples, size: int, seed: int) -> None:
        self._examples, self._size, self._seed = examples, size, seed
        self._kept: dict[int, Example] = {}

    def at(self, step: int) -> Batch:
        rng, end = np.random.default_rng([self._seed, step]), FEWEST + step * self._size // REUSE
        recent = range(max(end - MOST, 0), end)
        self._kept = {index: example for index, example in self._kept.items() if index in recent}
        scale = scale_of(rng.choice(recent))
        chosen = rng.choice([index for index in recent if scale_of(index) == scale], self._size).tolist()
        self._kept |= {index: self._examples.make(index) for index in set(chosen) - set(self._kept)}
        batch = Batch.of([_window(rng, self._kept[index]) for index in chosen])
        for change, odds in ((backwards, 0.5), (mirrored, 0.5), (transposed, 0.25)):
            batch = change(batch) if rng.random() < odds else batch
        return batch


def _window(rng: Generator, example: Example) -> Sample:
    """It is centred on a block that is drawn by its squared error, as a frame's PSNR weighs it."""
    (pictures, motions, conditioning, stills, truth, frames, _), errors, _ = example
    odds = errors.ravel().astype(np.float64) + 0.3 * errors.mean() + 1e-3
    centre = np.unravel_index(rng.choice(odds.size, p=odds / odds.sum()), errors.shape)
    corner = (centre - rng.integers(BLOCKS // 2 - 2, BLOCKS // 2 + 2, 2)).clip(0, len(errors) - BLOCKS)

    def cut(whole: Plane, block: int) -> Plane:
        top, left = corner * block
        return whole[..., top : top + BLOCKS * block, left : left + BLOCKS * block]

    cells, full = STRIDE // CELL, STRIDE * int(conditioning[4])
    view = cut(pictures, STRIDE), cut(motions, cells), conditioning
    return Sample(*view, cut(stills, full), cut(truth, full), frames, corner * full)


def backwards(batch: Batch) -> Batch:
    conditioning = batch.conditioning[:, [0, 1, 3, 2, 4]]
    conditioning[:, :2] = 1 - conditioning[:, :2]
    return batch._replace(
        pictures=_ordered(batch.pictures, 1, [3, 2, 1, 0, 5, 4, 7, 6, 8, 10, 9]),
        motions=_ordered(batch.motions, 2, [6, 7, 4, 5, 2, 3, 0, 1, 8, 10, 9, 12, 11]),
        conditioning=conditioning,
        stills=_ordered(batch.stills, 1, [0, 2, 1]),
        frames=batch.frames.flip(1),
    )


def mirrored(batch: Batch) -> Batch:
    """Left for right."""
    batch = Batch(*(field.flip(-1) if field.ndim > 2 else field.clone() for field in batch))
    batch.motions[:, :, 0:8:2] *= -1
    batch.corners[:, 1] = batch.frames.shape[3] - 2 * MARGIN - batch.truth.shape[3] - batch.corners[:, 1]
    return batch


def transposed(batch: Batch) -> Batch:
    batch = Batch(*(field.mT.contiguous() if field.ndim > 2 else field for field in batch))
    motions = _ordered(batch.motions, 2, [1, 0, 3, 2, 5, 4, 7, 6, *range(8, 13)])
    return batch._replace(motions=motions, corners=batch.corners.flip(1))


def _ordered(field: Tensor, axis: int, order: Sequence[int]) -> Tensor:
    return field.index_select(axis, torch.tensor(order))
