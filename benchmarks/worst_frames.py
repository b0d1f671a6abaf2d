"""Measure the debris in the worst new frames of a folder of clips, without the fallback and with it.

Each clip is doubled at its own pace, thinned to every third frame, and thinned to every second and shown on twos.
A switch is a change between falling back and not, from one gap to the next. Many of them would flicker.
"""

import argparse
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from peers import clips_in

import framefill
from framefill.evaluation.debris import SHORTER_SIDE, debris
from framefill.media.ffmpeg import executable

PACES = {"Own pace": (1, 1), "Thinned": (3, 1), "On twos": (2, 2)}  # which frames are taken, and how long each is held
RATE, PICTURES, WORST = 24, 9, 3


def paced(clip: Path, step: int, hold: int, result: Path) -> None:
    size = f"scale=-2:'min(ih,{SHORTER_SIDE})'"
    graph = f"select='not(mod(n,{step}))',{size},trim=end_frame={PICTURES},setpts=N*{hold}/{RATE}/TB,fps={RATE}"
    command: list[str | Path] = [executable(), "-v", "fatal", "-y", "-i", clip, "-vf", graph, "-pix_fmt", "yuv420p"]
    subprocess.run([*command, result], check=True)


def measure(source: Path, hold: int, quality: str, fallback: float) -> tuple[float, float, float]:
    """The debris of the worst frames, and the shares of the gaps that fall back and that switch."""
    result, length = source.with_name("result.y4m"), 2 * hold
    report = framefill.interpolate(source, result, quality=quality, fallback=fallback, overwrite=True)
    frames = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in framefill.read_frames(result)]
    gaps = list(pairwise(range(0, len(frames), length)))
    shares = [debris(frames[start + hold], (frames[start], frames[end])) for start, end in gaps]
    lost = np.isin(range(len(gaps)), [round(2 * RATE * each.time) // length for each in report.lost_motion])
    return float(np.mean(sorted(shares)[-WORST:])), float(lost.mean()), float(np.diff(lost).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth clip")
    parser.add_argument("--quality", default="balanced")
    arguments = parser.parse_args()
    clips = list(clips_in(arguments.folder).values())[:: arguments.every]
    print(f"| {len(clips)} clips | Debris without | With | Gaps that fall back | Switches | Clips made worse |")
    print("|---|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (step, hold) in PACES.items():
            rows, source = [], Path(folder, "source.y4m")
            for clip in clips:
                paced(clip, step, hold, source)
                default = measure(source, hold, arguments.quality, framefill.Settings.fallback)
                rows.append((measure(source, hold, arguments.quality, 0)[0] if default[1] else default[0], *default))
            (without, within, lost, switches), worse = np.mean(rows, 0), sum(row[1] > row[0] for row in rows)
            print(f"| {name} | {without:.2f}% | {within:.2f}% | {lost:.0%} | {switches:.0%} | {worse} |", flush=True)


if __name__ == "__main__":
    main()
