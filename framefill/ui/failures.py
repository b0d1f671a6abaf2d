"""An exception as a line for the page."""

import logging
from pathlib import Path

from framefill.cli.console import describe
from framefill.errors import FramefillError

EXPECTED = (FramefillError, OSError, MemoryError)


def explain(error: Exception, subject: Path | None = None) -> str:
    """The page shows it under the name of the `subject`, so that is left out."""
    if not isinstance(error, EXPECTED):
        logging.getLogger(__name__).error("A fault in framefill:", exc_info=error)
        return f"a fault in framefill ({error!r}); its terminal has the details"
    return describe(error).removeprefix(f"{subject}: ")
