"""`framefill ui`."""

import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import click

from framefill.cli import options
from framefill.cli.console import say
from framefill.cli.options import RUNNING, option
from framefill.errors import FramefillError

EXAMPLES = """\
Examples:
  framefill ui
  framefill ui clip.mp4
  framefill ui Holiday
"""
EXTRA = ("anyio", "starlette", "uvicorn")
# The system may hand Ctrl-C to any thread, and Python then acts on it only when the main one wakes.
WAKE_SECONDS = 0.05


@click.command(cls=options.Command, epilog=EXAMPLES)
@click.argument("start", metavar="[FILE_OR_FOLDER]", required=False, type=click.Path(exists=True, path_type=Path))
@option(RUNNING, "--browser/--no-browser", default=True, help="Open the page, or only print its address.")
@option(RUNNING, "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, any free one.")
@options.workers
def command(start: Path | None, browser: bool, port: int, workers: int | None) -> None:
    """Choose, preview and convert videos on a page in your browser. Only this computer can reach it."""
    try:
        from framefill.ui.server import serving
    except ModuleNotFoundError as error:
        if error.name not in EXTRA:
            raise
        advice = 'run pip install ".[ui]" in framefill\'s folder'
        raise FramefillError(f"the page needs the extra framefill[ui]: {advice}") from error

    with serving(start, port, workers) as addresses, suppress(KeyboardInterrupt):
        say(f"framefill is at {addresses.page}", "Leave this running while you use it. Ctrl-C stops it.")
        if browser:  # Some browsers return only when they are closed.
            Thread(target=webbrowser.open, args=[addresses.single_use], daemon=True).start()
        while True:
            time.sleep(WAKE_SECONDS)
