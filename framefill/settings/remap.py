"""A time map as users give it: "OUTPUT=SOURCE,...", or a table that a spreadsheet saved."""

import csv
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from framefill.errors import FramefillError
from framefill.settings.parsing import Time, parse_time

AUTO, START, END = "auto", "start", "end"
REVERSE = f"0={END},{AUTO}={START}"
LARGEST_BYTES = 16 << 20
HEADINGS = re.compile(r"output|^out(?![a-z])|timeline|record|result"), re.compile(r"source|input|src|^in(?![a-z])")


class Keyframe(NamedTuple):
    """Either time may be one of the words above. `place` names it in a message."""

    output: Time | str
    source: Time | str
    place: str


def names_table(text: str) -> bool:
    return text.strip().lower() != "reverse" and ("=" not in text or os.path.isfile(text))  # noqa: PTH113


def parse_remap(value: Any, option: str) -> Path | tuple[Keyframe, ...]:
    """Read "reverse", keyframes, or a mapping or pairs of them. A table is read when the job is planned."""
    if isinstance(value, os.PathLike) or (isinstance(value, str) and names_table(value)):
        return Path(value)
    if isinstance(value, str):
        texts = (value if "=" in value else REVERSE).split(",")
        value = [text.split("=") for text in texts if text.strip()]
    keyframes = []
    for number, pair in enumerate(value.items() if isinstance(value, Mapping) else value, 1):
        times = [str(time).strip() for time in pair]
        place = f"{option}, keyframe {number} ({'='.join(times)!r:.40})"
        if len(times) != 2:
            raise FramefillError(f"{place}: write it as OUTPUT=SOURCE, such as 2.5=1")
        keyframes.append(_keyframe(times[0], times[1], place))
    return _enough(keyframes, option)


def read_table(path: Path) -> tuple[Keyframe, ...]:
    name = f"--remap {path}"
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_BYTES + 1)
        if len(data) > LARGEST_BYTES or data.startswith(b"PK\3\4"):
            raise FramefillError(f"{name}: it must be saved as CSV, and take at most {LARGEST_BYTES >> 20} MB")
        lines = data.decode(json.detect_encoding(data), errors="replace").splitlines()
        return _enough([*_keyframes_in(lines, name)], name)
    except (OSError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FramefillError(f'{name}: {cause}; give a CSV file, "reverse" or keyframes such as 0=2,2=0') from error


def _keyframes_in(lines: list[str], name: str) -> Iterator[Keyframe]:
    """Without headings, the two columns are the output's and the source's, from the first row that holds a time."""
    last = next((line for line in reversed(lines) if re.match(r"\W*(\d|auto)", line) and line[0] != "#"), "")
    reader = csv.reader(lines, delimiter=next(filter(last.__contains__, "\t;|"), ","), skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    rows = [(number, cells) for number, cells in rows if any(cells) and not cells[0].startswith(("# ", "```"))]
    top = next((index for index, (_, cells) in enumerate(rows) if _columns(cells)), None)
    if top is None:
        headings, columns = ["", ""], [0, 1]
        rows = rows[next((index for index, (_, cells) in enumerate(rows) if any(map(_is_time, cells))), len(rows)) :]
    else:
        headings, columns, rows = rows[top][1], _columns(rows[top][1]), rows[top + 1 :]
    for number, cells in rows:
        place = f"{name}, row {number}"
        if any(cells[len(headings) :]):
            raise FramefillError(
                f"{place}: it has more than {len(headings)} cells; with decimal commas, part the cells by semicolons"
            )
        cells += [""] * len(headings)
        output, source = (_in_unit(cells[column], headings[column]) for column in columns)
        yield _keyframe(output, source, place)


def _columns(cells: list[str]) -> list[int]:
    """Those of the output's and the source's times, if these cells are their headings."""
    found = [next((n for n, cell in enumerate(cells) if heading.search(cell.lower())), -1) for heading in HEADINGS]
    return found if len(set(found) - {-1}) == 2 else []


def _in_unit(cell: str, heading: str) -> str:
    if re.fullmatch(r"\d[.,]?\d*[eE][-+]?\d\d?", cell):  # as a spreadsheet writes a tiny number
        cell = f"{float(cell.replace(',', '.')):f}"
    frame = re.fullmatch(r"(\d+)([.,]0*)?", cell) if "frame" in heading.lower() else None
    return f"{frame[1]}f" if frame else cell.replace(",", ".")


def _is_time(cell: str) -> bool:
    with suppress(FramefillError):
        parse_time(cell.replace(",", "."), "")
        return True
    return False


def _keyframe(output: str, source: str, place: str) -> Keyframe:
    return Keyframe(
        AUTO if output.lower() == AUTO else parse_time(output, f"{place}: the output time"),
        source.lower() if source.lower() in (START, END) else parse_time(source, f"{place}: the source time"),
        place,
    )


def _enough(keyframes: list[Keyframe], name: str) -> tuple[Keyframe, ...]:
    if len(keyframes) < 2:
        raise FramefillError(
            f"{name}: a time map needs two keyframes or more, of output and source time, not {len(keyframes)}"
        )
    return tuple(keyframes)
