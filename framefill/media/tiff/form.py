"""How a TIFF stores a picture, and writing pictures in that form."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import numpy as np
import tifffile

from framefill.frame import Layout, Plane, Planes
from framefill.media.metadata import Item, in_group
from framefill.media.raster import Raster, Resampling, has_no_data
from framefill.media.tiff import ome, tags

SMALL_BYTES = 2**32 - 2**26  # A larger file must be a BigTIFF, which fewer programs read.


@dataclass(frozen=True, kw_only=True)
class Tiff(Raster):
    """
    Attributes:
        axes, shape: Of one picture, in tifffile's letters. All but Y and X count planes.
        axis: The one that gets filled.
        bits: Those of a sample that are in use.
        is_inverted: Whether 0 is white.
        no_data: The value that stands for a missing sample.
        samples: The options for tifffile's writer that say what the samples of a pixel are.
        dialect: Whose description tells the axes: ImageJ's, OME's or tifffile's.
        xml: The description, if it is OME's.
    """

    is_stackable = True

    axes: str
    shape: tuple[int, ...]
    bits: int
    axis: str = "T"
    is_inverted: bool = False
    no_data: float | None = None
    samples: dict[str, Any] = field(default_factory=dict)
    dialect: str = tags.SHAPED
    xml: str = ""

    @classmethod
    def holding(cls, layout: Layout, height: int, width: int, types: tuple[np.dtype, ...]) -> Self:
        colours, samples = 3 if layout.family == "rgb" else 1, (len(types),) * (len(types) > 1)
        rest = ["unassalpha" if layout.alpha else "unspecified"] * (len(types) - colours)
        options = {"photometric": "rgb" if colours == 3 else "minisblack", "extrasamples": rest or None}
        return cls(
            width=width,
            height=height,
            colours=colours,
            alpha=layout.alpha,
            types=types,
            axes="YX" + "S" * len(samples),
            shape=(height, width, *samples),
            bits=8 * types[0].itemsize,
            samples=options | ({"planarconfig": "contig"} if samples else {}),
        )

    @property
    def _is_usual(self) -> bool:
        return super()._is_usual and self.no_data is None

    @property
    def shown_layout(self) -> Layout:
        return replace(super().shown_layout, family="rgb") if tags.PALETTE in self.applied else super().shown_layout

    @property
    def is_shown_as_stored(self) -> bool:
        return super().is_shown_as_stored and not self.is_inverted and self.bits == self.layout.bits

    def normalised(self, planes: Planes) -> list[Plane]:
        kind, normalised = self.types[0], super().normalised(planes)
        white = 1 if kind.kind == "f" else 2 ** (self.bits - (kind.kind == "i")) - 1
        scaled = [plane / white for plane in normalised]
        colours, alpha = scaled[: self.colours], scaled[self.colours :]
        if tags.PALETTE in self.applied:
            colours = list(self._palette[:, self.stored(planes)[0]] / np.float32(65535))
        return [*(1 - colour if self.is_inverted else colour for colour in colours), *alpha]

    @property
    def _palette(self) -> Plane:
        return np.frombuffer(self.metadata[tags.PALETTE].value, "<u2").reshape(3, -1)

    def resampled(self, how: Resampling) -> Self:
        dialect, xml, axes = self.dialect, "", self.axis + self.axes
        if dialect == ome.GROUP and re.fullmatch("[TZ][ZC]*(YXS?|SYX)", axes):
            xml = ome.restated(self.xml, in_group(self.metadata, dialect), self.axis, how.step)
            described: dict[str, Any] = ome.properties(xml)
        elif dialect == tags.IMAGEJ and re.fullmatch("T?Z?C?YXS?", axes):
            described = tags.restated_for_imagej(in_group(self.metadata, dialect), self.axis, how)
        else:
            dialect, described = tags.SHAPED, in_group(self.metadata, tags.SHAPED)
        metadata = tags.writable_tags(self.metadata) | {Item(dialect, name): value for name, value in described.items()}
        return replace(self, dialect=dialect, xml=xml, metadata=metadata)

    def encode(self, planes: Planes) -> bytes:
        with tifffile.TiffWriter(image := BytesIO(), byteorder="<", ome=False) as file:
            file.write(self._joined(planes), compression="zlib", **self._options(self.axes, self.shape))
        return image.getvalue()

    @contextmanager
    def stacking(self, path: Path, count: int | None) -> Iterator[Callable[[Planes], None]]:
        """Give a function that adds a picture. `count` is about how many there will be, if that is known."""
        is_small = count is not None and count * math.prod(self.shape) * self.types[0].itemsize < SMALL_BYTES
        axes, added = self.axis + self.axes, 0
        options = self._options(axes, (count or 1, *self.shape))
        with tifffile.TiffWriter(path, bigtiff=not is_small, byteorder="<", ome=False) as file:

            def add(planes: Planes) -> None:
                nonlocal added
                added += 1
                file.write(self._joined(planes), contiguous=True, **options)

            yield add
        if self.dialect != tags.SHAPED and added:
            tifffile.tiffcomment(path, self._options(axes, (added, *self.shape))["description"])

    def _options(self, axes: str, shape: tuple[int, ...]) -> dict[str, Any]:
        options = self.samples | tags.writer_options(self.metadata)
        if tags.PALETTE in self.applied and tags.PALETTE in self.metadata:
            others = [tag for tag in options["extratags"] if tag[0] != self.metadata[tags.PALETTE].code]
            options |= {"photometric": "palette", "colormap": self._palette, "extratags": others}
        if self.dialect == tags.SHAPED:
            return options | {"metadata": in_group(self.metadata, tags.SHAPED) | {"axes": axes}}
        if self.dialect == tags.IMAGEJ:
            description = tags.imagej_description(self.metadata, axes, shape)
        else:
            description = ome.description(self.xml, axes, shape, self.types[0])
        return options | {"metadata": None, "description": description.encode()}

    @property
    def pixel_axes(self) -> tuple[int, int]:
        return self.axes.index("Y"), self.axes.index("X")

    def stored(self, planes: Planes) -> Planes:
        stored = super().stored(planes)
        return stored if self.no_data is None else tuple(map(self._declared, stored, planes))

    def _declared(self, stored: Plane, plane: Plane) -> Plane:
        """Missing samples get the no-data value, and one that has it by chance gets the next."""
        void = stored.dtype.type(self.no_data)
        beside = np.nextafter(void, -void or 1) if stored.dtype.kind == "f" else void - 1 if void > 0 else void + 1
        is_missing = has_no_data(plane) if stored.dtype.kind == "f" else np.isnan(plane)
        return np.where(is_missing, void, np.where(stored == void, beside, stored)).astype(stored.dtype)

    def _joined(self, planes: Planes) -> Plane:
        others = (side for axis, side in zip(self.axes, self.shape, strict=True) if axis not in "YX")
        planar = np.stack(self.stored(planes)).reshape(*others, self.height, self.width)
        return np.moveaxis(planar, (-2, -1), self.pixel_axes)
