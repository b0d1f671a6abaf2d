"""A user's own list of cuts: the JSON of `framefill scenes`, or the CSV of PySceneDetect's `list-scenes`."""

import csv
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from framefill.errors import FramefillError

LARGEST_BYTES = 16 << 20
_JSON_OPENING = re.compile(r'\s*[\[{]\s*+($|[][{}"\d-]|//|#)')  # and not a title such as [Episode 1]
_FRAME_NUMBER = re.compile(r"(\d{1,12})([.,]00?)?")


class Mark(NamedTuple):
    """A place as PySceneDetect states it: a frame, from 0, and its time if it is given."""

    frame: int
    seconds: float | None


class CutList(NamedTuple):
    """The first frame of each new shot, from 0.

    PySceneDetect counts frames `as_stored`. We count them as we read them: fields apart, and telecine undone.
    It also gives `marks`: the start of each shot and, if the list states it, the `end` of the last.
    """

    frames: list[int]
    as_stored: bool
    marks: tuple[Mark, ...] = ()
    end: Mark | None = None


def read_cut_list(path: Path) -> CutList:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_BYTES + 1)
        if len(data) > LARGEST_BYTES:
            raise ValueError(f"a list of cuts may take at most {LARGEST_BYTES >> 20} MB")
        lines = data.decode(json.detect_encoding(data), errors="replace").splitlines()
        if (first := _start_of_json(lines)) is None:
            return _csv_list(lines)
        # Comments and any title become empty lines, so that a fault keeps its line number.
        text = "\n" * first + "\n".join("" if _is_comment(line) else line for line in lines[first:])
        return CutList(sorted(set(_json_starts(text)) - {0}), as_stored=False)
    except json.JSONDecodeError as error:
        raise FramefillError(f"--cuts {path}: line {error.lineno} is not valid JSON: {error.msg}") from error
    except (OSError, ValueError, RecursionError, csv.Error) as error:
        raise FramefillError(f"--cuts {path}: {getattr(error, 'strerror', None) or error}") from error


def _start_of_json(lines: list[str]) -> int | None:
    return next((number for number, line in enumerate(lines) if _JSON_OPENING.match(line)), None)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//", "```"))


def _json_starts(text: str) -> Iterator[int]:
    entries = json.loads(re.sub(r",(?=\s*[]}])", "", text))  # Deleting the last line leaves a comma behind.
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


def _csv_list(lines: list[str]) -> CutList:
    rows = _rows(lines)
    starts = [_frame_number(row.get("startframe", ""), place) for place, row in rows]
    first = int(0 not in starts)  # PySceneDetect has counted from 1 since its version 0.6.
    times = (_seconds(row.get("starttimeseconds", "")) for _, row in rows)
    marks = tuple(Mark(start - first, time) for start, time in zip(starts, times, strict=True))
    ends = [
        Mark(int(match[1]), _seconds(row.get("endtimeseconds", "")))
        for _, row in rows
        if (match := _FRAME_NUMBER.fullmatch(row.get("endframe", "").strip()))
    ]
    end = max(ends, key=lambda mark: mark.frame, default=None)
    return CutList(sorted({mark.frame for mark in marks} - {0}), True, marks, end)


def _rows(lines: list[str]) -> list[tuple[str, dict[str, str]]]:
    """The place and cells of each row below the headings, which are reduced to their letters and digits."""
    for delimiter in ",;\t":
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for row in rows:
            if "startframe" in (headings := [re.sub("[^a-z0-9]", "", cell.lower()) for cell in row]):
                filled = (cells for cells in rows if "".join(cells).strip() and not cells[0].startswith(("# ", "```")))
                return [(f"line {rows.line_num}", dict(zip(headings, cells, strict=False))) for cells in filled]
    raise ValueError("it is neither JSON from `framefill scenes` nor PySceneDetect's CSV, with a column Start Frame")


def _seconds(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".")) if cell.strip() else None
    except ValueError:
        return math.nan  # no fault yet: only video of a variable rate needs the times


def _frame_number(value: object, place: str) -> int:
    if not (match := _FRAME_NUMBER.fullmatch(str(value).strip())):
        raise ValueError(f"{place}: the start frame must be a plain whole number such as 1250, not {value!r:.40}")
    return int(match[1])
