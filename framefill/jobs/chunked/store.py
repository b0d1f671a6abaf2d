"""The work folder of a long job: its finished chunks, each with a receipt."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from framefill.errors import FramefillError
from framefill.media.scratch import PREFIX, sweep
from framefill.media.writing.destination import WORK_FILES, Destination
from framefill.pipeline.tally import LostMotion, Tally

LOCK = "framefill.lock"


@dataclass(frozen=True)
class Receipt:
    """What a chunk holds, and what reading the source had found by its end."""

    tally: Tally
    findings: dict[str, list[str]]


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
        return self.folder / f"framefill-{self.fingerprint}-{number:05}{self.suffix}"

    def temporary_path(self) -> Path:
        """A name that no other process uses: a Dask worker that is thought lost may still be writing."""
        return self.folder / f"framefill-draft-{uuid4().hex}{self.suffix}"

    def save(self, number: int, receipt: Receipt) -> None:
        """Mark a chunk as finished."""
        text = json.dumps(asdict(receipt), default=str).encode()
        self._receipt_path(number).write_bytes(self._checksum(number, text) + b"\n" + text)

    def receipts(self) -> dict[int, Receipt]:
        """Those of the chunks that are finished and undamaged, by number."""
        found = {}
        for path in sorted(self.folder.glob(f"framefill-{self.fingerprint}-?????.done")):
            number = int(path.stem.rpartition("-")[2])
            checksum, _, text = path.read_bytes().partition(b"\n")
            if checksum == self._checksum(number, text):
                saved = json.loads(text)
                times = {name: Fraction(saved["tally"][name]) for name in ("start", "end")}
                lost = [LostMotion(*each) for each in saved["tally"]["lost"]]
                found[number] = Receipt(Tally(**saved["tally"] | times | {"lost": lost}), saved["findings"])
        return found

    def has_receipts(self) -> bool:
        """Whether any job has finished a chunk here."""
        return any(self.folder.glob("framefill-*.done"))

    def keep_only(self, numbers: Iterable[int]) -> None:
        """Delete all our files but these chunks. The folder may be a link to one that holds the user's files too."""
        wanted = {path for number in numbers for path in (self.chunk_path(number), self._receipt_path(number))}
        for path in set(self.folder.glob(WORK_FILES)) - wanted:
            with suppress(OSError):  # On Windows, a killed run's encoder may still hold it open.
                path.unlink()
        if self.folder.is_symlink():  # Other jobs may be at work there.
            sweep(self.folder)
        else:
            for broken_off_join in self.folder.glob(f"{PREFIX}*"):
                shutil.rmtree(broken_off_join, ignore_errors=True)

    def _receipt_path(self, number: int) -> Path:
        return self.chunk_path(number).with_suffix(".done")

    def _checksum(self, number: int, text: bytes) -> bytes:
        digest = hashlib.sha256(text)
        # A chunk that falls within one long frame has no file.
        with suppress(FileNotFoundError), self.chunk_path(number).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest().encode()


@contextmanager
def open_store(output: Destination, fingerprint: str, suffix: str) -> Iterator[Store]:
    """Claim the output's work folder. It goes on success, and after a failure if nothing in it is finished."""
    folder = output.work_folder
    folder.mkdir(exist_ok=True)
    store = Store(folder, fingerprint, suffix)
    lock = FileLock(folder / LOCK)  # The system releases it however the process ends.
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise FramefillError(f"another run is already writing {output.path}") from error
    complete = False
    try:
        yield store
        complete = True
    finally:
        if spent := complete or not store.has_receipts():
            store.keep_only([])
        lock.release()
        if spent:
            with suppress(OSError):  # Another run may have claimed it by now.
                (folder / LOCK).unlink(missing_ok=True)
                folder.rmdir()


def discard_chunks(output: Path) -> None:
    """Give up the job that was writing `output`, unless it is running."""
    if (destination := Destination(output, overwrite=False)).work_folder.is_dir():
        with open_store(destination, "", ""):
            pass
