"""Writing OpenEXR and TIFF images in the form that they were read in, and any pictures as a TIFF stack."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from zipfile import ZipFile

from framefill.frame import Frame, Layout, Planes
from framefill.media.display import convert, upright
from framefill.media.picture import FULL_RANGE, RGB, Colour, Picture
from framefill.media.raster import Raster
from framefill.media.tiff.form import Tiff
from framefill.media.writing.naming import Naming


@dataclass(frozen=True)
class RasterWriter:
    save: Callable[[Frame], object]

    def write(self, frame: Frame) -> None:
        self.save(frame)


def writing_rasters(folder: Path, naming: Naming, raster: Raster) -> RasterWriter:
    numbers = count(naming.first)
    return RasterWriter(lambda frame: (folder / naming.name(next(numbers))).write_bytes(raster.encode(frame.planes)))


@contextmanager
def writing_archive(path: Path, raster: Raster) -> Iterator[RasterWriter]:
    """A chunk of a long job is one file, so its images wait in an archive."""
    with ZipFile(path, "w") as archive:
        numbers = count()
        yield RasterWriter(lambda frame: archive.writestr(str(next(numbers)), raster.encode(frame.planes)))


def unpack_archives(chunks: Sequence[Path], folder: Path, naming: Naming) -> None:
    folder.mkdir()
    numbers = count(naming.first)
    for chunk in chunks:
        with ZipFile(chunk) as archive:
            for name in archive.namelist():
                (folder / naming.name(next(numbers))).write_bytes(archive.read(name))


@contextmanager
def writing_stack(path: Path, picture: Picture, own: Raster | None, frames: int | None) -> Iterator[RasterWriter]:
    if isinstance(own, Tiff):
        with own.stacking(path, frames) as append:
            yield RasterWriter(lambda frame: append(frame.planes))
        return
    stored = _in_whole_bytes(picture)
    add: Callable[[Planes], None] | None = None

    def write(frame: Frame) -> None:
        nonlocal add
        planes = frame.planes if stored == picture else convert(frame.planes, picture, stored)
        planes = tuple(upright(plane, picture) for plane in planes)
        if add is None:
            height, width = planes[0].shape
            tiff = Tiff.holding(stored.layout, height, width, tuple(plane.dtype for plane in planes))
            add = opened.enter_context(tiff.stacking(path, frames))
        add(planes)

    with ExitStack() as opened:
        yield RasterWriter(write)


def _in_whole_bytes(picture: Picture) -> Picture:
    layout = picture.layout
    bits = -(-layout.bits // 8) * 8
    if layout.family != "yuv":
        return replace(picture, layout=replace(layout, bits=bits))
    return replace(picture, layout=Layout("rgb", bits, layout.alpha), chroma="444", colour=Colour(FULL_RANGE, RGB))
