"""`framefill scenes`."""

import json
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from framefill.cli import options
from framefill.cli.console import say
from framefill.cli.options import option
from framefill.cli.plotting import temporary_font_cache
from framefill.cli.progress import ProgressBar
from framefill.cli.summary import tell_remarks
from framefill.errors import FramefillError

if TYPE_CHECKING:
    from framefill.analysis.listing import Segment

PART, RESULTS = "The input", "Results"
PLOT_SUFFIXES = (".png", ".jpg", ".svg", ".pdf")

EXAMPLES = """\
Examples:
  framefill scenes film.mkv                                  a table of its shots
  framefill scenes film.mkv --json > cuts.json               a list to correct, and then to give to --cuts
  framefill scenes clip.mp4 --scenes mlbf --plot clip.png    the segments within each shot, drawn
"""


@click.command(cls=options.Command, epilog=EXAMPLES)
@options.one_input()
@option(PART, "--start", metavar="TIME", help="Begin here: seconds or [HH:]MM:SS. Frames keep their numbers.")
@option(PART, "--end", metavar="TIME", help="Stop here.")
@options.input_fps(PART)
@options.scenes
@options.quality
@option(RESULTS, "--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@option(
    RESULTS,
    "--plot",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help=f"Also draw the Isomap coordinate, the segments and thumbnails: {', '.join(PLOT_SUFFIXES)}.",
)
@options.overwrite
@options.workers
@options.quiet
@temporary_font_cache()
def command(input: str, as_json: bool, plot: Path | None, overwrite: bool, quiet: bool, **choices: Any) -> None:
    """List the shots of a video or, with --scenes mlbf, the segments within them.

    Frames count from 0, and a segment's end is the first frame that is not in it.
    """
    if plot is not None and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise FramefillError(f"--plot needs a name that ends in one of {', '.join(PLOT_SUFFIXES)}, not {plot}")
    from framefill.jobs.scenes import find_scenes
    from framefill.media.writing.destination import Destination

    destination = plot and Destination(plot, overwrite)
    if destination:
        destination.check(Path(input))
    with ProgressBar(Path(input).name, quiet) as bar:
        scenes = find_scenes(input, observer=bar, **choices)
    click.echo(_json(scenes.segments) if as_json else _table(scenes.segments))
    tell_remarks(scenes.warnings, [], quiet)
    if destination:
        with destination.saving() as file:
            scenes.plot().savefig(file)
        if not quiet:
            say(f"Wrote {plot}")


def _table(segments: list["Segment"]) -> str:
    row = "{:>7}{:>13}{:>11}  {:<14}{:<14}{}".format
    lines = [row("Segment", "Start frame", "End frame", "Start", "End", "Begins with")]
    for number, segment in enumerate(segments, 1):
        kind = "the input" if number == 1 else "a cut" if segment.cut else "an MLBF border"
        times = _timecode(segment.start_time), _timecode(segment.end_time)
        lines.append(row(number, segment.start_frame, segment.end_frame, *times, kind))
    return "\n".join(lines)


def _json(segments: list["Segment"]) -> str:
    """One segment on each line, for editing."""
    records = (
        {
            "start_frame": segment.start_frame,
            "end_frame": segment.end_frame,
            "start_seconds": round(float(segment.start_time), 6),
            "end_seconds": round(float(segment.end_time), 6),
            "start_timecode": _timecode(segment.start_time),
            "end_timecode": _timecode(segment.end_time),
            "cut": segment.cut,
        }
        for segment in segments
    )
    return "[\n" + ",\n".join(f"  {json.dumps(record)}" for record in records) + "\n]"


def _timecode(seconds: Fraction) -> str:
    """Rounded down, so that --start and --end take it to mean the same frame."""
    minutes, milliseconds = divmod(int(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
