"""`framefill play`."""

from typing import Any

import click

from framefill.cli import options
from framefill.cli.console import say
from framefill.cli.options import FILES, PICTURES, option
from framefill.cli.progress import ProgressBar
from framefill.cli.summary import tell_remarks
from framefill.settings import QUALITIES, Settings

EXAMPLES = """\
Examples:
  framefill play film.mkv
  framefill play film.mkv --start 41:30 --compare
"""


@click.command(cls=options.Command, epilog=EXAMPLES)
@options.one_input()
@option(FILES, "--start", metavar="TIME", help="Begin at this time. The player itself cannot seek.")
@option(FILES, "--end", metavar="TIME", help="Stop at this time.")
@option(PICTURES, "--fps", metavar="R", default="60", show_default=True, help="The frame rate.")
@option(
    PICTURES,
    "--quality",
    type=click.Choice(QUALITIES),
    default="fast",
    show_default=True,
    help="The best to try. Cheaper frames are shown while the computer cannot keep up.",
)
@option(PICTURES, "--compare", is_flag=True, help="Show the original and the result side by side, labelled.")
@options.workers
@options.quiet
def command(input: str, workers: int | None, quiet: bool, **choices: Any) -> None:
    """Watch a video with more frames, with its sound and subtitles, in mpv or else ffplay."""
    settings = Settings.parse(container="mkv", **choices)
    from framefill.playback.play import play

    with ProgressBar(input, quiet):  # It is never begun, and only passes on that the kernels are compiling.
        seen = play(input, settings, workers)
    tell_remarks(seen.warnings, [], quiet)
    if not quiet and (total := sum(seen.frames.values())):
        shares = ", ".join(f"{count / total:.0%} {name}" for name, count in seen.frames.items())
        say(f"Played {total} frames ({shares}); the longest wait for one was {seen.lag:.2f} s")
