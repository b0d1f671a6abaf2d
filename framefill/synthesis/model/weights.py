"""Read a file of weights, and tell from their shapes which network they are for. No code in a file is ever run."""

import re
import warnings
from pathlib import Path

import torch
from safetensors.torch import load

from framefill.errors import FramefillError
from framefill.synthesis.model.rife import ARCHITECTURES, Rife

SAFE_UNPICKLER = "2.10"  # In PyTorch before this, a pickle can get past `weights_only` (CVE-2026-24747).
LARGEST_FILE = 500_000_000  # The folder may hold a video generator too, which would fill the memory.
NETWORK = "blocks.", "encode."  # The authors' files also hold parts that served only in training.
WANTED = "--model takes RIFE 4.0, 4.25 or 4.26, as safetensors or as the flownet.pkl from the authors' archive"


def read_network(path: Path, device: torch.device) -> Rife:
    named = ((_plain_name(str(name)), value) for name, value in _read(path).items())
    weights = {name: value for name, value in named if name.startswith(NETWORK) and isinstance(value, torch.Tensor)}
    shapes = {name: tuple(value.shape) for name, value in weights.items()}
    architecture = next((each for each in ARCHITECTURES.values() if dict(each.shapes()) == shapes), None)
    if architecture is None:
        raise FramefillError(f"{path}: holds the weights of another network; {WANTED}")
    if not all(value.is_floating_point() and value.float().isfinite().all() for value in weights.values()):
        raise FramefillError(f"{path}: is damaged or quantised: not all of its weights are finite real numbers")
    return Rife(architecture, {name: _placed(value, device) for name, value in weights.items()})


def _read(path: Path) -> dict[str, object]:
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"  # The length of a JSON header, and then the header.
    if path.stat().st_size > LARGEST_FILE:
        raise FramefillError(f"{path}: is far too large; {WANTED}")
    if not is_safetensors and torch.__version__ < SAFE_UNPICKLER:  # PyTorch compares it as a version.
        raise FramefillError(f"{path}: is not safetensors, and a pickle needs PyTorch {SAFE_UNPICKLER} to be safe")
    try:
        with warnings.catch_warnings(action="ignore"):
            return dict(load(path.read_bytes()) if is_safetensors else torch.load(path, "cpu", weights_only=True))
    except Exception as error:  # An unpickler may raise anything at all.
        raise FramefillError(f"{path}: is damaged, or is not a file of weights alone; {WANTED}") from error


def _plain_name(name: str) -> str:
    """The authors' module.block0 is ComfyUI's blocks.0."""
    return re.sub(r"^block(?=\d)", "blocks.", name.removeprefix("module.").removeprefix("flownet."))


def _placed(weight: torch.Tensor, device: torch.device) -> torch.Tensor:
    layout = torch.channels_last if weight.ndim == 4 else torch.contiguous_format
    return weight.detach().to(device, torch.float32, memory_format=layout)
