"""A file for each unfinished job, so that the queue outlasts the server. Nothing else is remembered between runs."""

import json
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock
from platformdirs import user_state_path

from framefill.ui.orders import Order


class Journal:
    """Each file is named RUN.JOB.json after the run that owns it, which holds RUN.lock for as long as it lives.

    A home that cannot be written is no reason to refuse a job, so failures pass.
    """

    def __init__(self) -> None:
        self._folder, self._run = user_state_path("framefill", appauthor=False), secrets.token_hex(6)
        self._lock = self._lock_of(self._run)

    def adopt(self) -> Iterator[tuple[str, Order]]:
        """Take over the jobs of runs that have ended, in the order of their ids."""
        files = (*self._folder.glob("*.*.json"), *self._folder.glob("*.lock"))
        for run in {file.name.partition(".")[0] for file in files}:
            with suppress(OSError):  # That includes a lock that is held.
                with (lock := self._lock_of(run)):
                    for file in self._folder.glob(f"{run}.*.json"):
                        file.replace(self._claim(_id_of(file)))
                Path(lock.lock_file).unlink()
        for file in sorted(self._folder.glob(f"{self._run}.*.json")):
            with suppress(OSError, ValueError, TypeError):  # A power cut may have left it half written.
                yield _id_of(file), Order(**json.loads(file.read_bytes()))

    def write(self, id: str, order: Order) -> None:
        with suppress(OSError):
            draft = self._claim(id).with_suffix(".draft")
            draft.write_text(json.dumps(asdict(order)), encoding="ascii")
            draft.replace(self._file(id))

    def erase(self, id: str) -> None:
        with suppress(OSError):
            self._file(id).unlink()

    def close(self) -> None:
        self._lock.release(force=True)
        with suppress(OSError):
            Path(self._lock.lock_file).unlink(missing_ok=True)
            self._folder.rmdir()

    def _claim(self, id: str) -> Path:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._lock.acquire()
        return self._file(id)

    def _file(self, id: str) -> Path:
        return self._folder / f"{self._run}.{id}.json"

    def _lock_of(self, run: str) -> FileLock:
        return FileLock(self._folder / f"{run}.lock", blocking=False, thread_local=False)


def _id_of(file: Path) -> str:
    return file.stem.partition(".")[2]
