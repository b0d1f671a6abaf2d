"""From a folder of clips to examples for training, and others for validation."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from training.examples import Example, Examples
from training.scenes.clips import find_clips, load_clip


class Corpus(NamedTuple):
    training: Examples
    validation: list[Example]


def gather_corpus(folder: Path, cache: Path, held_out: Collection[str], validated: int, seed: int) -> Corpus:
    """`held_out` names clips without their suffix. If it is empty, validation takes new scenes from all clips."""
    paths = find_clips(folder)
    if unknown := set(held_out) - {path.stem for path in paths}:
        raise ValueError(f"{folder} has no clip named {', '.join(sorted(unknown))}")
    clips = [(path.stem in held_out, load_clip(path, cache / "clips")) for path in paths]
    seen, unseen = ([clip for is_held, clip in clips if is_held == wanted] for wanted in (False, True))
    if not seen:
        raise ValueError(f"{folder} has no clip to train on")
    validation = Examples(unseen or seen, (seed, 1))
    return Corpus(Examples(seen, (seed, 0)), [validation.make(index) for index in range(validated)])
