"""The command line that does the same as a job of the page."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

from framefill.ui.options import OPTIONS, Chosen


def flag_of(name: str) -> str:
    """An option that takes a list is given once for each item, so its flag is singular."""
    return "--" + (name.removesuffix("s") if OPTIONS[name].is_list else name).replace("_", "-")


def arguments_for(chosen: Chosen) -> Iterator[str]:
    for name, value in chosen.items():
        if isinstance(value, bool):
            yield flag_of(name) if value else f"--no-{name}"
        else:
            for each in value if isinstance(value, list) else [value]:
                yield from (flag_of(name), each)


def as_text(arguments: Sequence[str], powershell: bool = os.name == "nt") -> str:
    return " ".join(map(_for_powershell if powershell else _for_posix, ["framefill", *arguments]))


def _for_posix(word: str) -> str:
    """Control characters and undecodable bytes would not survive the clipboard, so they are spelt out."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + "".join(c if c.isprintable() and c not in "\\'!" else _as_octal(c) for c in word) + "'"


def _as_octal(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(character))


def _for_powershell(word: str) -> str:
    """It takes curly quotes for straight ones."""
    if re.fullmatch(r"--?[a-z-]+|[A-Za-z][\w\\/:.-]*|\d+", word):
        return word
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
