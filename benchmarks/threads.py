"""Measure what limits framefill on many cores, with py-spy, and estimate the speed-up that is left.

Two things cannot be shared among threads: the time for which Python's lock is held, and the work of the main thread,
which reads, analyses and writes. Both are given as fractions of all work, without imports and the loading of kernels.
On N cores, a job takes at least the larger of them and 1/N. A real machine gains less than that.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from peers import forth_and_back
from programs import Command, framefill, seconds

from framefill.media import open_source

START_UP = ("_find_and_load", "_run_new_variant")
IN_POOL = ("measure.<locals>.", "render.<locals>.fit", "render.<locals>.<lambda>")
CORES = (8, 16)


def stacks(command: Command, *options: str) -> Iterator[tuple[str, int]]:
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "stacks")
        # At a higher rate it falls behind in a long write, and catches up while the lock is held.
        # With --nonblocking, it loses many of the samples in which Python runs.
        spy = ["py-spy", "record", "--rate", "100", "--format", "raw", "--output", record, *options]
        subprocess.run([*spy, "--", *command], stdout=subprocess.DEVNULL, check=False)  # type: ignore[list-item]
        for line in record.read_text(encoding="utf-8").splitlines():
            stack, _, count = line.rpartition(" ")
            if "write_frames" in stack and not any(name in stack for name in START_UP):
                yield stack, int(count)


def fractions(command: Command, samples: int) -> tuple[float, float]:
    """Of the lock and of the main thread. The two kinds of run take turns, since the machine's speed drifts."""
    whole = locked = serial = 0
    while whole < samples:
        for stack, count in stacks(command):
            whole += count
            serial += count * all(name not in stack for name in IN_POOL)
        locked += sum(count for _, count in stacks(command, "--gil"))
    return locked / whole, serial / whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--samples", type=int, default=3000)
    arguments = parser.parse_args()
    print("| Size | Quality | Lock | Main thread | At most, on 8 and 16 cores |\n|---|---|---:|---:|---:|")
    for source in map(open_source, arguments.clips):
        with forth_and_back(source, None) as (clip, _):
            for tier in ("fast", "balanced"):
                seconds(command := framefill(tier, clip, clip.with_name("result.y4m"), "--workers", "1", "-y"))
                lock, serial = fractions(command, arguments.samples)
                gains = " and ".join(f"{1 / max(lock, serial, 1 / cores):.1f}" for cores in CORES)
                print(f"| {source.width}x{source.height} | {tier} | {lock:.0%} | {serial:.0%} | {gains} |", flush=True)


if __name__ == "__main__":
    main()
