"""Opening a packed file, and refusing one that cannot be trusted."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, takewhile
from pathlib import Path

from framefill.errors import FramefillError
from framefill.media import Source
from framefill.media.reading.opening import is_matroska
from framefill.media.reading.reader import Frames
from framefill.media.writing.compact import stored_source, weigh_packets
from framefill.packformat import ATTACHMENT
from framefill.packformat.bitstream import VERSION, Header, NewerVersion, read_bitstream
from framefill.packformat.range_coder import Undecodable
from framefill.packformat.reconstruct import rebuild
from framefill.packformat.v1 import METHODS
from framefill.pipeline.render import Rendered
from framefill.pool import Pool
from framefill.settings.lqr import THESIS, LqrParameters


class DamagedPack(FramefillError):
    """The bitstream is broken, or no longer fits the pictures."""


@dataclass(frozen=True)
class PackedFile:
    source: Source
    header: Header
    kept: int
    bitstream: bytes
    lqr: LqrParameters = THESIS  # No file stores others: only `roundtrip` tries them.

    def frames(self, pool: Pool) -> Frames:
        """Every frame, kept or rebuilt, at its original time."""
        with closing(self.rebuilt(pool)) as rebuilt:
            yield from (rendered.frame for rendered in rebuilt)

    def rebuilt(self, pool: Pool, from_time: Fraction = Fraction(0)) -> Generator[Rendered, None, None]:
        """The same with their kinds. Those before `from_time` are left out, or lack some of their neighbours."""
        method = self.header.method
        with _refusing(self.source.path):
            passed = sum(
                1 for _ in takewhile(lambda entry: entry.times[-1] <= from_time, read_bitstream(self.bitstream)[1])
            )
            skipped = max(passed - METHODS[method].reach, 0)
            with closing(self.source.frames(self.source.frame_times()[skipped] if skipped else None)) as kept:
                yield from rebuild(
                    kept, islice(read_bitstream(self.bitstream)[1], skipped, None), method, self.lqr, pool
                )


def open_packed(path: Path) -> PackedFile:
    """Check the latents and the kept frames against their checksums, before anything is decoded in earnest."""
    if not path.is_file():
        raise FramefillError(f"{path}: {'not a plain file' if path.exists() else 'no such file'}")
    if not is_matroska(path):
        raise FramefillError(f"{path}: not a packed file: `framefill pack` writes Matroska, and this is not")
    source = stored_source(path)
    if (bitstream := source.attachment(ATTACHMENT)) is None:
        raise FramefillError(f"{path}: not a packed file: it has no attachment called {ATTACHMENT}")
    with _refusing(path):
        header, _ = read_bitstream(bitstream)
        sizes, checksum = weigh_packets(source.path)
        if (checksum, source.width, source.height) != (header.video_checksum, header.width, header.height):
            raise Undecodable("the kept frames were changed, cut short or encoded again")
    return PackedFile(source, header, len(sizes), bitstream)


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except Undecodable as error:
        raise DamagedPack(f"{path}: the packed file is damaged: {error}") from error
    except NewerVersion as error:
        raise FramefillError(
            f"{path}: packed in version {error} of the format, and this release reads up to {VERSION};"
            " install a newer framefill"
        ) from error
