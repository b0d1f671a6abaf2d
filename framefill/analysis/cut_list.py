"""A user's own list of cuts: the JSON of `framefill scenes`, or the CSV of PySceneDetect's `list-scenes`."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from framefill.errors import FramefillError

LARGEST_BYTES = 16 << 20
_HEADING = re.compile(r"start[ _]?frame", re.IGNORECASE)
_FRAME_NUMBER = re.compile(r"(\d{1,12})([.,]00?)?")


class CutList(NamedTuple):
    """The first frame of each new shot, from 0.

    PySceneDetect counts frames `as_stored`. We count them as we read them: fields apart, and telecine undone.
    """

    frames: list[int]
    as_stored: bool


def read_cut_list(path: Path) -> CutList:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_BYTES + 1)
        if len(data) > LARGEST_BYTES:
            raise ValueError(f"a list of cuts may take at most {LARGEST_BYTES >> 20} MB")
        text = data.decode(json.detect_encoding(data), errors="replace")
        is_json = text.lstrip().startswith(("[", "{"))
        starts = _json_starts(text) if is_json else _csv_starts(text.splitlines())
        return CutList(sorted(set(starts) - {0}), as_stored=not is_json)
    except json.JSONDecodeError as error:
        raise FramefillError(f"--cuts {path}: line {error.lineno} is not valid JSON: {error.msg}") from error
    except (OSError, ValueError, RecursionError, csv.Error) as error:
        raise FramefillError(f"--cuts {path}: {getattr(error, 'strerror', None) or error}") from error


def _json_starts(text: str) -> Iterator[int]:
    entries = json.loads(text)
    if not isinstance(entries, list):
        raise ValueError('the JSON must be a list, such as [{"start_frame": 52}] or [52]')
    for number, entry in enumerate(entries, 1):
        segment = entry if isinstance(entry, dict) else {"start_frame": entry}
        if "start_frame" not in segment:
            raise ValueError(f"entry {number} has no start_frame")
        is_cut = segment.get("cut", True)
        if is_cut not in (True, False):
            raise ValueError(f"entry {number}: cut must be true or false, not {is_cut!r:.40}")
        if is_cut:
            yield _frame_number(segment["start_frame"], f"entry {number}")


def _csv_starts(lines: list[str]) -> list[int]:
    for delimiter in ",;\t":
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        headings = (column for row in rows for column, cell in enumerate(row) if _HEADING.fullmatch(cell.strip()))
        if (column := next(headings, None)) is not None:
            cells = (row[column] if column < len(row) else "" for row in rows if "".join(row).strip())
            starts = [_frame_number(cell, f"line {rows.line_num}") for cell in cells]
            # PySceneDetect has counted from 1 since its version 0.6.
            return starts if 0 in starts else [start - 1 for start in starts]
    raise ValueError("it is neither JSON from `framefill scenes` nor PySceneDetect's CSV, with a column Start Frame")


def _frame_number(value: object, place: str) -> int:
    if not (match := _FRAME_NUMBER.fullmatch(str(value).strip())):
        raise ValueError(f"{place}: the start frame must be a plain whole number such as 1250, not {value!r:.40}")
    return int(match[1])
