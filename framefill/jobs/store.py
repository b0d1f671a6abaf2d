"""The work folder of a long job: its finished chunks, each with a receipt."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from framefill.errors import FramefillError
from framefill.jobs.report import Tally

LOCK = "lock"


@dataclass(frozen=True)
class Receipt:
    """What a chunk holds, and what reading its part of the source had to report."""

    tally: Tally
    warnings: list[str]


@dataclass(frozen=True)
class Store:
    """The chunks of one job. Their names carry its fingerprint, so those of another are never taken for them.

    A receipt holds a checksum of itself and its chunk. Whatever a crash leaves unwritten or half written fails
    that check and is made again, so nothing here needs to reach the disk in any particular order.
    """

    folder: Path
    fingerprint: str
    suffix: str

    def chunk_path(self, number: int) -> Path:
        return self.folder / f"{self.fingerprint}-{number:05}{self.suffix}"

    @contextmanager
    def drafting(self, number: int) -> Iterator[Path]:
        """Give a private path to write a chunk to: a Dask worker that is thought lost may still be making it."""
        draft = self.folder / f"{uuid4().hex}{self.suffix}"
        yield draft
        draft.replace(self.chunk_path(number))

    def save(self, number: int, receipt: Receipt) -> None:
        """Mark a chunk as finished."""
        text = json.dumps(asdict(receipt), default=str).encode()
        self._receipt_path(number).write_bytes(self._checksum(number, text) + b"\n" + text)

    def load(self, number: int) -> Receipt | None:
        """Return a chunk's receipt, or None if it is unfinished or damaged."""
        try:
            checksum, _, text = self._receipt_path(number).read_bytes().partition(b"\n")
            if checksum != self._checksum(number, text):
                return None
        except FileNotFoundError:
            return None
        saved = json.loads(text)
        times = {name: Fraction(saved["tally"][name]) for name in ("start", "end")}
        return Receipt(Tally(**saved["tally"] | times), saved["warnings"])

    def keep_only(self, numbers: list[int]) -> None:
        """Delete all but these chunks."""
        wanted = {self.folder / LOCK, *map(self.chunk_path, numbers), *map(self._receipt_path, numbers)}
        for path in set(self.folder.iterdir()) - wanted:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                with suppress(OSError):  # On Windows, a killed run's encoder may still hold it open.
                    path.unlink()

    def has_receipts(self) -> bool:
        """Whether any job has finished a chunk here."""
        return any(self.folder.glob("*.done"))

    def _receipt_path(self, number: int) -> Path:
        return self.chunk_path(number).with_suffix(".done")

    def _checksum(self, number: int, text: bytes) -> bytes:
        digest = hashlib.sha256(text)
        chunk = self.chunk_path(number)
        if chunk.exists():  # A chunk that falls within one long frame has no file.
            with chunk.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest().encode()


@contextmanager
def open_store(output: Path, fingerprint: str, suffix: str) -> Iterator[Store]:
    """Claim the work folder beside `output`. It goes on success, and after a failure if nothing in it is finished."""
    store = Store(output.with_name(f"{output.name}.framefill"), fingerprint, suffix)
    store.folder.mkdir(exist_ok=True)
    lock = FileLock(store.folder / LOCK)  # The system releases it however the process ends.
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise FramefillError(f"another run is already writing {output}") from error
    try:
        yield store
        store.keep_only([])
    finally:
        spent = not store.has_receipts()
        if spent:
            store.keep_only([])
        lock.release()
        if spent:
            with suppress(OSError):  # Another run may have claimed it by now.
                (store.folder / LOCK).unlink(missing_ok=True)
                store.folder.rmdir()
