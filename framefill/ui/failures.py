"""The library's messages in the page's words, and the field that each error is about."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from framefill.errors import FramefillError
from framefill.ui.command_line import flag_of
from framefill.ui.options import OPTIONS, Chosen

EXPECTED = (FramefillError, OSError, MemoryError)
NAMES = {flag_of(name): name for name in OPTIONS} | {"-x": "encoder_options"}
# What the user typed is quoted, and is matched only so that it stays as it is.
FLAG = re.compile(r"""(?<![^ (])(?:'.*?'|".*?"|(?P<flag>--[a-z-]+|-x)(?![^ ,;:)])(?P<value> [a-z]+)?)""")
PHRASES = {"; use -y to replace": "", " with -o": " under “Name”", "--no-audio": "turning “Sound” off"}


class FieldError(FramefillError):
    """The page shows it beside the `field`, which is an option, "name" or "folder"."""

    def __init__(self, message: str, field: str | None) -> None:
        super().__init__(message)
        self.field = field


@contextmanager
def blaming(chosen: Chosen, input: Path, output: str | None = None) -> Iterator[None]:
    """Trace an error to the first option whose flag or value it names, or else to the name of the `output`."""
    try:
        yield
    except FramefillError as error:
        text = str(error).removeprefix(f"{output and Path(output)}: ")
        flagged = [NAMES.get(match["flag"]) for match in FLAG.finditer(text)]
        quoted = [name for name, value in chosen.items() if any(map(_words(text).__contains__, _items(value)))]
        suspects = [name for name in (*flagged, *quoted) if name in chosen] + ["name"] * (text != str(error))
        raise FieldError(text.removeprefix(f"{input}: "), next(iter(suspects), None)) from error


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
    return reworded(text.removeprefix(f"{subject}: "))


def reworded(message: str) -> str:
    for phrase, ours in PHRASES.items():
        message = message.replace(phrase, ours)
    return FLAG.sub(_label, message)


def _label(match: re.Match[str]) -> str:
    if (name := NAMES.get(match["flag"])) is None:
        return match[0]
    option, value = OPTIONS[name], match["value"] or ""
    if value and value.strip() in option.choices:
        return f"setting “{option.label}” to{value}"
    if match["flag"] == "-x":
        return f"the encoder option{value}"
    return (f"“{option.label}”" if option.help or name == "repair" else f"the {option.label.lower()}") + value


def _words(text: str) -> set[str]:
    """Plain numbers are left out, since any message may hold one."""
    return {word for word in re.split(r"""[\s'"]+""", text) if not word.isdecimal()}


def _items(value: str | bool | list[str]) -> list[str]:
    return value if isinstance(value, list) else [str(value)]
