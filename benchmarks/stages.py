"""Measure what each stage recovers, and what it breaks, in random scenes that went through H.264.

A pixel is wrong if one of its planes is more than `WRONG` levels from the truth. A stage's recall is the fraction of
the wrong pixels that it puts right. Its false alarms are the pixels that it makes wrong, for each 100 that were.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from peers import clips_in
from scenes import KINDS, Picture, Scene, make_scene

import framefill
from framefill.frame import Frame, Planes
from framefill.media import open_source
from framefill.motion.estimation import estimate_flow, prepare
from framefill.motion.presets import PRESETS
from framefill.synthesis.interval import Interval
from framefill.synthesis.motion import MotionCurve

WRONG = 32
ZOOMS = (1, 1, 1, 1.5, 2, 3)  # 360p to 1080p
STAGES = ("second-search", "static", "translucent")  # those that keep things visible


class Case(NamedTuple):
    kind: str
    frames: list[Frame]
    truth: Planes
    mask: np.ndarray


def _through_h264(scene: Scene, crf: int, path: Path) -> tuple[list[Frame], Planes]:
    """The given frames as they are decoded, and the truth in the same planes."""
    *given, truth = (
        av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p")
        for picture in (*scene.frames, scene.truth)
    )
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 24, {"crf": str(crf), "preset": "veryfast", "threads": "1"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = truth.width, truth.height
        for frame in (*given, None):
            container.mux(stream.encode(frame))
    luma, chroma = np.split(truth.to_ndarray(), [truth.height])
    return list(open_source(path).frames()), (luma, *chroma.reshape(2, truth.height // 2, -1))


def cases(photographs: Sequence[Picture], count: int, seed: int) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        for number, kind in enumerate(islice(cycle(KINDS), count)):
            rng = np.random.default_rng([seed, number])
            scene = make_scene(rng, kind, photographs, rng.choice(ZOOMS))
            yield Case(kind, *_through_h264(scene, int(rng.integers(16, 26)), Path(folder, "scene.mkv")), scene.mask)


def drawn(case: Case, quality: str, skipped: Sequence[Sequence[str]]) -> Iterator[Planes]:
    """The hidden frame, with each set of stages left out."""
    frames = tuple(prepare(frame, PRESETS[quality]) for frame in case.frames)
    steps, time = tuple(map(estimate_flow, frames, frames[1:])), Fraction(case.frames[2].time + case.frames[3].time, 2)
    for names in skipped:
        curve = MotionCurve(Interval(frames, steps, 2, frozenset({"grain", *names})))
        yield curve.picture(curve.phase_at(time))


def wrong_pixels(planes: Planes, truth: Planes) -> np.ndarray:
    errors = [cv2.resize(cv2.absdiff(*pair), truth[0].shape[::-1]) for pair in zip(planes, truth, strict=True)]
    return np.max(errors, 0) > WRONG


def photographs_in(folder: Path) -> list[Picture]:
    return [next(iter(framefill.read_frames(path)))[..., :3] for path in clips_in(folder).values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="clips whose first frames serve as backgrounds")
    parser.add_argument("--scenes", type=int, default=270)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quality", choices=PRESETS, default="balanced")
    arguments = parser.parse_args()
    lost: defaultdict[str, list[list[float]]] = defaultdict(list)
    counts: Counter[tuple[str, str]] = Counter()
    for case in cases(photographs_in(arguments.folder), arguments.scenes, arguments.seed):
        pictures = drawn(case, arguments.quality, [STAGES, (), *([name] for name in STAGES)])
        draft, whole, *others = (wrong_pixels(planes, case.truth) for planes in pictures)
        lost[case.kind].append([100 * wrong[case.mask].sum() / max(case.mask.sum(), 1) for wrong in (draft, whole)])
        weight = 1 / case.mask.size  # Every scene counts alike, whatever its size.
        for name, without in zip(STAGES, others, strict=True):
            for what, pixels in {"wrong": without, "mended": without & ~whole, "broken": whole & ~without}.items():
                counts[name, what] += weight * pixels.sum()
    print("| Kind | Lost in the draft | Lost with the stages | The same in the worst scene |\n|---|---:|---:|---:|")
    for kind, rows in lost.items():
        print(f"| {kind} | {np.mean(rows, 0)[0]:.1f}% | {np.mean(rows, 0)[1]:.1f}% | {np.max(rows, 0)[1]:.0f}% |")
    print("\n| Stage | Recall | False alarms |\n|---|---:|---:|")
    for name in STAGES:
        recall, alarms = (100 * counts[name, what] / counts[name, "wrong"] for what in ("mended", "broken"))
        print(f"| `{name}` | {recall:.1f}% | {alarms:.1f} |")


if __name__ == "__main__":
    main()
