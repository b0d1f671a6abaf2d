"""The programs that are compared, and how one run of a program is measured."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from framefill.evaluation.holdout import SHOWN_RATE
from framefill.media.ffmpeg import executable
from framefill.settings import QUALITIES

Command = Sequence[str | Path]
Program = Callable[[Path, Path], Command]  # From an input and an output, both .y4m, to the command that doubles it.

POLL_SECONDS = 0.01


def framefill(tier: str, source: Path, result: Path, *options: str) -> Command:
    return [sys.executable, "-m", "framefill", source, "--quality", tier, "--quiet", "-o", result, *options]


def ffmpeg(options: str, source: Path, result: Path) -> Command:
    graph = f"minterpolate=fps={2 * SHOWN_RATE}{options}"
    return [executable(), "-v", "error", "-nostdin", "-i", source, "-vf", graph, result]


def mvtools(python: str, setting: str, source: Path, result: Path) -> Command:
    return [python, Path(__file__).with_name("mvtools.py"), setting, source, result]


def installed(mvtools_python: str) -> dict[str, Program]:
    programs: dict[str, Program] = {tier: partial(framefill, tier) for tier in QUALITIES}
    programs |= {"blend": partial(ffmpeg, ":mi_mode=blend:scd=none"), "minterpolate": partial(ffmpeg, "")}
    probe = [mvtools_python, "-c", "import numpy, vapoursynth; vapoursynth.core.mv"]
    if subprocess.run(probe, capture_output=True, check=False).returncode:
        print(f"MVTools is left out: {mvtools_python} cannot load it", file=sys.stderr)
        return programs
    return programs | {f"mvtools-{mode}": partial(mvtools, mvtools_python, mode) for mode in ("stock", "tuned")}


def seconds(command: Command) -> float:
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def peak_megabytes(command: Command) -> float:
    """The most resident memory of the process and its children. Watching takes time, so this run is not timed."""
    peak = 0
    with psutil.Popen(command) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(part.memory_info().rss for part in (process, *process.children(recursive=True))))
            time.sleep(POLL_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e6
