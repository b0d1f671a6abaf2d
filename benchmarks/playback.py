"""Play a film in mpv without a screen, and print the figures of docs/live.md. It needs Linux."""

import argparse
import json
import random
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from statistics import median
from typing import IO

from programs import Command, seconds

NO_SCREEN = ("--no-config", "--vo=null", "--ao=null")
SEEKS, SECONDS_BETWEEN = 12, 1.5


def play_in_full(command: Command) -> None:
    elapsed, used = seconds(command), resource.getrusage(resource.RUSAGE_CHILDREN)
    cores = (used.ru_utime + used.ru_stime) / elapsed
    print(f"In full: {elapsed:.1f} s, {cores:.2f} cores with mpv, {used.ru_maxrss * 1024 / 1e6:.0f} MB without it")


def seek_times(command: Command) -> Iterator[float]:
    """From each command to seek until mpv has the picture. The places are random, and the same in every run."""
    places = random.Random(0)
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX) as connection,
        subprocess.Popen([*command, f"--input-ipc-server={folder}/ipc"], stdin=subprocess.DEVNULL) as process,
    ):
        while connection.connect_ex(f"{folder}/ipc") and process.poll() is None:
            time.sleep(0.005)
        events = connection.makefile()
        wait_for_picture(events)
        for _ in range(SEEKS):
            time.sleep(SECONDS_BETWEEN)
            began = time.perf_counter()
            connection.sendall(f"seek {places.uniform(0, 90)} absolute-percent+exact\n".encode())
            wait_for_picture(events)
            yield time.perf_counter() - began
        connection.sendall(b"quit\n")


def wait_for_picture(events: IO[str]) -> None:
    while json.loads(events.readline()).get("event") != "playback-restart":
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film")
    parser.add_argument("--only-seeks", action="store_true")
    arguments = parser.parse_args()
    ours = [sys.executable, "-m", "framefill", "play", arguments.film, "--", *NO_SCREEN]
    if not arguments.only_seeks:
        play_in_full(ours)
    for name, command in {
        "framefill": ours,
        "mpv alone": ["mpv", "--really-quiet", *NO_SCREEN, arguments.film],
    }.items():
        times = [*seek_times(command)]
        print(f"Seeks in {name}: median {median(times):.2f} s, longest {max(times):.2f} s")


if __name__ == "__main__":
    main()
