"""Finding the frames among the pages of one TIFF file, and decoding them."""

import math
import mmap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG

from framefill.errors import FramefillError
from framefill.frame import Plane

GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
# The axes that libtiff reverses for each orientation. It swaps none.
FLIPPED = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}


class Pages:
    """The main series of a file. Its frames lie along its time axis, or along another if the file stands `alone`.

    Attributes:
        axis: The letter of that axis, or "" if the whole series is one frame.
        axes, shape: Of one frame, in tifffile's letters.
    """

    def __init__(self, file: tifffile.TiffFile, *, alone: bool) -> None:
        self.file, self.series = file, file.series[0]
        self.key = key = self.series.keyframe
        self._loose = self._loose_pages(alone)
        axes, shape = self.series.axes, self.series.shape
        if self._loose:
            axes, shape = "I" + key.axes, (len(self._loose), *key.shape)
        self._whole_shape = shape
        pages = math.prod(shape) // key.size
        self._page_grid = next((shape[:n] for n in range(len(shape)) if math.prod(shape[:n]) == pages), ())
        others = [n for n, side in enumerate(self._page_grid) if side > 1 and alone and axes[n] not in "YXS"]
        timed = [n for n, letter in enumerate(axes) if letter == "T" and shape[n] > 1]
        self._index = next(iter(timed + sorted(others, key=lambda n: axes[n] == "C")), None)
        self.axis, self.count = ("", 1) if self._index is None else (axes[self._index], shape[self._index])
        kept = [n for n in range(len(axes)) if n != self._index and (shape[n] > 1 or axes[n] in "YX")]
        self.axes, self.shape = "".join(axes[n] for n in kept), tuple(shape[n] for n in kept)
        if self.is_rendered:
            before = self.axes.replace("S", "")
            self.axes, self.shape = before + "S", (*(shape[n] for n in kept if axes[n] != "S"), 3)

    @property
    def is_indexed(self) -> bool:
        """Whether it holds measured values under a palette that only tints them."""
        return self.key.photometric == PHOTOMETRIC.PALETTE and (self.file.is_imagej or self.file.is_ome)

    @property
    def is_rendered(self) -> bool:
        """Whether its colours are of a model that libtiff must turn into RGB."""
        key = self.key
        is_jpeg = key.compression == COMPRESSION.JPEG and key.planarconfig == PLANARCONFIG.CONTIG
        is_rgb = key.photometric == PHOTOMETRIC.RGB or (key.photometric == PHOTOMETRIC.YCBCR and is_jpeg)
        return not (is_rgb or key.photometric in GREYS or self.is_indexed)

    @property
    def splits_pages(self) -> bool:
        """tifffile stores an array of three or four grey frames as one page of colours."""
        return self._index is not None and self._index >= len(self._page_grid)

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.uint8 if self.is_rendered or self.key.bitspersample < 8 else self.series.dtype.char)

    def unread_series(self) -> Iterator[str]:
        """Previews and the levels of a pyramid do not count."""
        read = {page.offset for page in self._loose}
        for number, series in enumerate(self.file.series[1:], 2):
            if not series.keyframe.is_reduced and series.keyframe.offset not in read:
                yield series.name or f"number {number}"

    def other_files(self) -> set[Path]:
        """An OME series may go on in them."""
        pages = self.series if self.series.is_multifile else ()
        return {Path(page.parent.filehandle.path).resolve() for page in pages if page is not None}

    def frame(self, number: int) -> Plane:
        if self._index is not None and self.splits_pages:
            return self._whole.take(number, self._index).reshape(self.shape)
        numbers = np.arange(math.prod(self._page_grid)).reshape(self._page_grid)
        own = numbers if self._index is None else numbers.take(number, self._index)
        return np.stack([self._page(int(page)) for page in np.ravel(own)]).reshape(self.shape)

    @cached_property
    def _whole(self) -> Plane:
        return self.series.asarray().reshape(self._whole_shape)

    def _loose_pages(self, alone: bool) -> list[tifffile.TiffPage]:
        """A program that appends pages may make a series of each."""
        if len(self.file.series) == 1 or self.series.kind not in ("shaped", "generic"):
            return []
        pages = [page for page in full_pages(self.file) if alone or self._is_like_first(page)]
        return pages if len(pages) > len(self.series) else []

    def _is_like_first(self, page: tifffile.TiffPage) -> bool:
        return (page.shape, page.dtype, page.photometric) == (self.key.shape, self.key.dtype, self.key.photometric)

    def _page(self, number: int) -> Plane:
        file, series, key = self.file, self.series, self.key
        if not (self._loose or self.is_rendered) and series.dataoffset is not None:
            # Past 4 GB, ImageJ lists only the first page.
            file.filehandle.seek(series.dataoffset + number * key.size * series.dtype.itemsize)
            return file.filehandle.read_array(file.byteorder + series.dtype.char, key.size)
        page = self._loose[number] if self._loose else series[number]
        if page is None or not self._is_like_first(page.keyframe or key):
            fault = "is missing" if page is None else "differs in size or type from the first one"
            raise FramefillError(f"{file.filehandle.path}: picture {number} {fault}")
        if self.is_rendered:
            return self._rendered(page)
        page.parent.filehandle.open()
        samples = page.asarray()
        if page.parent is not file:
            page.parent.filehandle.close()
        return samples.astype(np.uint8) * (255 // (2**key.bitspersample - 1)) if key.bitspersample < 8 else samples

    def _rendered(self, page: tifffile.TiffPage | tifffile.TiffFrame) -> Plane:
        with (
            Path(page.parent.filehandle.path).open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            colours = imagecodecs.tiff_decode(data, index=page.index, asrgb=True)[..., :3]
        return np.flip(colours, FLIPPED.get(page.aspage().tags.valueof("Orientation"), ()))


def full_pages(file: tifffile.TiffFile) -> Iterator[tifffile.TiffPage]:
    pages = (page.aspage() for page in file.pages)
    return (page for page in pages if not (page.is_reduced or page.is_mask))
