"""Double the frame rate of an 8-bit 4:2:0 .y4m file with MVTools: mvtools.py stock|tuned INPUT OUTPUT.

It runs without framefill, on any Python that has numpy, vapoursynth and vapoursynth-mvtools.
"""

import sys
from pathlib import Path

import numpy as np
import vapoursynth
from vapoursynth import VideoFrame, VideoNode, core

MARKER_BYTES = len(b"FRAME\n")
DIRECTIONS = (True, False)  # Backward, then forward.


def load(path: Path) -> VideoNode:
    """VapourSynth comes with no file reader. This one maps only the frame that is asked for."""
    with path.open("rb") as file:
        header = file.readline()
    width, height, rate = (word[1:] for word in header.decode().split()[1:4])
    top, bottom = map(int, rate.split(":"))
    samples = int(width) * int(height) * 3 // 2
    count = (path.stat().st_size - len(header)) // (MARKER_BYTES + samples)
    empty = core.std.BlankClip(None, int(width), int(height), vapoursynth.YUV420P8, count, top, bottom)

    def renderer(n: int, f: VideoFrame) -> VideoFrame:
        rest = np.memmap(path, np.uint8, "r", len(header) + n * samples + (n + 1) * MARKER_BYTES, samples)[:]
        painted = f.copy()
        for plane in map(np.asarray, painted):
            plane[:], rest = rest[: plane.size].reshape(plane.shape), rest[plane.size :]
        return painted

    return core.std.ModifyFrame(empty, empty, renderer)


def stock(clip: VideoNode, levels: VideoNode) -> VideoNode:
    """BlockFPS with the default settings."""
    vectors = [core.mv.Analyse(levels, isb=backward) for backward in DIRECTIONS]
    return core.mv.BlockFPS(clip, levels, *vectors, num=2 * clip.fps_num, den=clip.fps_den)


def tuned(clip: VideoNode, levels: VideoNode) -> VideoNode:
    """FlowFPS on overlapping blocks of 16 pixels, refined to 8."""
    rough = (core.mv.Analyse(levels, isb=backward, blksize=16, overlap=8, search=3) for backward in DIRECTIONS)
    vectors = [core.mv.Recalculate(levels, field, thsad=100, blksize=8, overlap=4) for field in rough]
    return core.mv.FlowFPS(clip, levels, *vectors, num=2 * clip.fps_num, den=clip.fps_den, thscd1=1200, thscd2=200)


def main(setting: str, source: str, result: str) -> None:
    clip = load(Path(source))
    doubled = {"stock": stock, "tuned": tuned}[setting](clip, core.mv.Super(clip, pel=2))
    with Path(result).open("wb") as file:
        doubled.output(file, y4m=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
