"""Measure each tier of framefill beside the peers that are installed, on a folder of clips.

quality  Every other frame is hidden and rebuilt, as `framefill evaluate` does: luma PSNR and SSIM.
speed    Whole processes double raw video: output frames per second (the best round) and peak memory.
scaling  For each tier, the gain from a second worker, and the time of factor 8 over that of factor 2.

All but quality use the first clip of each size, played forth and back, and need a quiet machine.
Results add up in OUT/results.json, so a run may be split in any way. It needs framefill[cluster], for psutil.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from peer_results import Results, draw, tables
from programs import Command, Program, framefill, installed, peak_megabytes, seconds

from framefill.evaluation.contenders import Contender
from framefill.evaluation.holdout import SHOWN_RATE, hold_out, pick, write_y4m
from framefill.media import Source, open_source
from framefill.media.writing.containers import BY_SUFFIX
from framefill.settings import QUALITIES

QUALITY_FRAMES = 61
TIMED_PIXELS, MOST_TIMED_FRAMES = 120_000_000, 600
SCALING_RUNS = {
    "one worker": ("--workers", "1"),
    "two workers": ("--workers", "2"),
    "factor 8": ("--workers", "2", "--factor", "8"),
}

Figures = dict[str, dict[str, float]]  # By program, then by what was measured.


def quality(source: Source, frames: int | None, programs: dict[str, Program], rounds: int) -> Figures:
    def score(program: Program) -> dict[str, float]:
        def run(shown: Path, result: Path, rate: object) -> None:
            seconds(program(shown, result))

        scored = holdout.score(Contender("", run))
        return {"psnr": scored.mean_psnr, "worst": float(min(scored.psnr)), "ssim": scored.mean_ssim}

    with hold_out(opening(source, frames or QUALITY_FRAMES), 2) as holdout:
        return {name: score(program) for name, program in programs.items()}


def speed(source: Source, frames: int | None, programs: dict[str, Program], rounds: int) -> Figures:
    def command(name: str) -> Command:
        result.unlink(missing_ok=True)
        return programs[name](clip, result)

    with forth_and_back(source, frames) as (clip, count):
        result = clip.with_name("result.y4m")
        for name in programs.keys() & QUALITIES:
            seconds(command(name))  # The first run may compile, which takes time and memory.
        megabytes = {name: peak_megabytes(command(name)) for name in programs}
        times = [{name: seconds(command(name)) for name in programs} for _ in range(rounds)]
    return {name: {"fps": 2 * count / min(t[name] for t in times), "megabytes": megabytes[name]} for name in programs}


def scaling(source: Source, frames: int | None, programs: dict[str, Program], rounds: int) -> Figures:
    figures = {}
    with forth_and_back(source, frames) as (clip, _):
        for tier in filter(programs.__contains__, QUALITIES):
            # The frames are thrown away: at factor 8, writing them would time the disk.
            commands = [framefill(tier, clip, Path("-"), *options) for options in SCALING_RUNS.values()]
            times = [[seconds(command) for command in commands] for _ in range(rounds)]
            one, two, eightfold = map(min, zip(*times, strict=True))
            figures[tier] = {"second_worker": one / two, "factor_8": eightfold / two}
    return figures


PARTS = {"quality": quality, "speed": speed, "scaling": scaling}


def opening(source: Source, frames: int) -> Source:
    times = source.frame_times()
    return replace(source, end=times[frames]) if frames < len(times) else source


@contextmanager
def forth_and_back(source: Source, frames: int | None) -> Iterator[tuple[Path, int]]:
    """A raw clip that is long enough to time, and its length."""
    count = frames or min(TIMED_PIXELS // (source.width * source.height), MOST_TIMED_FRAMES)
    with hold_out(opening(source, count), 2) as holdout, tempfile.TemporaryDirectory() as folder:
        last, clip = len(holdout.times) - 1, Path(folder, "clip.y4m")
        order = islice(cycle([*range(last), *range(last, 0, -1)]), count)
        write_y4m(clip, pick(holdout.truth, order), holdout.picture, SHOWN_RATE)
        yield clip, count


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS, help="name none to print saved results")
    parser.add_argument("--clips", nargs="+", metavar="NAME", help="only these clips, named without their suffix")
    parser.add_argument("--frames", nargs="+", default=[], metavar="[NAME=]N", help="the length of all clips, or one")
    parser.add_argument("--programs", nargs="+", metavar="NAME", help="only these, such as fast mvtools-stock")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each command (default: 3)")
    parser.add_argument("--mvtools-python", default=sys.executable, metavar="PYTHON", help="one that has MVTools")
    parser.add_argument("--out", type=Path, default=Path("benchmark-results"), help="for the results and the plot")
    return parser.parse_args()


def chosen(found: dict, names: list[str] | None) -> dict:
    if missing := set(names or ()) - set(found):
        raise SystemExit(f"{', '.join(sorted(missing))}: not among {', '.join(found)}")
    return {name: found[name] for name in names or found}


def clips_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.iterdir()) if path.suffix.lower() in BY_SUFFIX}


def lengths_of(texts: list[str]) -> dict[str, int]:
    """Frames by a clip's name. The empty name stands for all others."""
    return {name: int(count) for name, _, count in (text.rpartition("=") for text in texts)}


def main() -> None:
    arguments = parse()
    sources = {name: open_source(path) for name, path in chosen(clips_in(arguments.folder), arguments.clips).items()}
    by_size = {f"{source.width}x{source.height}": name for name, source in reversed(sources.items())}
    programs = chosen(installed(arguments.mvtools_python), arguments.programs)
    lengths = lengths_of(arguments.frames)

    arguments.out.mkdir(parents=True, exist_ok=True)
    saved = arguments.out / "results.json"
    results: Results = json.loads(saved.read_text(encoding="utf-8")) if saved.exists() else {}
    for part in arguments.parts:
        for row, name in ({name: name for name in sources} if part == "quality" else by_size).items():
            print(f"{part}: {name}", file=sys.stderr)
            figures = PARTS[part](sources[name], lengths.get(name, lengths.get("")), programs, arguments.rounds)
            for program, measures in figures.items():
                for measure, value in measures.items():
                    results.setdefault(measure, {}).setdefault(row, {})[program] = value
            saved.write_text(json.dumps(results, indent=2), encoding="utf-8")
    print(*tables(results), sep="\n\n")
    if {"psnr", "fps"} <= results.keys():
        draw(results, arguments.out / "quality-speed.png")


if __name__ == "__main__":
    main()
