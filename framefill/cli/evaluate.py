"""`framefill evaluate`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from framefill.cli import options
from framefill.cli.console import say, show
from framefill.cli.options import option
from framefill.cli.plotting import temporary_font_cache
from framefill.cli.progress import ProgressBar
from framefill.cli.summary import tell_remarks
from framefill.settings import QUALITIES
from framefill.settings.methods import METHODS

if TYPE_CHECKING:
    from framefill.evaluation.scores import Evaluation

PART, RESULTS = "The test", "Results"

EXAMPLES = """\
Examples:
  framefill evaluate clip.mp4 --html report.html       the three tiers, a cross-fade and minterpolate
  framefill evaluate film.mkv --start 12:30 --json     a few seconds from there, for a program
  framefill evaluate clip.mp4 --method lqr --method linear --lqr k_linear=2
  framefill evaluate vimeo_triplet --against theirs    a benchmark, with another method's frames
"""


@click.command(cls=options.Command, epilog=EXAMPLES)
@options.inputs("INPUT...")
@option(PART, "--start", metavar="TIME", help="Where to begin: seconds or [HH:]MM:SS. By default, near the middle.")
@option(PART, "--end", metavar="TIME", help="Where to stop. By default, after at most 300 frames.")
@options.input_fps(PART)
@option(PART, "--factor", type=int, metavar="N", help="Keep one frame in N, from 2 to 8.  [default: 2]")
@option(PART, "--against", multiple=True, metavar="FRAMES", help="Also score this video or folder. May be repeated.")
@options.several("--method", "methods", METHODS, "motion and blend")
@options.several("--quality", "qualities", QUALITIES, "all, for the method motion")
@options.pictures
@options.repair
@option(RESULTS, "--json", "as_json", is_flag=True, help="Print JSON, with each frame's score, in place of the table.")
@option(RESULTS, "--html", metavar="FILE.html", help="Also write a page with charts and the worst frames.")
@options.overwrite
@options.workers
@options.quiet
@temporary_font_cache()
def command(inputs: tuple[str, ...], as_json: bool, quiet: bool, **choices: Any) -> None:
    """Find out how well framefill does on your footage.

    An INPUT is a video, or a folder of videos, of images or of triplets. Frames are hidden, rebuilt by framefill and by
    FFmpeg's minterpolate, and compared with the truth. A real job sees every frame, so its gaps are shorter.
    """
    from framefill.evaluation.evaluate import evaluate

    given = {name: value for name, value in choices.items() if value not in (None, ())}
    with ProgressBar(Path(inputs[0]).name if len(inputs) == 1 else "evaluate", quiet) as bar:
        evaluations = evaluate(inputs, observer=bar, **given)
    is_single = [one.input.absolute() for one in evaluations] == [Path(inputs[0]).absolute()] and len(inputs) == 1
    if as_json:
        records = [*map(_record, evaluations)]
        click.echo(json.dumps(records[0] if is_single else records, indent=2))
    else:
        show(*_lines(evaluations))
    for one in evaluations:
        tell_remarks(one.warnings, [note if is_single else f"{one.input.name}: {note}" for note in one.notes], quiet)
    if "html" in given and not quiet:
        say(f"Wrote {given['html']}")


def _lines(evaluations: "list[Evaluation]") -> Iterator[str]:
    from framefill.evaluation.scores import short_names, table

    rows, is_several = table(evaluations), len(evaluations) > 1
    titles = [f"{name}: " * is_several for name in short_names(evaluations)]
    yield from (title + one.summary for title, one in zip(titles, evaluations, strict=True))
    yield ""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        names = [cell.ljust(width) for cell, width in zip(row[: 1 + is_several], widths, strict=False)]
        yield "  ".join(names) + "".join(f"{cell:>10}" for cell in row[len(names) :])
    worst = [
        f"  {title}{score.name}: "
        + ", ".join(f"{one.labels[at]} ({score.debris[at]:.2f}%)" for at in score.most_debris)
        for title, one in zip(titles, evaluations, strict=True)
        for score in one.scores
        if score.most_debris
    ]
    yield from ["", "The frames with the most debris:", *worst] if worst else ()


def _record(evaluation: "Evaluation") -> dict[str, Any]:
    return {
        "input": str(evaluation.input),
        "factor": evaluation.factor,
        "start_seconds": float(evaluation.start),
        "end_seconds": float(evaluation.end),
        "frame_seconds": [round(float(time), 6) for time in evaluation.times],
        "triplets": evaluation.triplets,
        "results": [
            {
                "name": score.name,
                "psnr": round(score.mean_psnr, 3),
                "worst_psnr": round(min(score.psnr), 3),
                "ssim": round(score.mean_ssim, 5),
                "worst_debris": round(max(score.debris), 3),
                "frames_per_second": score.frames_per_second and round(score.frames_per_second, 1),
                "frame_psnr": [round(value, 3) for value in score.psnr],
                "frame_ssim": [round(value, 5) for value in score.ssim],
                "frame_debris": [round(value, 3) for value in score.debris],
            }
            for score in evaluation.scores
        ],
        "notes": evaluation.notes,
        "warnings": evaluation.warnings,
    }
