"""Finding the impacts in audio: the clicks, claps and hits that must not be repeated when it is stretched."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

BLOCK_SECONDS = 0.001
RISE_BLOCKS = 5
BEFORE_BLOCKS = 25  # longer than the period of the deepest voice, whose pulses are no impacts
IMPACT_SECONDS = 0.04
RISE, QUIETEST = 2.5, 0.001
BLOCKS_AT_ONCE = 4096

Samples = NDArray[np.float32]  # a column for each channel


class Sound(Protocol):
    """Samples that need not all be in memory."""

    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> Samples: ...


def find_impacts(samples: Sound, rate: int) -> Iterator[int]:
    """The sample at which each begins. One that follows another within `IMPACT_SECONDS` is part of that."""
    block, length = max(round(rate * BLOCK_SECONDS), 1), round(rate * IMPACT_SECONDS)
    step = block * BLOCKS_AT_ONCE
    parts = (_strengths(samples, at, step).reshape(2, -1, block).max(2) for at in range(0, len(samples), step))
    peaks = np.pad(np.concatenate([*parts], 1), ((0, 0), (BEFORE_BLOCKS, RISE_BLOCKS)))
    windows = sliding_window_view(peaks, BEFORE_BLOCKS + RISE_BLOCKS, 1)
    thresholds = np.maximum(RISE * windows[..., :BEFORE_BLOCKS].max(2), QUIETEST)
    rises = windows[..., BEFORE_BLOCKS:].max(2) > thresholds
    free = 0
    for index in np.flatnonzero(rises.any(0)).tolist():
        if index * block >= free:
            start = _true_start(samples, index * block, length, thresholds[:, index])
            free = start + length
            yield start


def excerpt(samples: Sound, start: int, count: int) -> Samples:
    """With silence before the first sample and after the last."""
    part = samples[max(start, 0) : max(start + count, 0)]
    early = min(max(-start, 0), count)
    return part if len(part) == count else np.pad(part, ((early, count - early - len(part)), (0, 0)))


def _true_start(samples: Sound, start: int, length: int, thresholds: NDArray[np.float32]) -> int:
    """Lossy codecs put a faint echo ahead of an impact, so its start is judged by the peak that follows."""
    while True:
        strengths = _strengths(samples, start, length)
        is_strong = strengths > np.maximum(strengths.max(1) / 4, thresholds)[:, None]
        if not (later := int(is_strong.any(0).argmax())):
            return start
        start += later


def _strengths(samples: Sound, start: int, count: int) -> NDArray[np.float32]:
    """Two rows: the level, which shows a thud over a hiss, and the slope, which shows a click over a hum."""
    channels = np.ascontiguousarray(excerpt(samples, start - 1, count + 1).T)
    return np.stack([np.abs(channels[:, 1:]).max(0), np.abs(np.diff(channels)).max(0)])
