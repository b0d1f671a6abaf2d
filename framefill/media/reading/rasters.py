"""Reading OpenEXR and TIFF: exactly, or as pictures of up to 16 bits for any other output."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from framefill.errors import FramefillError
from framefill.frame import Frame, Plane, Planes
from framefill.media.raster import Raster, reframed
from framefill.media.reading.reader import Frames, Reader
from framefill.media.reading.timing import Timing
from framefill.media.side_data import BEYOND_RANGE, FURTHER_CHANNELS, MISSING_VALUES, profile_kinds
from framefill.settings import IMAGE_RATE

Decoder = Callable[[Path, int], Iterator[Planes]]  # the pictures of a file from the one with that number on


@dataclass(kw_only=True)
class RasterReader(Reader):
    raster: Raster
    decode: Decoder
    is_exact: bool = False

    def exact(self) -> "RasterReader":
        raster = self.raster
        found = {item.kind for item in raster.found}
        return replace(self, picture=raster.picture(raster.layout), side_data=found, is_exact=True)

    def read(self, from_time: Fraction) -> Frames:
        period, layout = 1 / self.timing.rate, self.picture.layout
        first = from_time // period
        for index, planes in enumerate(self._pictures(first), first):
            if not (self.is_exact or self.raster.is_shown_as_stored):
                planes = self._shown(planes)
            elif layout.is_float:
                planes = tuple(plane.astype(np.float32, copy=False) for plane in planes)
            yield Frame(planes, layout, index * period, period)

    def _pictures(self, first: int) -> Iterator[Planes]:
        for path, count in self.raster.files:
            if first < count:
                yield from self.decode(path, max(first, 0))
            first -= count

    def _shown(self, planes: Planes) -> Planes:
        raster, picture = self.raster, self.picture
        normalised = raster.normalised(planes)
        colours, alpha = normalised[: -1 if raster.alpha else None], normalised[-1:] * raster.alpha
        if any(np.isnan(colour).any() for colour in colours):
            self.side_data.add(MISSING_VALUES)
        colours = [np.nan_to_num(colour, posinf=2, neginf=-1) for colour in colours]
        alpha = [np.nan_to_num(plane, nan=1) for plane in alpha]
        if alpha and raster.is_premultiplied:
            colours = [colour / np.where(alpha[0] > 0, alpha[0], 1) for colour in colours]
        if raster.is_light:
            self.remark("the input's linear light was given the sRGB curve; a folder as output keeps it as it is")
            colours = [_srgb(colour) for colour in colours]
        colours *= 3 if len(colours) == 1 and picture.layout.family == "rgb" else 1
        if raster.display:
            colours, alpha = ([reframed(plane, raster.display) for plane in some] for some in (colours, alpha))
        if any(colour.min() < -0.002 or colour.max() > 1.002 for colour in colours):
            self.side_data.add(BEYOND_RANGE)
        levels = (np.rint(plane.clip(0, 1) * picture.layout.peak) for plane in (*colours, *alpha))
        return tuple(plane.astype(picture.dtype) for plane in levels)


def _srgb(light: Plane) -> Plane:
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055)


def open_exr(path: Path, names: list[str], rate: Fraction | None) -> RasterReader:
    from framefill.media.exr import Exr

    exr = Exr.of([path / name for name in names])
    return _opened(path, names, exr, exr.read, rate)


def open_tiff(path: Path, names: list[str], rate: Fraction | None) -> RasterReader:
    """Open the files of a folder that have these `names`, or without any, a stack."""
    from framefill.media.tiff.sequence import read_tiff, survey_tiffs
    from framefill.media.tiff.tags import PROFILE

    tiff = survey_tiffs([path / name for name in names] or [path])
    reader = _opened(path, names, tiff, partial(read_tiff, tiff), rate)
    if PROFILE in tiff.metadata and (profile := tiff.metadata[PROFILE].value):  # Videos can hold that too.
        reader.side_data = reader.side_data - {PROFILE.kind} | profile_kinds(profile)
    return reader


def open_stack(path: Path, rate: Fraction | None) -> RasterReader:
    if (stack := open_tiff(path, [], rate)).timing.frame_count == 1:
        raise FramefillError(f"{path}: has only one page; to fill between images, give their folder")
    return stack


def _opened(path: Path, names: list[str], raster: Raster, decode: Decoder, rate: Fraction | None) -> RasterReader:
    unshown: set[str] = {item.kind for item in raster.found - raster.applied}
    picture, size = raster.picture(raster.shown_layout), raster.display or raster
    return RasterReader(
        path=path,
        picture=replace(picture, width=size.width, height=size.height, pixel_aspect=raster.pixel_aspect),
        timing=Timing.regular(rate or raster.rate or IMAGE_RATE, sum(count for _, count in raster.files)),
        codec=Path(names[0]).suffix if names else ".tif",
        remarks=list(raster.remarks),
        side_data=unshown | ({FURTHER_CHANNELS} if len(raster.types) > raster.colours + raster.alpha else set()),
        names=names,
        raster=raster,
        decode=decode,
    )
