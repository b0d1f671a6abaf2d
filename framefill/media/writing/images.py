"""Writing a folder of numbered images, or a TIFF stack. OpenEXR and TIFF keep the form that they were read in."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

from framefill.frame import Frame, Layout, Planes
from framefill.media.annotations import Annotation, annotate
from framefill.media.display import convert, upright
from framefill.media.picture import FULL_RANGE, RGB, Colour, Picture
from framefill.media.raster import Raster, Resampling
from framefill.media.reading.rasters import RasterReader
from framefill.media.writing.chunk_files import CHUNKS_INPUT, run_on_chunks
from framefill.media.writing.naming import Naming
from framefill.media.writing.output import Output, Writer


class FolderOutput(Output):
    """Images that FFmpeg encodes."""

    @property
    def files(self) -> list[Path]:
        return [self.path / name for name in self._naming.alike_in(self.path)]

    @property
    def _naming(self) -> Naming:
        assert self.destination.naming
        return self.destination.naming

    @contextmanager
    def _writing(self, result: Path) -> Iterator[Writer]:
        result.mkdir()
        with self.encoder.encode(self._naming.for_ffmpeg(result)) as writer:
            yield writer
        self._annotate(result)

    def _assemble(self, chunks: Sequence[Path], end_time: Fraction, result: Path) -> None:
        result.mkdir()
        run_on_chunks(chunks, [*CHUNKS_INPUT, "-c", "copy", *self._naming.for_ffmpeg(result)])
        self._annotate(result)

    @property
    def _annotations(self) -> list[Annotation]:
        return self.source.reader.annotations_for(Path(self._naming.name(0)).suffix)

    @property
    def _kept_metadata(self) -> set[str]:
        return {annotation.kind for annotation in self._annotations}

    def _annotate(self, folder: Path) -> None:
        annotations, plain = self._annotations, folder.with_name("plain")
        for image in [*folder.iterdir()] if annotations else []:
            annotate(image.replace(plain), annotations, image)


class RasterFolderOutput(FolderOutput):
    """OpenEXR or TIFF images. A chunk of a long job is one file, so its images wait in an archive."""

    chunk_suffix = ".zip"

    def rehearse(self) -> set[str]:
        return set()

    @contextmanager
    def _writing(self, result: Path) -> Iterator[Writer]:
        result.mkdir()
        files, raster = self._files_in(result), _resampled(self)
        yield SimpleNamespace(write=lambda frame: next(files).write_bytes(raster.encode(frame.planes)))

    @contextmanager
    def _writing_chunk(self, path: Path) -> Iterator[Writer]:
        numbers, raster = count(), _resampled(self)
        with ZipFile(path, "w") as archive:
            yield SimpleNamespace(write=lambda frame: archive.writestr(str(next(numbers)), raster.encode(frame.planes)))

    def _assemble(self, chunks: Sequence[Path], end_time: Fraction, result: Path) -> None:
        result.mkdir()
        files = self._files_in(result)
        for chunk in chunks:
            with ZipFile(chunk) as archive:
                for name in archive.namelist():
                    next(files).write_bytes(archive.read(name))

    def _files_in(self, folder: Path) -> Iterator[Path]:
        return (folder / self._naming.name(number) for number in count(self._naming.first))

    @property
    def _kept_metadata(self) -> set[str]:
        return {item.kind for item in _resampled(self).metadata}


class StackOutput(Output):
    joins_chunks = False

    def rehearse(self) -> set[str]:
        return set()

    @contextmanager
    def _writing(self, result: Path) -> Iterator[Writer]:
        from framefill.media.tiff.form import Tiff

        seconds, picture = self.source.duration, self.encoder.picture
        frames = None if seconds is None else round(self.time_map.length(seconds) * self.rate)
        if isinstance(own := self._own_form, Tiff):
            with own.stacking(result, frames) as append:
                yield SimpleNamespace(write=lambda frame: append(frame.planes))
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
                add = opened.enter_context(tiff.stacking(result, frames))
            add(planes)

        with ExitStack() as opened:
            yield SimpleNamespace(write=write)

    @property
    def _own_form(self) -> Raster | None:
        reader = self.source.reader
        is_stackable = isinstance(reader, RasterReader) and reader.is_exact and reader.raster.is_stackable
        return _resampled(self) if is_stackable else None

    @property
    def _kept_metadata(self) -> set[str]:
        return {item.kind for item in self._own_form.metadata} if self._own_form else set()


def _resampled(output: Output) -> Raster:
    """The input's own form of image, with its metadata restated for the new frames."""
    source, time_map = output.source, output.time_map
    assert isinstance(source.reader, RasterReader)
    step = source.rate / (output.rate * time_map.slowest) if time_map.is_steady else None
    return source.reader.raster.resampled(Resampling(source.start * source.rate, step, output.rate))


def _in_whole_bytes(picture: Picture) -> Picture:
    layout = picture.layout
    bits = -(-layout.bits // 8) * 8
    if layout.family != "yuv":
        return replace(picture, layout=replace(layout, bits=bits))
    return replace(picture, layout=Layout("rgb", bits, layout.alpha), chroma="444", colour=Colour(FULL_RANGE, RGB))
