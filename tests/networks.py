"""Weights for RIFE's networks that need no download."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.torch")

from framefill.synthesis.model.rife import ARCHITECTURES  # noqa: E402


def random_weights(version):
    rng = np.random.default_rng(0)
    return {
        name: torch.from_numpy((rng.random(shape, np.float32) - 0.5) * 3 / max(np.prod(shape[1:]), 50) ** 0.5).float()
        for name, shape in sorted(ARCHITECTURES[version].shapes())
    }


def steady_weights(path, to_first=0.0, to_second=0.0, share=0.5):
    """A network that finds the same flows across, and the same share of the first frame, in any pictures."""
    weights = {name: torch.zeros(shape) for name, shape in ARCHITECTURES["4.25 or 4.26"].shapes()}
    outputs = torch.tensor([to_first, 0, to_second, 0, float(np.log(share / (1 - share)))])
    weights["blocks.4.lastconv.0.bias"][:20] = outputs.repeat_interleave(4)
    safetensors.save_file({name: value.half() for name, value in weights.items()}, path)
    return path
