"""The command that reruns every experiment."""

from pathlib import Path

import click

from experiments import flats, lqr
from experiments.report import Report

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.option("--teapots", type=EXISTING_FILE, help="teapots100.mat, the rotating teapot of Weinberger and Saul.")
@click.option("--foreman", type=EXISTING_FILE, help="The 300 frames of the Foreman sequence, as a video file.")
@click.option("--runs", type=click.IntRange(1), default=100, help="Runs of MLBF; MKSVD and the robots get a tenth.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="results", help="Folder for results.")
def main(teapots: Path | None, foreman: Path | None, runs: int, out: Path) -> None:
    """Rerun the experiments of both theses, print our figures beside theirs, and draw the plots."""
    report, fewer_runs = Report(out), max(1, runs // 10)
    for option, path, experiment in ("--teapots", teapots, lqr.teapot), ("--foreman", foreman, lqr.foreman):
        if path:
            experiment(report, path)
        else:
            report.say(f"Skipped: the experiment that needs {option} PATH.")
    lqr.point_sets(report)
    lqr.robots(report, fewer_runs)
    lqr.noise(report)
    flats.published(report, runs)
    flats.scale(report)
    flats.improvements(report, runs)
    flats.locality(report, runs)
    flats.mksvd(report, fewer_runs)
    flats.other_options(report)
    if report.missed:
        raise click.ClickException("targets missed: " + "; ".join(report.missed))


if __name__ == "__main__":
    main()
