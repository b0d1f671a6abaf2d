"""Double the rate of each clip with the default settings, and print the table of sizes in docs/files.md."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median

from programs import seconds

from framefill.media import open_source
from framefill.media.ffmpeg import executable, file_url, running

VMAF_STEP = 7  # It is odd, so that new frames and the source's own are scored alike.
HEADING = """\
| Clip | Source | Result | Growth | VMAF | Time | Earlier growth | Earlier time |
|---|---|---|--:|--:|--:|--:|--:|"""


def fill(source: Path, result: Path, checkout: Path, *options: str) -> float:
    """The seconds that the code in `checkout` takes."""
    start = f"import sys; sys.path.insert(0, {str(checkout)!r}); from framefill.cli import main; main()"
    return seconds([sys.executable, "-c", start, source, "--quiet", "--overwrite", "-o", result, *options])


def vmaf(result: Path, raw: Path) -> float:
    graph = f"[0]settb=1,setpts=N[a];[1]settb=1,setpts=N[b];[a][b]libvmaf=n_subsample={VMAF_STEP}"
    command = [
        executable(),
        "-nostdin",
        "-i",
        file_url(result),
        "-i",
        file_url(raw),
        "-lavfi",
        graph,
        "-f",
        "null",
        "-",
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return float(re.findall(r"VMAF score: (\S+)", log)[0])


def measure(clip: Path, frames: int, earlier: Path) -> tuple[list[str], list[float]]:
    here = Path(__file__).resolve().parents[1]
    with tempfile.TemporaryDirectory() as folder:
        source, result, old = (Path(folder, name + clip.suffix) for name in ("source", "result", "old"))
        with running(["-i", file_url(clip), "-map", "0:v:0", "-frames:v", frames, "-c", "copy", file_url(source)]):
            pass
        fill(source, raw := Path(folder, "raw.mkv"), here, "--lossless", "--codec", "h264")
        time, old_time = fill(source, result, here), fill(source, old, earlier)
        growth, old_growth = (path.stat().st_size / source.stat().st_size for path in (result, old))
        given, written = open_source(source), open_source(result)
        cells = [clip.stem, f"{given.width}x{given.height} {given.reader.codec}", written.reader.codec]
        return cells, [growth, vmaf(result, raw), time, old_growth, old_time]


def print_row(cells: list[str], figures: list[float]) -> None:
    texts = [
        form.format(x) for form, x in zip(("{:.2f}", "{:.1f}", "{:.1f} s", "{:.2f}", "{:.1f} s"), figures, strict=True)
    ]
    print(f"| {' | '.join(cells + texts)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--earlier", type=Path, required=True, help="a checkout of the release to compare with")
    parser.add_argument("--frames", type=int, default=72, help="how many of each clip's first frames to use")
    arguments = parser.parse_args()
    print(HEADING)
    rows = []
    for clip in arguments.clips:
        cells, figures = measure(clip, arguments.frames, arguments.earlier.resolve())
        print_row(cells, figures)
        rows.append(figures)
    for average in (median, fmean):
        print_row([average.__name__.lstrip("f"), "", ""], [average(column) for column in zip(*rows, strict=True)])


if __name__ == "__main__":
    main()
