"""The main command."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from framefill import __version__
from framefill.cli import SUBCOMMANDS, options
from framefill.cli.console import complain, describe
from framefill.cli.options import ENCODING, FILES, PICTURES, RUNNING, option
from framefill.cli.progress import ProgressBar
from framefill.cli.summary import record, summarise
from framefill.errors import FramefillError, ReaderLeft
from framefill.settings import STREAM_FORMATS, Settings
from framefill.settings.methods import STAGES
from framefill.settings.parsing import LARGEST_FACTOR

TIMING, REPAIR = "Rate and speed", "Repair"

EXAMPLES = """\
Examples:
  framefill clip.mp4                              twice the frame rate, in a new file beside it
  framefill film.mkv --fps 60 -o smooth.mkv       a constant 60 frames per second
  framefill jump.mov --slow 4 --start 3 --end 5   two seconds in slow motion
  framefill film.mkv --compare --end 5            a preview, with the original beside it
  framefill screen.mkv --repair                   rebuild dropped and repeated frames
  framefill shots/ --input-fps 12 -o frames/      images in, images out
"""
OTHER_COMMANDS = "".join(f"  framefill {name:<10}{purpose}\n" for name, purpose in SUBCOMMANDS.items())


@click.command(cls=options.Command, epilog=f"{EXAMPLES}\nOther commands, each with its own --help:\n{OTHER_COMMANDS}")
@options.inputs("INPUT...")
@option(
    FILES,
    "-o",
    "--output",
    metavar="OUTPUT",
    help="A file, DIR/ for numbered images, or - for .y4m on standard output. With several inputs, the folder"
    " for their results. By default, a new file beside the input.",
)
@option(FILES, "--container", type=click.Choice(STREAM_FORMATS), help="With -o -, stream this, sound included.")
@options.input_fps(FILES)
@option(
    FILES,
    "--start",
    metavar="TIME",
    help="Skip the input before this time: seconds, [HH:]MM:SS, a timecode, or a frame such as 120f.",
)
@option(FILES, "--end", metavar="TIME", help="Skip the input from this time on.")
@option(TIMING, "--factor", metavar="F", help=f"Multiply the frame rate by F, at most {LARGEST_FACTOR}.  [default: 2]")
@option(TIMING, "--fps", metavar="R", help="Give a constant rate instead. 59.94 means 60000/1001.")
@option(TIMING, "--slow", metavar="S", help="Play S times as long, sound included. Alone, it keeps the frame rate.")
@option(TIMING, "--ramp", metavar="TIME=S,...", help="Ease from one slow-down to the next, such as 1=1,2=8,3=1.")
@option(TIMING, "--shutter", metavar="DEGREES", help="Add motion blur. 180 is usual for film.")
@option(TIMING, "--loop", is_flag=True, help="Fill from the last frame back to the first.")
@option(REPAIR, "--repair", is_flag=True, help="Rebuild dropped and repeated frames. Alone, it keeps the frame rate.")
@option(REPAIR, "--replace", metavar="FRAMES", help="Redraw bad frames, such as 10,20-21. Alone, it keeps the rate.")
@options.method
@options.quality
@option(PICTURES, "--grain/--no-grain", default=True, help="Match the grain and sharpness of the source's frames.")
@option(PICTURES, "--skip-stage", "skip_stages", metavar="NAME", multiple=True, help=f"Leave out: {', '.join(STAGES)}.")
@options.scenes
@option(
    PICTURES, "--cuts", metavar="FILE", help="Use these cuts: JSON from `framefill scenes`, or PySceneDetect's CSV."
)
@option(PICTURES, "--compare", is_flag=True, help="Show the original and the result side by side, labelled.")
@options.encoding
@option(ENCODING, "--audio/--no-audio", default=True, help="Keep the sound, or leave it out.")
@options.overwrite
@options.workers
@option(RUNNING, "--scheduler", metavar="ADDRESS", help="Run on a Dask cluster. Needs framefill[cluster].")
@option(
    RUNNING,
    "--report",
    metavar="FILE.json",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save what was done.",
)
@option(RUNNING, "--debug", is_flag=True, help="Say what each stage does to each gap.")
@options.quiet
@click.version_option(__version__, message="%(prog)s %(version)s")
def command(
    inputs: tuple[str, ...],
    output: str | None,
    overwrite: bool,
    workers: int | None,
    scheduler: str | None,
    report: Path | None,
    quiet: bool,
    debug: bool,
    **choices: Any,
) -> int:
    """Raise the frame rate of videos, and keep all else about them.

    An INPUT is a video, an animated GIF, WebP or PNG, a folder of images, or - for a stream on standard input.
    If a long job is interrupted, the same command carries on from where it was.
    """
    settings = Settings.parse(**choices)
    logging.getLogger("framefill.stages").setLevel(logging.DEBUG if debug else logging.NOTSET)
    if report is not None and report.suffix.lower() != ".json":
        raise FramefillError(f"--report needs a name that ends in .json, not {report}")
    from framefill.jobs.batch import Batch  # Bad options are refused before the slow imports.
    from framefill.jobs.run import run_job
    from framefill.media.writing.destination import Destination

    records: list[dict[str, Any]] = [{"input": input} for input in inputs]
    with Batch(inputs, output, settings, overwrite) as batch:
        if saved := report and Destination(report, overwrite):
            batch.claim(saved, "the report")
        planned = []  # Every input is checked before any is worked on.
        for entry in records:
            with _noting_failure(entry):
                planned.append((batch.plan(entry["input"]), entry))
        for job, entry in planned:
            with _noting_failure(entry):
                with ProgressBar(job.source.path.name, quiet) as bar:
                    done = run_job(job, workers, scheduler, bar)
                summarise(done, quiet)
                entry.update(record(done))
    failures = sum("error" in entry for entry in records)
    if saved and failures < len(records):
        with saved.saving() as file:
            file.write_text(json.dumps(records if len(inputs) > 1 else records[0], indent=2) + "\n", encoding="utf-8")
    return int(failures > 0)


@contextmanager
def _noting_failure(entry: dict[str, Any]) -> Iterator[None]:
    """One bad input does not stop the rest."""
    try:
        yield
    except ReaderLeft:
        raise
    except (FramefillError, OSError) as error:
        complain(error)
        entry["error"] = describe(error)
