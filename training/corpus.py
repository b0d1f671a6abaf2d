"""From a folder of clips to examples for training, and examples from other clips for validation."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from training.examples import Examples, keep_examples
from training.scenes.clips import find_clips, load_clip

FRACTIONS = {1: 6 / 7, 2: 1 / 7}  # of the examples, by how many pixels of the picture one of the guide level spans
VALIDATION_EXAMPLES = 210


class Corpus(NamedTuple):
    """Examples by their scale."""

    training: dict[int, Examples]
    validation: dict[int, Examples]


def gather_corpus(folder: Path, cache: Path, held_out: Collection[str], count: int, seed: int, threads: int) -> Corpus:
    """`held_out` names clips without their suffix. If it is empty, every tenth clip is held out."""
    paths = find_clips(folder)
    if unknown := set(held_out) - {path.stem for path in paths}:
        raise ValueError(f"{folder} has no clip named {', '.join(sorted(unknown))}")
    unseen = [path for path in paths if path.stem in held_out] or paths[::10]
    seen = [path for path in paths if path not in unseen]
    if not seen:
        raise ValueError(f"{folder} needs at least two clips: one to train on and one to hold out")

    def keep(name: str, chosen: list[Path], total: int, stream: int) -> dict[int, Examples]:
        clips = [load_clip(path, cache / "clips") for path in chosen]
        counts = {scale: max(round(total * fraction), 1) for scale, fraction in FRACTIONS.items()}
        return {
            scale: keep_examples(cache / f"{name}-{scale}.bin", clips, number, scale, (seed, stream), threads)
            for scale, number in counts.items()
        }

    validation = keep("validation", unseen, min(count, VALIDATION_EXAMPLES), stream=1)
    return Corpus(keep("training", seen, count, stream=0), validation)
