"""The page's choices as a command line. The command itself parses it, so what is shown is what is done."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

import click

from framefill.cli.fill import command
from framefill.cli.options import ENCODING, Option
from framefill.errors import FramefillError
from framefill.settings import Settings

_SETTINGS = {field.name for field in fields(Settings)} - {"container"}  # That one is for pipes.
_OPTIONS = {p.name: p for p in command.params if isinstance(p, Option) and p.name in _SETTINGS}


def parse(arguments: Sequence[str]) -> dict[str, Any]:
    """The keywords of `interpolate` that these options stand for."""
    try:
        given = command.make_context("framefill", [*arguments, "INPUT"]).params
    except click.ClickException as error:
        raise FramefillError(error.format_message()) from error
    return {name: given[name] for name in _OPTIONS}


DEFAULTS = parse([])


def catalogue() -> dict[str, dict[str, Any]]:
    """Every option that shapes a result, as the page needs to know it."""
    return {
        name: {
            "help": (option.help or "").partition("  [")[0],
            "default": DEFAULTS[name],
            "choices": getattr(option.type, "choices", None),
            "isSwitch": option.is_flag,
            "isList": option.multiple,
            "isEncoding": option.heading == ENCODING,
        }
        for name, option in _OPTIONS.items()
    }


def arguments_for(choices: Mapping[str, Any]) -> Iterator[str]:
    """Those that are left empty or at their defaults need none."""
    if unknown := choices.keys() - _OPTIONS.keys():
        raise FramefillError(f"there is no option called {unknown.pop()!r}")
    for name, option in _OPTIONS.items():
        if (value := choices.get(name)) in (None, "", DEFAULTS[name]):
            continue
        if option.is_flag:
            yield from (option.opts if value else option.secondary_opts)[:1]
        else:
            for each in value if isinstance(value, list) else [value]:
                yield from (option.opts[-1], str(each))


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
