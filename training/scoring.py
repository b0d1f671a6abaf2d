"""Refine whole frames, and compare the draft and the result with the truth."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch

from framefill.pixels.metrics import psnr, ssim
from training.batches import Batch
from training.drafts import Draft
from training.examples import Examples, draft_of
from training.network import Refiner
from training.scenes.clips import Greys
from training.views import sample_of, whole_window
from training.warp import paint

Case = tuple[Draft, Greys]  # with its truth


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
def refine(network: Refiner, draft: Draft) -> Greys:
    batch = Batch.of([sample_of(draft, whole_window(draft))]).to(network.head.weight.device)
    picture = paint(batch, *network(batch.pictures, batch.motions, batch.conditioning))
    height, width = draft.picture.shape
    return picture[0, 0, :height, :width].round().clamp(0, 255).byte().cpu().numpy()


def score(network: Refiner, cases: Iterable[Case]) -> Scores:
    rows = []
    for draft, truth in cases:
        pictures = draft.picture, refine(network, draft)
        rows.append([*(min(psnr(truth, p, 255), 60) for p in pictures), *(ssim(truth, p, 255) for p in pictures)])
    return Scores(*np.mean(rows, 0).tolist())


def validate(network: Refiner, examples: Iterable[Examples]) -> dict[str, Scores]:
    """Scores on real scenes and on those with generated parts."""
    kinds: dict[str, list[np.void]] = {"real": [], "generated": []}
    for example in (example for part in examples for example in part):
        kinds["real" if example["real"] else "generated"].append(example)
    return {kind: score(network, ((draft_of(e), e["truth"]) for e in some)) for kind, some in kinds.items() if some}
