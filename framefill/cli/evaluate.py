"""`framefill evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from framefill.cli import options
from framefill.cli.console import say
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
  framefill evaluate clip.mp4 --method lqr --method linear
"""


@click.command(cls=options.Command, epilog=EXAMPLES)
@options.one_input()
@option(PART, "--start", metavar="TIME", help="Where to begin: seconds or [HH:]MM:SS. By default, near the middle.")
@option(PART, "--end", metavar="TIME", help="Where to stop. By default, after at most 300 frames.")
@options.input_fps(PART)
@option(PART, "--factor", type=int, metavar="N", help="Keep one frame in N, from 2 to 8.  [default: 2]")
@options.several("--method", "methods", METHODS, "motion and blend")
@options.several("--quality", "qualities", QUALITIES, "all, for the method motion")
@options.scenes
@option(RESULTS, "--json", "as_json", is_flag=True, help="Print JSON, with each frame's score, in place of the table.")
@option(RESULTS, "--html", metavar="FILE.html", help="Also write a page with charts and the worst frames.")
@options.overwrite
@options.workers
@options.quiet
@temporary_font_cache()
def command(input: str, as_json: bool, quiet: bool, **choices: Any) -> None:
    """Find out how well framefill does on your footage.

    Frames are hidden, rebuilt by framefill and by FFmpeg's minterpolate, and compared with the truth. A real job
    sees every frame, so it has shorter gaps to fill than this test.
    """
    from framefill.evaluation.evaluate import evaluate

    given = {name: value for name, value in choices.items() if value not in (None, ())}
    with ProgressBar(Path(input).name, quiet) as bar:
        evaluation = evaluate(input, observer=bar, **given)
    click.echo(json.dumps(_record(evaluation), indent=2) if as_json else _table(evaluation))
    tell_remarks(evaluation.warnings, evaluation.notes, quiet)
    if "html" in given and not quiet:
        say(f"Wrote {given['html']}")


def _table(evaluation: "Evaluation") -> str:
    rows = (f"{name:<16}" + "".join(f"{cell:>10}" for cell in cells) for name, *cells in evaluation.table)
    return "\n".join([evaluation.summary, "", *rows])


def _record(evaluation: "Evaluation") -> dict[str, Any]:
    return {
        "input": str(evaluation.input),
        "factor": evaluation.factor,
        "start_seconds": float(evaluation.start),
        "end_seconds": float(evaluation.end),
        "frame_seconds": [round(float(time), 6) for time in evaluation.times],
        "results": [
            {
                "name": score.name,
                "psnr": round(score.mean_psnr, 3),
                "worst_psnr": round(min(score.psnr), 3),
                "ssim": round(score.mean_ssim, 5),
                "frames_per_second": round(score.frames_per_second, 1),
                "frame_psnr": [round(value, 3) for value in score.psnr],
                "frame_ssim": [round(value, 5) for value in score.ssim],
            }
            for score in evaluation.scores
        ],
        "notes": evaluation.notes,
        "warnings": evaluation.warnings,
    }
