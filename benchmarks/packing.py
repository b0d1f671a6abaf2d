"""Run `framefill roundtrip` on each of several clips, and print the table of docs/packing.md."""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

import framefill
from framefill.evaluation.rate_distortion import bd_rate
from framefill.media.ffmpeg import file_url, running

ROWS = 288  # Taller clips are scaled down to this.
SHOWN_RATE = 1  # The second: CRF 33.
HEADING = """\
| Clip | Even | Packed | x265 | SVT-AV1 | Kept | Plain kB | Mean | Worst | Packed kB | Mean | Worst |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|"""


def measure(clip: Path, frames: int) -> tuple[list[float | None], list[str]]:
    """The BD-rates, and the cells that describe one rate."""
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "clip.y4m")
        with running(["-i", file_url(clip), "-frames:v", frames, "-vf", f"scale=-2:'min(ih,{ROWS})'", file_url(small)]):
            pass
        result = framefill.roundtrip(small, methods=["motion"], against=["hevc", "av1"])
    plain, _, packed, *_ = (curve.points[SHOWN_RATE] for curve in result.curves)
    cells = [f"{point.bytes / 1000:.1f} | {point.psnr:.2f} | {point.worst_psnr:.2f}" for point in (plain, packed)]
    changes = [bd_rate(result.curves[0].points, curve.points) for curve in result.curves[1:]]
    return changes, [f"{packed.kept}/{result.frames}", *cells]


def print_row(name: str, changes: list[float | None], cells: list[str]) -> None:
    percents = ["none" if change is None else f"{change:+.1f}%" for change in changes]
    print(f"| {' | '.join([name, *percents, *cells])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--frames", type=int, default=61, help="how many of each clip's first frames to use")
    arguments = parser.parse_args()
    print(HEADING)
    rows = []
    for clip in arguments.clips:
        changes, cells = measure(clip, arguments.frames)
        print_row(clip.stem, changes, cells)
        rows.append(changes)
    columns = zip(*rows, strict=True)
    print_row("mean", [None if None in column else fmean(column) for column in columns], [""] * 7)


if __name__ == "__main__":
    main()
