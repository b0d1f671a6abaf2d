"""Refine whole frames, and compare the draft and the result with the truth."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch

from framefill.frame import Plane
from framefill.pixels.metrics import psnr, ssim
from training.batches import Batch
from training.drafts import Sample
from training.examples import Example
from training.network import Refiner
from training.warp import paint


class Scores(NamedTuple):
    """Means over frames, of the draft and of the refined picture."""

    draft_psnr: float
    psnr: float
    draft_ssim: float
    ssim: float

    def __str__(self) -> str:
        gain = self.psnr - self.draft_psnr
        return (
            f"{self.draft_psnr:.2f} to {self.psnr:.2f} dB ({gain:+.3f}), SSIM {self.draft_ssim:.4f} to {self.ssim:.4f}"
        )


@torch.no_grad()
def refine(network: Refiner, sample: Sample) -> Plane:
    batch = Batch.of([sample]).to(network.head.weight.device)
    return paint(batch, *network(*batch.view))[0, 0].round().clamp(0, 255).byte().cpu().numpy()


def score(network: Refiner, examples: Iterable[Example]) -> Scores:
    rows = []
    for example in examples:
        truth, pictures = example.sample.truth[0], (example.sample.stills[0], refine(network, example.sample))
        rows.append([*(min(psnr(truth, p, 255), 60) for p in pictures), *(ssim(truth, p, 255) for p in pictures)])
    return Scores(*np.mean(rows, 0).tolist())


def validate(network: Refiner, examples: Iterable[Example]) -> dict[str, Scores]:
    kinds: dict[str, list[Example]] = {}
    for example in examples:
        has_outer = example.sample.conditioning[2:4].any()
        kinds.setdefault(("footage" if example.real else "generated") if has_outer else "two frames", []).append(
            example
        )
    return {kind: score(network, some) for kind, some in sorted(kinds.items())}
