"""The networks that can be fetched by name, and the devices that can run one."""

import os
import re
from pathlib import Path

from framefill.errors import FramefillError

MODELS = {
    "rife-4.26": "rife_v4.26.safetensors",
    "rife-4.26-heavy": "rife_v4.26_heavy.safetensors",
    "rife-4.25": "rife_v4.25.safetensors",
    "rife-4.25-lite": "rife_v4.25_lite.safetensors",
    "rife-4.25-heavy": "rife_v4.25_heavy.safetensors",
}


def parse_model(value: str | os.PathLike[str], option: str) -> str | Path:
    """A name stays text, and a file becomes a path that holds in any working folder."""
    if isinstance(value, str) and value in MODELS:
        return value
    if not (isinstance(value, str | os.PathLike) and os.path.isfile(value)):  # noqa: PTH113
        raise FramefillError(f"{option} must be a file of weights or one of {', '.join(MODELS)}, not {str(value)!r}")
    return Path(value).absolute()


def parse_device(value: object, option: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name := str(value)):
        raise FramefillError(f"{option} must be auto, cpu, cuda, cuda:N or mps, not {name!r}")
    return name
