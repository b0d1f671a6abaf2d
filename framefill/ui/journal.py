"""A file for each unfinished job, so that the queue outlasts the server. Nothing else is remembered between runs."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from platformdirs import user_state_path

from framefill.ui.orders import Order


def write(id: str, order: Order) -> None:
    with suppress(OSError):  # A home that cannot be written is no reason to refuse the job.
        _folder().mkdir(0o700, parents=True, exist_ok=True)
        (_folder() / f"{id}.json").write_text(json.dumps(asdict(order)), encoding="ascii")


def erase(id: str) -> None:
    with suppress(OSError):
        (_folder() / f"{id}.json").unlink()
        _folder().rmdir()


def read() -> Iterator[tuple[str, Order]]:
    """The oldest comes first."""
    for file in sorted(_folder().glob("*.json"), key=lambda file: file.stat().st_mtime_ns):
        with suppress(OSError, ValueError, TypeError):  # A power cut may have left it half written.
            yield file.stem, Order(**json.loads(file.read_bytes()))


def _folder() -> Path:
    return user_state_path("framefill", appauthor=False)
