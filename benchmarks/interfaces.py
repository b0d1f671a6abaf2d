"""Time each interface as a user calls it, beside its plain limit or a peer, and print the table in README.md.

Commands are timed as whole processes, and Python calls in this one. `play` and the page have scripts of their own.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from programs import seconds
from sklearn.cluster import KMeans
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import Isomap
from sklearn.neighbors import KNeighborsRegressor

import framefill
from framefill.media.ffmpeg import executable

RATE, SMALL_FILES, PAIRS = 30, 20, 10
SAMPLES = (1000, 5000)

Task = Callable[[], object]


class Race(NamedTuple):
    name: str
    ours: Task
    peer_name: str
    peer: Task


def command(*arguments: str | Path) -> Task:
    return partial(seconds, [sys.executable, "-m", "framefill", *arguments, "--quiet"])


def ffmpeg(*arguments: object) -> Task:
    return partial(seconds, [executable(), "-v", "error", "-nostdin", "-y", *map(str, arguments)])


def looped(clip: Path, frames: int, result: Path) -> Path:
    """The clip's start, played forth and back to this length, with about a camera's bit rate."""
    both_ways = f"trim=end_frame={frames},split[a][b];[b]reverse[c];[a][c]concat,loop=-1:{2 * frames}"
    graph = f"{both_ways},setpts=N/{RATE}/TB,format=yuv420p"
    ffmpeg(
        "-i", clip, "-an", "-vf", graph, "-r", RATE, "-frames:v", frames, "-preset", "veryfast", "-crf", 18, result
    )()
    return result


def files(source: Path) -> Iterator[Race]:
    raw, result = source.with_name("doubled.y4m"), source.with_name("out.mp4")
    command(source, "-y", "-o", raw)()
    x264 = ffmpeg("-i", raw, "-c:v", "libx264", result)
    for quality in ("balanced", "fast"):
        job = command(source, "--quality", quality, "-y", "-o", result)
        yield Race(f"MP4 to MP4, `{quality}`", job, "x264's defaults alone, on the doubled frames", x264)


def folder(source: Path) -> Iterator[Race]:
    whole, parts = source.with_name("whole.mp4"), source.with_name("parts")
    parts.mkdir()
    each_second = "-f", "segment", "-segment_frames", ",".join(str(RATE * n) for n in range(1, SMALL_FILES))
    encoding = "-frames:v", RATE * SMALL_FILES, "-preset", "veryfast", "-crf", 18, "-g", RATE, "-sc_threshold", 0
    ffmpeg("-stream_loop", -1, "-i", source, *encoding, whole)()
    ffmpeg("-i", whole, "-c", "copy", *each_second, "-reset_timestamps", 1, parts / "%02d.mp4")()
    many, one = command(parts, "-y", "-o", f"{parts}-out/"), command(whole, "-y")
    yield Race(f"A folder of {SMALL_FILES} one-second files", many, "The same frames in one file", one)


def images(source: Path) -> Iterator[Race]:
    given, made = source.with_name("images"), source.with_name("new images")
    given.mkdir()
    ffmpeg("-i", source, "-frames:v", RATE, given / "%03d.png")()
    copies = ffmpeg("-r", RATE, "-i", given / "%03d.png", "-r", 2 * RATE, source.with_name("%03d.png"))
    yield Race(f"{RATE} PNG images", command(given, "-y", "-o", f"{made}/"), "FFmpeg writing each twice", copies)


def arrays(source: Path) -> Iterator[Race]:
    frames, raw = [*framefill.read_frames(source, end=2)], source.with_name("rgb.y4m")
    ffmpeg("-i", source, "-t", 2, "-pix_fmt", "yuv444p", raw)()

    def doubled(count: int) -> None:
        deque(framefill.interpolate_frames(frames[:count]), 0)

    def in_pairs() -> None:
        for pair in pairwise(frames[: PAIRS + 1]):
            framefill.between(*pair)

    doubled(4)  # It loads the kernels.
    job = partial(framefill.interpolate, raw, overwrite=True)
    yield Race("`interpolate_frames`", partial(doubled, len(frames)), "`interpolate` on raw 4:4:4 video", job)
    yield Race(f"`between`, {PAIRS} times", in_pairs, "`interpolate_frames`", partial(doubled, PAIRS + 1))


def scenes(source: Path) -> Iterator[Race]:
    scdet = ffmpeg("-i", source, "-vf", "scdet", "-f", "null", "-")
    yield Race("`scenes`", command("scenes", source), "FFmpeg's `scdet`", scdet)


def evaluate(source: Path) -> Iterator[Race]:
    scoring = command("evaluate", source, "--quality", "balanced", "--method", "motion")
    peer = ffmpeg("-i", source, "-vf", f"framestep=2,minterpolate=fps={RATE}", "-f", "null", "-")
    yield Race("`evaluate`, one preset", scoring, "minterpolate, which it also runs", peer)


def packing(source: Path) -> Iterator[Race]:
    packed, result = source.with_name("packed.mkv"), source.with_name("out.mp4")
    x264 = ffmpeg("-i", source, "-c:v", "libx264", "-crf", 28, result)
    yield Race("`pack`", command("pack", source, "-y", "-o", packed), "x264's defaults, at its CRF", x264)
    yield Race("`unpack`", command("unpack", packed, "-y", "-o", result), "x264's defaults, at its CRF", x264)


def estimators(count: int) -> Iterator[Race]:
    points, turn = make_swiss_roll(count, random_state=0)
    latents = turn[:, None]
    lqr, nearest = framefill.LQR(n_normal=1), KNeighborsRegressor()
    yield Race(
        "`LQR`",
        lambda: lqr.fit(latents, points).predict(latents),
        "`KNeighborsRegressor`",
        lambda: nearest.fit(latents, points).predict(latents),
    )
    ours, theirs = (kind(n_neighbors=10, n_components=2) for kind in (framefill.IsomapLQR, Isomap))
    yield Race("`IsomapLQR`", partial(ours.fit, points), "`Isomap`", partial(theirs.fit, points))
    means = partial(KMeans(16, n_init=5, random_state=0).fit, points)
    for kind in (framefill.LBF, framefill.MLBF, framefill.MKSVD):
        yield Race(
            f"`{kind.__name__}`", partial(kind(n_flats=16, dim=2, random_state=0).fit, points), "`KMeans`", means
        )


PARTS = {part.__name__: part for part in (files, folder, images, arrays, scenes, evaluate, packing)}


def timed(task: Task) -> float:
    began = time.perf_counter()
    task()
    return time.perf_counter() - began


def print_rows(races: Iterator[Race], input: str, rounds: int) -> None:
    """The two take turns, and each counts at its best."""
    for name, ours, peer_name, peer in races:
        own, other = map(min, zip(*((timed(ours), timed(peer)) for _ in range(rounds)), strict=True))
        print(f"| {name} | {input} | {own:.2f} | {peer_name} | {other:.2f} | {own / other:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", type=Path)
    parser.add_argument("--seconds", type=int, default=6, help="the length to which each clip is looped")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--parts", nargs="+", choices=[*PARTS, "estimators"], default=[*PARTS, "estimators"])
    arguments = parser.parse_args()
    print("| Interface | Input | Seconds | Beside | Seconds | Ratio |\n|---|---|--:|---|--:|--:|")
    for clip in arguments.clips:
        with tempfile.TemporaryDirectory() as place:
            source = looped(clip, RATE * arguments.seconds, Path(place, "in.mp4"))
            for name in filter(PARTS.__contains__, arguments.parts):
                Path(place, name).mkdir()
                races = PARTS[name](Path(shutil.copy(source, Path(place, name))))
                print_rows(races, f"{framefill.describe(source).height}p", arguments.rounds)
    for count in SAMPLES if "estimators" in arguments.parts else ():
        print_rows(estimators(count), f"{count:,} points", arguments.rounds)


if __name__ == "__main__":
    main()
