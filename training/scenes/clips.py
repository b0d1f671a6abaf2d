"""The frames of a folder's clips, decoded once and then read from disk."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray

Pictures = NDArray[np.uint8]  # with Y, U and V on the last axis

SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".ts", ".webm", ".y4m"}
MOST_FRAMES = 240
LONGEST_SIDE = 1280


class Clip(NamedTuple):
    """`luma` is shaped (frames, height, width). `chroma` is half as high and wide, with U and V on a last axis."""

    luma: NDArray[np.uint8]
    chroma: NDArray[np.uint8]

    def cut(self, index: int, top: int, left: int, shape: tuple[int, int]) -> Pictures:
        luma = self.luma[index, top:, left:][: shape[0], : shape[1]]
        chroma = self.chroma[index, top // 2 :, left // 2 :][: shape[0] // 2 + 1, : shape[1] // 2 + 1]
        doubled = cv2.resize(chroma, None, fx=2, fy=2)[top % 2 :, left % 2 :][: shape[0], : shape[1]]
        return np.asarray(cv2.merge([luma, doubled]), np.uint8)


def find_clips(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)


def load_clip(path: Path, cache: Path) -> Clip:
    """The clip's first frames."""
    kept = cache / f"{path.name}.npy"
    if not kept.exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.save(unfinished := kept.with_suffix(".part.npy"), _decode(path))
        unfinished.replace(kept)
    frames = np.load(kept, mmap_mode="r").view(np.ndarray)
    luma, chroma = np.split(frames, [frames.shape[1] * 2 // 3], axis=1)
    return Clip(luma, chroma.reshape(*chroma.shape[:2], -1, 2))


def _decode(path: Path) -> NDArray[np.uint8]:
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        shrink = max(stream.width / LONGEST_SIDE, stream.height / LONGEST_SIDE, 1)
        width, height = (2 * round(side / shrink / 2) for side in (stream.width, stream.height))
        frames = islice(container.decode(stream), MOST_FRAMES)
        return np.stack([frame.to_ndarray(width=width, height=height, format="nv12") for frame in frames])
