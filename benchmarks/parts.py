"""Measure what each part of the default method adds: take it out, and score the hidden frames of each clip again."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import numpy as np
from peers import QUALITY_FRAMES, clips_in, lengths_of, opening

from framefill.evaluation.contenders import ours
from framefill.evaluation.holdout import hold_out
from framefill.media import open_source
from framefill.motion.presets import PRESETS
from framefill.motion.subpixel import PHASES, TAPS
from framefill.motion.warp import WarpPlan, plan_warp

QUALITY = "balanced"


def preset_with(**changes: object) -> AbstractContextManager:
    return patch.dict(PRESETS, {QUALITY: PRESETS[QUALITY]._replace(**changes)})  # type: ignore[arg-type]


def cubic_filters() -> np.ndarray:
    """Catmull and Rom's."""
    far = np.abs(np.arange(TAPS) - (TAPS // 2 - 1) - np.linspace(0, 1, PHASES + 1)[:, None])
    inner, outer = np.polyval([1.5, -2.5, 0, 1], far), np.polyval([-0.5, 2.5, -4, 2], far)
    return np.select([far < 1, far < 2], [inner, outer]).astype(np.float32)


def plan_cubic_warp(*arguments: Any) -> tuple[WarpPlan, tuple[int, int]]:
    plan, size = plan_warp(*arguments)
    return plan._replace(filters=cubic_filters()), size


def variants() -> dict[str, AbstractContextManager]:
    motion, stages = "framefill.synthesis.trajectory_fit", PRESETS[QUALITY].stages
    return {
        "whole": nullcontext(),
        "straight paths": patch(f"{motion}._lagrange", lambda *_: 0),
        "time as the latent": patch(f"{motion}.embed", lambda steps: list(range(len(steps) + 1))),
        "one candidate per tile": preset_with(candidates=1),
        "no occlusion": preset_with(occlusion=False),
        "flow at half the size": preset_with(pixels=PRESETS[QUALITY].pixels // 4),
        "cubic filter": patch("framefill.motion.compensate.plan_warp", plan_cubic_warp),
        **{f"no {name}": preset_with(stages=stages - {name}) for name in sorted(stages)},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", nargs="+", default=[], metavar="[NAME=]N", help="the length of all clips, or one")
    arguments = parser.parse_args()
    lengths, (contender,) = lengths_of(arguments.frames), ours(["motion"], [QUALITY], "auto", None)
    scores: dict[str, dict[str, float]] = {}
    for clip, path in clips_in(arguments.folder).items():
        with hold_out(opening(open_source(path), lengths.get(clip, lengths.get("", QUALITY_FRAMES))), 2) as holdout:
            for name, variant in variants().items():
                with variant:
                    scores.setdefault(name, {})[clip] = holdout.score(contender).mean_psnr
    whole = scores.pop("whole")
    print(f"Whole: {fmean(whole.values()):.2f} dB\n\n| | Mean change | Lowest | Highest |\n|---|---:|---|---|")
    for name, row in scores.items():
        changes = sorted((row[clip] - whole[clip], clip) for clip in row)
        extremes = " | ".join(f"{change:+.2f} ({clip})" for change, clip in (changes[0], changes[-1]))
        print(f"| {name} | {fmean(change for change, _ in changes):+.2f} | {extremes} |")


if __name__ == "__main__":
    main()
