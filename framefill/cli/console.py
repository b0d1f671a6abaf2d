"""What the commands say. Messages go to standard error, because standard output may carry video."""

import os
import re
import sys

import click

# Control codes, line breaks, changes of writing direction, and bytes of a name that are not text.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def reopen_closed_streams() -> None:
    """The next file to be opened would take the number of a closed stream, and get what is meant for that."""
    # Standard output gets no right to write, so that a result which is sent there is a failure and not lost.
    for name, mode, access in (("stdin", "r", os.O_RDONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY)):
        if getattr(sys, name) is None:
            os.set_inheritable(number := os.open(os.devnull, access), True)
            setattr(sys, name, os.fdopen(number, mode, errors="replace"))


def printable(text: str) -> str:
    """With an escape, such as \\x1b, for each character by which a file's name could steer the terminal."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def show(*lines: str) -> None:
    """Print a table or a list, on standard output."""
    click.echo("\n".join(map(printable, lines)))


def say(*lines: str) -> None:
    try:
        click.echo("\n".join(map(printable, lines)), err=True)
    except OSError:  # Nobody is listening any more, which is no reason to give up the job.
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), sys.stderr.fileno())


def complain(problem: str | BaseException) -> None:
    say(f"framefill: {describe(problem)}")


def describe(problem: str | BaseException) -> str:
    if isinstance(problem, OSError) and problem.strerror:
        return f"{problem.filename}: {problem.strerror}" if problem.filename else problem.strerror
    return "not enough memory: try fewer --workers" if isinstance(problem, MemoryError) else str(problem)
