"""Double the rate of each clip, and print the table of sizes in docs/files.md."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median

import av

from framefill.media import open_source
from framefill.media.ffmpeg import executable, file_url, running

VMAF_STEP = 7  # It is odd, so that new frames and the source's own are scored alike.
FORMATS = ("{:.2f}", "{:.1f}", "{:.1f} s")
HEADING = """\
| Clip | Source | Result | Growth | VMAF | CPU time |
|---|---|---|--:|--:|--:|"""


def fill(source: Path, result: Path, *options: str) -> float:
    """The processor seconds that framefill takes, with its encoder."""
    before = os.times()
    subprocess.run(
        [sys.executable, "-m", "framefill", source, "--quiet", "--overwrite", "-o", result, *options], check=True
    )
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def vmaf(result: Path, raw: Path) -> float:
    graph = f"[0]settb=1,setpts=N[a];[1]settb=1,setpts=N[b];[a][b]libvmaf=n_subsample={VMAF_STEP}"
    inputs = ["-i", file_url(result), "-i", file_url(raw)]
    command = [executable(), "-nostdin", *inputs, "-lavfi", graph, "-f", "null", "-"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return float(re.findall(r"VMAF score: (\S+)", log)[0])


def unbroken_frames(clip: Path, most: int) -> int:
    """How many packets to copy. A cut among B-frames would leave a gap in time."""
    with av.open(clip) as container:
        stamps = [packet.pts for packet in container.demux(video=0) if packet.pts is not None]
    shown = sorted(stamps)
    return max(count for count in range(1, most + 1) if sorted(stamps[:count]) == shown[:count])


def measure(clip: Path, frames: int, quality: str, options: list[str]) -> tuple[list[str], list[float]]:
    count = unbroken_frames(clip, frames)
    with tempfile.TemporaryDirectory() as folder:
        source, result = (Path(folder, name + clip.suffix) for name in ("source", "result"))
        with running(["-i", file_url(clip), "-map", "0:v:0", "-frames:v", count, "-c", "copy", file_url(source)]):
            pass
        fill(source, raw := Path(folder, "raw.mkv"), "--quality", quality, "--lossless", "--codec", "h264")
        time = fill(source, result, "--quality", quality, *options)
        given, written = open_source(source), open_source(result)
        cells = [clip.stem, f"{given.width}x{given.height} {given.reader.codec}", written.reader.codec]
        figures = [result.stat().st_size / source.stat().st_size, vmaf(result, raw), time]
        return cells, figures


def print_row(cells: list[str], figures: list[float]) -> None:
    print(f"| {' | '.join([*cells, *map(str.format, FORMATS, figures)])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--frames", type=int, default=72, help="how many of each clip's first frames to use")
    parser.add_argument("--quality", default="balanced")
    parser.add_argument("--options", type=str.split, default=[], help='for framefill, as in --options="--size small"')
    arguments = parser.parse_args()
    print(HEADING)
    rows = []
    for clip in arguments.clips:
        cells, figures = measure(clip, arguments.frames, arguments.quality, arguments.options)
        print_row(cells, figures)
        rows.append(figures)
    columns = [*zip(*rows, strict=True)]
    print_row(["Median", "", ""], [median(column) for column in columns])
    print_row(["Mean", "", ""], [fmean(column) for column in columns])


if __name__ == "__main__":
    main()
