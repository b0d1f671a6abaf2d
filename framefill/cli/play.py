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
  framefill play "Season 1" --repair                  a folder, or a playlist such as list.m3u
  framefill play *.mkv -- --fullscreen --alang=fr     what follows -- goes to the player

In mpv, the _ key switches between the original and the result.
"""


class _Command(options.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would take all that follows -- for inputs. It still does if no input comes before."""
        end = args.index("--") if "--" in args else len(args)
        try:
            ours, theirs = super().parse_args(ctx, args[:end]), args[end + 1 :]
        except click.MissingParameter:
            ours, theirs = super().parse_args(ctx, args), []
        ctx.params["player_options"] = theirs
        return ours


@click.command(cls=_Command, epilog=EXAMPLES)
@options.inputs("INPUT... [-- PLAYER OPTIONS]")
@option(FILES, "--start", metavar="TIME", help="Begin at this time.")
@option(FILES, "--end", metavar="TIME", help="Stop at this time.")
@option(PICTURES, "--fps", metavar="R", default="60", show_default=True, help="The frame rate.")
@options.method
@option(
    PICTURES,
    "--quality",
    type=click.Choice(QUALITIES),
    default="fast",
    show_default=True,
    help="The best to try. Cheaper frames are shown while the computer cannot keep up.",
)
@options.pictures
@options.cuts
@options.repair
@options.compare
@options.workers
@options.quiet
def command(
    inputs: tuple[str, ...], player_options: list[str], workers: int | None, quiet: bool, **choices: Any
) -> None:
    """Watch videos, folders or playlists with more frames, with their sound and subtitles, in mpv or else ffplay."""
    settings = Settings.parse(container="mkv", **choices)
    from framefill.playback.play import play

    with ProgressBar("play", quiet):  # It is never begun, and only passes on that the kernels are compiling.
        seen = play(inputs, settings, workers, player_options)
    tell_remarks(seen.warnings, [], quiet)
    if not quiet and (total := sum(seen.frames.values())):
        shares = ", ".join(f"{count / total:.0%} {name}" for name, count in seen.frames.items())
        say(f"Played {total} frames ({shares}); the longest wait for one was {seen.lag:.2f} s")
