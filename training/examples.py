"""Scenes with their drafts, made once and kept on disk, so that a step of training costs little but the network."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from training.drafts import Draft, draw_draft
from training.scenes.clips import Greys
from training.scenes.mixture import make_scene

Examples = NDArray[np.void]  # records with the fields of `_make_example`

SIDE = 224  # of the guide level
BLOCK = 8  # the draft's error is noted for squares of this many guide pixels
OUTER_FRAMES = {(0, 3): 0.79, (0,): 0.03, (3,): 0.03, (): 0.15}  # which of them an example has, and how often


def keep_examples(
    path: Path, clips: Sequence[Greys], count: int, scale: int, seed: Sequence[int], threads: int
) -> Examples:
    """Read the examples at `path`, after making those that it lacks. Each depends only on the seed and its index."""

    def make(index: int) -> dict[str, Any]:
        return _make_example(np.random.default_rng([*seed, scale, index]), clips, scale)

    record = np.dtype([(name, value.dtype, value.shape) for name, value in make(0).items()])
    with path.open("ab") as file, ThreadPoolExecutor(threads) as pool:
        whole = file.tell() // record.itemsize
        file.truncate(whole * record.itemsize)
        for example in pool.map(make, range(whole, count)):
            file.write(np.array(tuple(example.values()), record).tobytes())
    return np.memmap(path, record, "r", shape=count).view(np.ndarray)


def draft_of(example: np.void) -> Draft:
    return Draft(*(example[name] for name in Draft._fields))._replace(
        candidates=example["candidates"].astype(np.float32)
    )


def _make_example(rng: np.random.Generator, clips: Sequence[Greys], scale: int) -> dict[str, Any]:
    (before, earlier, truth, later, after), time, real = make_scene(rng, clips, SIDE * scale, scale)
    outer = list(OUTER_FRAMES)[rng.choice(len(OUTER_FRAMES), p=list(OUTER_FRAMES.values()))]
    given = before if 0 in outer else None, earlier, later, after if 3 in outer else None
    draft = draw_draft(given, time, halvings=scale.bit_length() - 1)
    squares = np.square(draft.picture - truth.astype(np.float32))
    errors = cv2.resize(squares, (SIDE // BLOCK,) * 2, interpolation=cv2.INTER_AREA)
    halved = draft.candidates.astype(np.float16)
    return draft._asdict() | {"candidates": halved, "truth": truth, "errors": errors, "real": np.bool_(real)}
