"""The command that reruns every experiment."""

from collections.abc import Callable
from math import ceil
from pathlib import Path

import av
import click
import numpy as np
from scipy.io.matlab import MatReadError

from experiments import datasets, flats, lqr
from experiments.report import Report

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.option("--teapots", type=EXISTING_FILE, help="teapots100.mat, the rotating teapot of Weinberger and Saul.")
@click.option("--foreman", type=EXISTING_FILE, help="The 300 frames of the Foreman sequence, as a video file.")
@click.option(
    "--runs", type=click.IntRange(1), default=100, help="Runs of MLBF and draws of point sets; the rest get fewer."
)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="results", help="Folder for results.")
def main(teapots: Path | None, foreman: Path | None, runs: int, out: Path) -> None:
    """Rerun the experiments of both theses, print our figures beside theirs, and draw the plots."""
    report, fifth, tenth = Report(out), ceil(runs / 5), ceil(runs / 10)
    if teapots:
        lqr.teapot(report, _read(datasets.teapots, teapots, 100))
    else:
        report.say("Skipped the teapot: give --teapots PATH.")
    if foreman:
        lqr.foreman(report, _read(datasets.foreman, foreman, 300))
    else:
        report.say("Skipped Foreman: give --foreman PATH.")
    lqr.point_sets(report, runs)
    lqr.robots(report, tenth)
    lqr.noise(report, fifth)
    flats.published(report, runs)
    flats.scale(report)
    flats.improvements(report, fifth)
    flats.locality(report, fifth)
    flats.mksvd(report, tenth)
    flats.other_options(report)
    report.conclude()


def _read(load: Callable[[Path], np.ndarray], path: Path, count: int) -> np.ndarray:
    try:
        pictures = load(path)
    except (LookupError, ValueError, OSError, MatReadError, av.FFmpegError) as error:
        raise click.ClickException(f"{path} is not the {load.__name__} data: {error}") from error
    if len(pictures) != count:
        raise click.ClickException(f"{path} holds {len(pictures)} pictures, and the {load.__name__} data has {count}")
    return pictures


if __name__ == "__main__":
    main()
