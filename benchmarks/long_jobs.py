"""Measure how long jobs scale, what chunks and resuming cost, and what a cluster could gain.

Run it on a quiet machine. It needs framefill[cluster], for psutil. The clip, by default the sample, is scaled,
repeated at 24 fps to the lengths needed, and doubled to MP4 with the defaults.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

import framefill
from framefill.jobs.job import plan_job
from framefill.jobs.run import run_whole
from framefill.media.ffmpeg import file_url, running
from framefill.pool import count_workers

SAMPLE = Path(__file__).parents[1] / "samples" / "sample.mp4"
SHORT_SECONDS, LONG_SECONDS, RESUME_SECONDS = 30, 300, 100
KILLED_AT = 0.7
ROUNDS = 3
SPAWN = multiprocessing.get_context("spawn")

Clips = Callable[[int], Path]  # from a length in seconds
Rows = Iterator[tuple[str, str]]


class Clock(framefill.Observer):
    """Times the work on frames, which a cluster shares out. It kills its process once the share `fatal` is past."""

    def __init__(self, fatal: float | None) -> None:
        self.fatal, self.working = fatal, SPAWN.RawValue("d")

    def begin(self, total: int | None, done: int = 0) -> None:
        self.began, self.total, self.done = time.perf_counter(), total or 0, done

    def advance(self, frames: int) -> None:
        self.working.value = time.perf_counter() - self.began
        if self.fatal and self.done >= round(self.fatal * self.total):
            psutil.Process().kill()
        self.done += frames


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    serial_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU-seconds, {self.megabytes:.0f} MB"

    def against(self, other: "Run", style: str) -> str:
        time, cpu = self.seconds / other.seconds, self.cpu_seconds / other.cpu_seconds
        return f"{time:{style}} times the time, {cpu:{style}} times the CPU time"


def in_chunks(source: Path, clock: Clock) -> None:
    framefill.interpolate(source, source.with_name("out.mp4"), overwrite=True, observer=clock)


def in_one_piece(source: Path, clock: Clock) -> None:
    run_whole(
        plan_job(source, source.with_name("out.mp4"), framefill.Settings(), overwrite=True), count_workers(None), clock
    )


def children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure(job: Callable[[Path, Clock], None], source: Path, kill_at: float | None = None) -> Run:
    """Run a job in a new process, and watch its memory together with FFmpeg's."""
    clock = Clock(kill_at)
    process = SPAWN.Process(target=job, args=(source, clock))
    began, cpu_before, peak = time.perf_counter(), children_cpu_seconds(), 0
    process.start()
    watched = psutil.Process(process.pid)
    while process.is_alive():
        with suppress(psutil.Error):
            # A child that has not yet become FFmpeg still shows its parent's memory.
            encoders = [child for child in watched.children() if "ffmpeg" in child.name()]
            peak = max(peak, sum(member.memory_info().rss for member in (watched, *encoders)))
        process.join(0.1)
    seconds = time.perf_counter() - began
    if process.exitcode and not kill_at:
        raise SystemExit(f"the job on {source.name} failed")
    return Run(seconds, children_cpu_seconds() - cpu_before, seconds - clock.working.value, peak / 1e6)


def length(clips: Clips) -> Rows:
    short, long = (measure(in_chunks, clips(seconds)) for seconds in (SHORT_SECONDS, LONG_SECONDS))
    yield f"{SHORT_SECONDS} s of video", str(short)
    yield f"{LONG_SECONDS} s of video", str(long)
    yield (
        "Ten times the length",
        f"{long.against(short, '.1f')}, {long.megabytes / short.megabytes:.2f} times the memory",
    )
    serial = long.serial_seconds / long.seconds
    yield f"Serial share at {LONG_SECONDS} s: start-up, checks and the join", f"{serial:.1%}"
    for workers in (8, 64):
        yield f"Speed-up that it allows on {workers} workers (estimate)", f"{1 / (serial + (1 - serial) / workers):.1f}"


def cost(clips: Clips) -> Rows:
    source = clips(SHORT_SECONDS)
    pairs = [(measure(in_chunks, source), measure(in_one_piece, source)) for _ in range(ROUNDS)]
    chunked, whole = (min(runs, key=lambda run: run.seconds) for runs in zip(*pairs, strict=True))
    yield f"Chunks against one piece, at {SHORT_SECONDS} s, best of {ROUNDS}", chunked.against(whole, ".3f")


def resume(clips: Clips) -> Rows:
    source = clips(RESUME_SECONDS)
    unbroken = measure(in_chunks, source)
    measure(in_chunks, source, KILLED_AT)
    rerun = measure(in_chunks, source)
    yield f"Rerun after a kill at {KILLED_AT:.0%} of {RESUME_SECONDS} s", rerun.against(unbroken, ".2f")


def repeat(pictures: Path, sound: Path, seconds: int) -> Path:
    result = pictures.with_name(f"{seconds}s.mp4")
    inputs = [part for path in (pictures, sound) for part in ("-stream_loop", -1, "-i", file_url(path))]
    with running([*inputs, "-map", "0:v", "-map", "1:a?", "-c", "copy", "-t", seconds, file_url(result)]):
        return result


def shrink(clip: Path, height: int, result: Path) -> Path:
    """Without reordered frames, the result can be cut at any length by copying."""
    options = ["-vf", f"setpts=N/24/TB,scale=-2:{height}", "-r", 24, "-an", "-bf", 0]
    with running(["-i", file_url(clip), *options, file_url(result)]):
        return result


def main() -> None:
    parts = {part.__name__: part for part in (length, cost, resume)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", nargs="?", type=Path, default=SAMPLE)
    parser.add_argument("--height", type=int, default=144, help="of the frames, in pixels (default: %(default)s)")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clips = partial(repeat, shrink(arguments.clip, arguments.height, Path(folder, "small.mp4")), arguments.clip)
        measure(in_one_piece, clips(1))  # The first run compiles the kernels.
        print("| Figure | Result |\n|---|---|")
        for part in arguments.parts:
            for name, result in parts[part](clips):
                print(f"| {name} | {result} |", flush=True)


if __name__ == "__main__":
    main()
