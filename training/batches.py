"""Batches of small windows, taken mostly where the draft is wrong. A batch depends only on the seed and its number."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from framefill.motion.candidates import SUPPORT
from framefill.synthesis.refiner.inputs import Window
from training.drafts import Draft
from training.examples import Examples, draft_of
from training.scenes.clips import Greys
from training.views import Sample, sample_of

BLOCKS = 8  # the side of a window
WINDOWS = 2  # from each example


class Batch(NamedTuple):
    """The fields of several `Sample`s, stacked."""

    pictures: Tensor
    motions: Tensor
    conditioning: Tensor
    stills: Tensor
    frames: Tensor
    corners: Tensor

    @classmethod
    def of(cls, views: Sequence[Sample]) -> "Batch":
        return cls(*(torch.from_numpy(np.stack(field)) for field in zip(*views, strict=True)))

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(field.to(device, non_blocking=True) for field in self))


class Batches(Dataset):
    """Item n is the batch of step n, and its true pictures."""

    def __init__(self, examples: dict[int, Examples], size: int, seed: int) -> None:
        self._examples, self._size, self._seed = examples, size, seed

    def __getitem__(self, step: int) -> tuple[Batch, Tensor]:
        rng, counts = np.random.default_rng([self._seed, step]), np.array([*map(len, self._examples.values())])
        examples = self._examples[rng.choice(list(self._examples), p=counts / counts.sum())]
        views, truths = [], []
        for index in rng.integers(len(examples), size=-(-self._size // WINDOWS)):
            draft, truth, errors = _varied(rng, examples[index])
            for window in _windows(rng, errors):
                views.append(sample_of(draft, window))
                truths.append(window.cut(truth[None], draft.scale, margin=0).astype(np.float32))
        return Batch.of(views), torch.from_numpy(np.stack(truths))


def _varied(rng: Generator, example: np.void) -> tuple[Draft, Greys, Any]:
    """The example mirrored, transposed and played backwards, each by chance."""
    frames, picture, clear, candidates, conditioning = draft_of(example)
    planes = [*frames, picture, clear, example["truth"], example["errors"]]
    signs, order = np.ones(SUPPORT + 1, np.float32), np.arange(SUPPORT + 1)
    if rng.random() < 0.5:
        planes[:4], order[:SUPPORT] = planes[3::-1], [6, 7, 4, 5, 2, 3, 0, 1]
        conditioning = np.array(
            [1 - conditioning[0], 1 - conditioning[1], conditioning[3], conditioning[2], conditioning[4]], np.float32
        )
    if rng.random() < 0.25:
        planes, candidates = [cv2.transpose(plane) for plane in planes], candidates.swapaxes(0, 1)
        order[:SUPPORT] ^= 1
    for axis in (0, 1):
        if rng.random() < 0.5:
            planes, candidates = [cv2.flip(plane, axis) for plane in planes], np.flip(candidates, axis)
            signs[1 - axis : SUPPORT : 2] = -1
    picture, clear, truth, errors = planes[4:]
    return (
        Draft(np.stack(planes[:4]), picture, np.array(clear), candidates[..., order] * signs, conditioning),
        truth,
        errors,
    )


def _windows(rng: Generator, errors: Any) -> list[Window]:
    """Each is centred on a block that is drawn by its squared error, as a frame's PSNR weighs it."""
    odds = errors.ravel().astype(np.float64) + 0.3 * errors.mean() + 1e-3
    centres = np.unravel_index(rng.choice(odds.size, WINDOWS, p=odds / odds.sum()), errors.shape)
    corners = np.transpose(centres) - rng.integers(BLOCKS // 2 - 2, BLOCKS // 2 + 2, (WINDOWS, 2))
    return [Window(top, left, BLOCKS, BLOCKS) for top, left in corners.clip(0, len(errors) - BLOCKS).tolist()]
