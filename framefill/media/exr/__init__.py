"""OpenEXR images, with the channels of all their parts."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import OpenEXR

from framefill.errors import FramefillError
from framefill.frame import Plane, Planes
from framefill.media.exr.header import HALF, UINT, Attribute, Header, channels_of, read_headers, text_of, with_headers
from framefill.media.metadata import Item, Metadata, agreed
from framefill.media.picture import check_size
from framefill.media.raster import MOST_PLANES, NO_DATA, Raster, Resampling, Window, has_no_data, reading, reframed

LOSSLESS = ("NO_COMPRESSION", "RLE_COMPRESSION", "ZIPS_COMPRESSION", "ZIP_COMPRESSION", "PIZ_COMPRESSION")
STORAGE = {"channels", "chunkCount", "compression", "dataWindow", "lineOrder", "maxSamplesPerPixel", "name"}
STORAGE |= {"tiles", "type", "version", "dwaCompressionLevel"}
DEFAULTS = {
    "pixelAspectRatio": Attribute.of("float", "f", 1),
    "screenWindowCenter": Attribute.of("v2f", "2f", 0, 0),
    "screenWindowWidth": Attribute.of("float", "f", 1),
}
ATTRIBUTES, CHANNELS = "EXR attributes", "EXR channels"
DISPLAY, ASPECT, RATE = "displayWindow", "pixelAspectRatio", "framesPerSecond"


class Place(NamedTuple):
    """Where a plane is stored. The first part is "" here, and the others go by their names."""

    part: str
    channel: str


@dataclass(frozen=True, kw_only=True)
class Exr(Raster):
    """Renderers store only the part of each frame that is not empty. The picture, at `corner`, holds all of those.

    Attributes:
        parts: The first header that was met of each.
        metadata: Each value is the part, the attribute's name and the attribute.
    """

    places: tuple[Place, ...]
    corner: tuple[int, int]
    parts: dict[str, Header]

    @classmethod
    def of(cls, files: Sequence[Path]) -> Self:
        survey = _Survey()
        found, shared = agreed(map(survey.add, files))
        layer = _colour_layer(list(survey.types))
        if not layer or {Place("", "RY"), Place("", "BY")} & survey.channels:
            raise FramefillError(f"{files[0]}: only flat images with floating-point colour or data can be read")
        opacity = Place(layer[0].part, layer[0].channel[:-1] + "A" if layer[1:] else "A")
        alpha = [opacity] * (opacity in survey.types and opacity not in layer)
        places = tuple(dict.fromkeys([*layer, *alpha, *survey.types]))[:MOST_PLANES]
        parts = {name: header for name, header in survey.parts.items() if name in {place.part for place in places}}
        corners = np.array([window for name in parts for window in survey.windows[name]])
        (left, top), (right, bottom) = corners[:, :2].min(0).tolist(), corners[:, 2:].max(0).tolist()
        whole, model = Window(left, top, right - left + 1, bottom - top + 1), parts[layer[0].part]
        with reading(files[0]):
            display, aspect, rate = _window(model[DISPLAY]), _pixel_aspect(model), _rate(model)
        check_size(files[0], max(whole.width, display.width), max(whole.height, display.height))
        found |= {Item(CHANNELS, _label(*place)) for place in survey.channels.difference(places)}
        if display == whole:  # It says nothing that the picture does not.
            found -= {item for item, (_, name, _) in shared.items() if name == DISPLAY}
        return cls(
            width=whole.width,
            height=whole.height,
            colours=len(layer),
            alpha=bool(alpha),
            types=tuple(survey.types[place] for place in places),
            files=tuple((file, 1) for file in files),
            is_light=True,
            is_premultiplied=True,
            display=display._replace(left=display.left - left, top=display.top - top),
            pixel_aspect=aspect,
            rate=rate,
            found=frozenset(found),
            metadata={item: value for item, value in shared.items() if value[0] in parts},
            applied=frozenset(item for item, (_, name, _) in shared.items() if name in (DISPLAY, ASPECT, RATE)),
            places=places,
            corner=(left, top),
            parts=parts,
        )

    def read(self, path: Path, first: int) -> Iterator[Planes]:
        planes: dict[Place, Plane] = {}
        with reading(path):
            image = path.read_bytes()
            headers = _by_part(read_headers(BytesIO(image)))
            bare = BytesIO(with_headers(image, [_bare(header, n) for n, header in enumerate(headers.values())]))
            for (name, header), part in zip(headers.items(), OpenEXR.File(bare, True).parts, strict=True):
                own = _window(header["dataWindow"])
                window = Window(self.corner[0] - own.left, self.corner[1] - own.top, self.width, self.height)
                for place in {Place(name, channel) for channel in part.channels}.intersection(self.places):
                    planes[place] = reframed(part.channels[place.channel].pixels, window)
        if lacking := [place.channel for place in self.places[: self.colours] if place not in planes]:
            raise FramefillError(f"{path}: lacks colour channels that other images have ({', '.join(lacking)})")
        absent = np.broadcast_to(NO_DATA, (self.height, self.width))
        yield tuple(planes.get(place, absent) for place in self.places)

    def resampled(self, how: Resampling) -> Self:
        rate = Attribute.of("rational", "iI", *how.rate.limit_denominator(10**5).as_integer_ratio())
        metadata = {
            item: (part, name, rate if name == RATE else attribute)
            for item, (part, name, attribute) in self.metadata.items()
            if not name.startswith("cryptomatte/")  # They describe channels that are left out.
        }
        return replace(self, metadata=metadata)

    def encode(self, planes: Planes) -> bytes:
        channels: dict[str, dict[str, Plane]] = {part: {} for part in self.parts}
        for place, plane, stored in zip(self.places, planes, self.stored(planes), strict=True):
            if not has_no_data(plane).all():
                channels[place.part][place.channel] = stored
        names, image = [name for name in self.parts if channels[name]], BytesIO()
        parts = [OpenEXR.Part(self._storage(name), channels[name], str(n)) for n, name in enumerate(names)]
        OpenEXR.File(parts).write(image)
        image.seek(0)
        headers = [self._described(header, name) for name, header in zip(names, read_headers(image), strict=True)]
        return with_headers(image.getvalue(), headers)

    def _storage(self, part: str) -> dict[str, object]:
        compression = OpenEXR.Compression(self.parts[part]["compression"].value[0])
        if compression.name not in LOSSLESS:  # The source's frames would suffer a second time.
            compression = OpenEXR.ZIP_COMPRESSION
        corner = np.array(self.corner, np.int32)
        window = corner, corner + np.array([self.width - 1, self.height - 1], np.int32)
        return {"compression": compression, "dataWindow": window, "type": OpenEXR.scanlineimage}

    def _described(self, written: Header, part: str) -> Header:
        header = {name: value for name, value in written.items() if name != "name"}
        header |= {name: value for name, value in self.parts[part].items() if name in ("name", DISPLAY, ASPECT)}
        return header | {name: attribute for owner, name, attribute in self.metadata.values() if owner == part}


class _Survey:
    """What the headers of a sequence hold between them."""

    def __init__(self) -> None:
        self.parts: dict[str, Header] = {}
        self.windows: dict[str, set[tuple[int, ...]]] = {}
        self.channels: set[Place] = set()
        self.types: dict[Place, np.dtype] = {}  # of the channels that have values between their values

    def add(self, path: Path) -> Metadata:
        """Take in a file, and return its attributes."""
        with reading(path), path.open("rb") as file:
            headers = _by_part(read_headers(file))
            identifiers = _cryptomatte_channels(list(headers.values()))
            for part, header in headers.items():
                self.parts.setdefault(part, header)
                self.windows.setdefault(part, set()).add(header["dataWindow"].numbers("4i"))
                is_deep = "type" in header and header["type"].value.startswith(b"deep")
                for name, type, is_subsampled in channels_of(header):
                    self.channels.add(place := Place(part, name))
                    if not (is_deep or is_subsampled or type == UINT or identifiers.search(f"{part}.{name}")):
                        kind = np.dtype(np.float16 if type == HALF else np.float32)
                        self.types[place] = np.promote_types(kind, self.types.get(place, kind))
        return {
            Item(ATTRIBUTES, _label(part, name)): (part, name, attribute)
            for part, header in headers.items()
            for name, attribute in header.items()
            if name not in STORAGE and attribute != DEFAULTS.get(name)
        }


def _by_part(headers: list[Header]) -> dict[str, Header]:
    return {"": headers[0]} | {text_of(header["name"].value): header for header in headers[1:]}


def _label(part: str, name: str) -> str:
    return name if name.startswith(part) else f"{part}.{name}"


def _bare(header: Header, number: int) -> Header:
    needed = {name: value for name, value in header.items() if name in STORAGE}
    return (
        needed
        | DEFAULTS
        | {DISPLAY: Attribute.of("box2i", "4i", 0, 0, 0, 0), "name": Attribute("string", b"%d" % number)}
    )


def _cryptomatte_channels(headers: list[Header]) -> re.Pattern[str]:
    """Cryptomatte stores hashes as floats, in numbered layers. Some programs drop the attributes that name those."""
    layers = (
        re.escape(text_of(attribute.value))
        for header in headers
        for name, attribute in header.items()
        if re.fullmatch("cryptomatte/.*/name", name)
    )
    return re.compile(rf"({'|'.join([*layers, 'crypto[^.]*'])})\d\d\.", re.IGNORECASE)


def _colour_layer(places: list[Place]) -> list[Place]:
    """The R, G and B of the unnamed layer, or else of the one that Blender calls Combined, or else one grey channel."""
    layers = [[Place(part, name[:-1] + letter) for letter in "RGB"] for part, name in places if name.endswith("R")]
    if whole := [layer for layer in layers if {*layer} <= {*places}]:
        return min(whole, key=lambda layer: (layer[0] != ("", "R"), "Combined" not in _label(*layer[0])))
    return [place for place in places if place == ("", "Y")] or places[:1]


def _window(box: Attribute) -> Window:
    left, top, right, bottom = box.numbers("4i")
    if right < left or bottom < top:
        raise ValueError("an empty window")
    return Window(left, top, right - left + 1, bottom - top + 1)


def _pixel_aspect(header: Header) -> Fraction | None:
    (aspect,) = (DEFAULTS | header)[ASPECT].numbers("f")
    return Fraction(aspect).limit_denominator(1000) if math.isfinite(aspect) and 0.01 < aspect != 1 else None


def _rate(header: Header) -> Fraction | None:
    frames, seconds = header[RATE].numbers("iI") if RATE in header and header[RATE].type == "rational" else (0, 0)
    return Fraction(frames, seconds) if frames > 0 and seconds else None
