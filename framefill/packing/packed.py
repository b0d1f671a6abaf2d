"""Opening a packed file, and refusing one that cannot be trusted."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from framefill.errors import FramefillError
from framefill.media import Source
from framefill.media.compact import is_matroska, stored_source, weigh_packets
from framefill.media.reader import Frames
from framefill.packing.arithmetic import Undecodable
from framefill.packing.ledger import ATTACHMENT, QUALITY, VERSION, Header, NewerVersion, read_ledger
from framefill.packing.rebuilding import find_spans, rebuild
from framefill.pool import Pool


@dataclass(frozen=True)
class PackedFile:
    source: Source
    header: Header
    kept: int
    ledger: bytes

    def frames(self, pool: Pool) -> Frames:
        """Every frame, kept or rebuilt, at its original time."""
        with _refusing(self.source.path), closing(self.source.frames()) as kept:
            header, entries = read_ledger(self.ledger)
            yield from rebuild(find_spans(kept, entries, header.method, QUALITY, pool), header.method, pool)


def open_packed(path: Path) -> PackedFile:
    """Check the latents and the kept frames against their checksums, before anything is decoded in earnest."""
    if not path.is_file():
        raise FramefillError(f"{path}: {'not a plain file' if path.exists() else 'no such file'}")
    if not is_matroska(path):
        raise FramefillError(f"{path}: not a packed file: `framefill pack` writes Matroska, and this is not")
    source = stored_source(path)
    if (ledger := source.attachment(ATTACHMENT)) is None:
        raise FramefillError(f"{path}: not a packed file: it has no attachment called {ATTACHMENT}")
    with _refusing(path):
        header, _ = read_ledger(ledger)
        sizes, checksum = weigh_packets(source.path)
        if (checksum, source.width, source.height) != (header.video_checksum, header.width, header.height):
            raise Undecodable("the kept frames were changed, cut short or encoded again")
    return PackedFile(source, header, len(sizes), ledger)


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except Undecodable as error:
        raise FramefillError(f"{path}: the packed file is damaged: {error}") from error
    except NewerVersion as error:
        raise FramefillError(
            f"{path}: packed in version {error} of the format, and this release reads up to {VERSION};"
            " install a newer framefill"
        ) from error
