"""The main command."""

import logging
from pathlib import Path
from typing import Any

import click

from framefill import __version__
from framefill.cli import SUBCOMMANDS, options
from framefill.cli.options import ENCODING, FILES, REPAIR, RUNNING, option
from framefill.errors import FramefillError
from framefill.settings import PITCHES, STREAM_FORMATS, Settings
from framefill.settings.parsing import LARGEST_FACTOR

TIMING = "Rate and speed"

EXAMPLES = """\
Examples:
  framefill clip.mp4                              twice the frame rate, in a new file beside it
  framefill film.mkv --fps 60 -o smooth.mkv       a constant 60 frames per second
  framefill Holiday --fps 60 -o out/              every video in a folder and its subfolders
  framefill Holiday --size small -o out/          the same as small MP4 files, to share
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
    help="A file, DIR/ for numbered images, or - for .y4m on standard output. With several inputs or a"
    " folder of videos, the folder for their results. By default, a new file beside the input.",
)
@option(
    FILES,
    "--container",
    type=click.Choice(STREAM_FORMATS),
    help="The result's format; mp4 plays on phones. With -o -, a stream with sound.",
)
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
@option(
    TIMING,
    "--remap",
    metavar="OUT=SOURCE,...",
    help="Freeze, reverse or jump, by keyframes such as 0=0,2=2,3=2,auto=end. Also takes a CSV file, or reverse.",
)
@option(
    TIMING,
    "--pitch",
    type=click.Choice(PITCHES),
    default="keep",
    show_default=True,
    metavar="|".join(PITCHES),
    help="Keep the audio's pitch at another speed, or let it fall and rise as on tape.",
)
@option(TIMING, "--shutter", metavar="DEGREES", help="Add motion blur. 180 is usual for film.")
@option(TIMING, "--loop", is_flag=True, help="Fill from the last frame back to the first.")
@options.repair
@option(REPAIR, "--replace", metavar="FRAMES", help="Redraw bad frames, such as 10,20-21. Alone, it keeps the rate.")
@option(
    REPAIR, "--force-fallback", metavar="FRAMES", help="Show the nearer source frame after these frames, such as 40-45."
)
@option(REPAIR, "--retouched", metavar="DIR", help="Take the frames from images that the same job wrote with -o DIR/.")
@options.method
@options.quality
@options.pictures
@options.cuts
@options.compare
@options.encoding
@option(ENCODING, "--audio/--no-audio", default=True, help="Keep the sound, or leave it out.")
@options.overwrite
@option(RUNNING, "--dry-run", is_flag=True, help="Only list what would be converted, copied and passed over.")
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
    dry_run: bool,
    workers: int | None,
    scheduler: str | None,
    report: Path | None,
    quiet: bool,
    debug: bool,
    **choices: Any,
) -> int:
    """Raise the frame rate of videos, and keep all else about them.

    An INPUT is a video, an animated GIF, WebP or PNG, a folder of videos or of images, or - for a stream on standard
    input. If a long job is interrupted, the same command carries on from where it was.
    """
    settings = Settings.parse(**choices)
    logging.getLogger("framefill.stages").setLevel(logging.DEBUG if debug else logging.NOTSET)
    if report is not None and report.suffix.lower() != ".json":
        raise FramefillError(f"--report needs a name that ends in .json, not {report}")
    # Bad options are refused before the slow imports.
    from framefill.cli.batch import BatchRun, is_earlier_report
    from framefill.jobs.batch import Batch
    from framefill.media.writing.destination import Destination

    with Batch(inputs, output, settings, overwrite, recursive=True, dry_run=dry_run) as batch:
        if saved := report and Destination(report, overwrite or is_earlier_report(report, batch.inputs)):
            batch.claim(saved, "the report")
        run = BatchRun(batch, workers, scheduler, quiet)
        if dry_run:
            run.list_plans()
        else:
            run.convert()
    if saved and not dry_run and len(run.failed) < len(batch.inputs):
        with saved.saving() as file:
            file.write_text(run.report(), encoding="utf-8")
    return int(bool(run.failed))
