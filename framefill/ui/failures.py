"""An exception as a line for the page."""

import logging
from pathlib import Path

from framefill.errors import FramefillError

EXPECTED = (FramefillError, OSError, MemoryError)


def explain(error: Exception, subject: Path | None = None) -> str:
    """The page shows it under the name of the `subject`, so that is left out."""
    if not isinstance(error, EXPECTED):
        logging.getLogger(__name__).error("A fault in framefill:", exc_info=error)
        return f"a fault in framefill ({error!r}); its terminal has the details"
    if isinstance(error, MemoryError):
        return "not enough memory"
    text = str(error)
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return text.removeprefix(f"{subject}: ")
