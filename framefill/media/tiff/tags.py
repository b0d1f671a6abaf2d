"""The metadata of a TIFF file: its tags, and what ImageJ, OME and tifffile put into its description."""

import json
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import tifffile
from tifffile import DATATYPE, TIFF

from framefill.media.metadata import Item, Metadata, in_group
from framefill.media.raster import Resampling
from framefill.media.tiff import ome
from framefill.media.tiff.pages import Pages, full_pages

TAGS, IMAGEJ, SHAPED = "TIFF tags", "ImageJ properties", "tifffile properties"
PROFILE, PALETTE, NO_DATA_TAG, ORIENTATION = (
    Item(TAGS, name) for name in ("InterColorProfile", "ColorMap", "GDAL_NODATA", "Orientation")
)
RESOLUTION = ("XResolution", "YResolution", "ResolutionUnit")
# These say how the samples are stored, or are read as ImageJ's properties.
STORAGE = {
    *("NewSubfileType", "SubfileType", "PageNumber", "SubIFDs", "ImageWidth", "ImageLength", "ImageDepth"),
    *("BitsPerSample", "SamplesPerPixel", "SampleFormat", "ExtraSamples", "PhotometricInterpretation", "FillOrder"),
    *("MinSampleValue", "MaxSampleValue", "SMinSampleValue", "SMaxSampleValue", "PlanarConfiguration"),
    *("StripOffsets", "StripByteCounts", "RowsPerStrip"),
    *("TileOffsets", "TileByteCounts", "TileWidth", "TileLength", "TileDepth"),
    *("Compression", "Predictor", "T4Options", "T6Options", "LercParameters", "ReferenceBlackWhite"),
    *("IJMetadata", "IJMetadataByteCounts"),
}
IMAGEJ_STORAGE = {"ImageJ", "images", "channels", "slices", "frames", "hyperstack"}
IMAGEJ_BINARY = ("Info", "Ranges", "LUTs", "Properties", "ROI")  # those of its binary entries that name no frame
IMAGEJ_DEFAULTS = (("mode", "grayscale"), ("loop", False))
UNSET_RESOLUTIONS = ((1, 1), (72, 72))
LONGEST_REPEATED = 256  # bytes of a tag that every page of a stack gets


class Tag(NamedTuple):
    """`value` is little-endian. A tag without one points into its file, and so means nothing in another."""

    code: int
    type: int
    value: bytes | None


def metadata_in(pages: Pages) -> Iterator[Metadata]:
    """That of the whole file, then that of each page."""
    file = pages.file
    described = {
        IMAGEJ: {
            name: np.array(value).reshape(-1, 3, 256).tolist() if name == "LUTs" else value
            for name, value in (file.imagej_metadata or {}).items()
            if name not in IMAGEJ_STORAGE and (name, value if np.isscalar(value) else None) not in IMAGEJ_DEFAULTS
        },
        ome.GROUP: ome.properties(file.ome_metadata) if file.ome_metadata else {},
        SHAPED: {
            name: value
            for name, value in json.loads(_json_in(pages.key)).items()
            if name not in ("shape", "axes", "truncated")
        },
    }
    yield {Item(group, name): value for group, values in described.items() for name, value in values.items()}
    for page in full_pages(file):
        yield {Item(TAGS, tag.name): _copied(tag, pages) for tag in page.tags if _says_something(tag, page, pages)}


def _json_in(page: tifffile.TiffPage) -> str:
    return text if (text := page.shaped_description or "").startswith("{") else "{}"


def _says_something(tag: tifffile.TiffTag, page: tifffile.TiffPage, pages: Pages) -> bool:
    if tag.name in RESOLUTION:
        return page.resolution not in UNSET_RESOLUTIONS
    if tag.name == "ImageDescription":
        return tag.value not in ("", page.shaped_description, page.imagej_description, pages.file.ome_metadata)
    if tag.name == "Software":  # The name of a program is true only of the file that it wrote.
        return "\n" in str(tag.value)
    if tag.name == PALETTE.name:
        return not pages.is_rendered
    return tag.name not in STORAGE and not tag.name.startswith(("JPEG", "YCbCr"))


def _copied(tag: tifffile.TiffTag, pages: Pages) -> Tag:
    is_structure = tag.code in TIFF.TAG_READERS and tag.name not in ("ColorMap", "TransferFunction", "IPTCNAA")
    # In a vendor's format, the description tells readers how the pages are arranged.
    is_plain = pages.series.kind in ("generic", "uniform", "shaped")
    is_arrangement = tag.name in ("ImageDescription", "Software") and not is_plain
    is_of_other_colours = tag.name == PROFILE.name and pages.is_rendered and tag.value[16:20] != b"RGB "
    if (
        is_structure
        or is_arrangement
        or is_of_other_colours
        or tag.dtype > DATATYPE.DOUBLE
        or tag.code in TIFF.TAG_FILTERED
    ):
        return Tag(tag.code, tag.dtype, None)
    handle, letter = pages.file.filehandle, TIFF.DATA_FORMATS[tag.dtype][-1].replace("s", "B")
    handle.seek(tag.valueoffset)
    numbers = np.frombuffer(handle.read(tag.valuebytecount), pages.file.byteorder + letter)
    return Tag(tag.code, tag.dtype, numbers.astype(f"<{letter}").tobytes())


def writer_options(metadata: Metadata) -> dict[str, Any]:
    """The tags, as arguments for tifffile's writer."""
    tags: dict[str, Tag] = in_group(metadata, TAGS)
    values = {name: tag.value or b"" for name, tag in tags.items()}
    options: dict[str, Any] = {"description": values.get("ImageDescription"), "software": values.get("Software")}
    if {*RESOLUTION[:2]} <= tags.keys():
        options["resolution"] = tuple(struct.unpack("<2I", values[name]) for name in RESOLUTION[:2])
        options["resolutionunit"] = int.from_bytes(values.get("ResolutionUnit", b"\2"), "little")
    options["extratags"] = [
        _extratag(tag) for name, tag in tags.items() if name not in (*RESOLUTION, "ImageDescription", "Software")
    ]
    binary = {name: value for name, value in in_group(metadata, IMAGEJ).items() if name in IMAGEJ_BINARY}
    binary |= {"LUTs": list(np.array(binary["LUTs"], np.uint8))} if "LUTs" in binary else {}
    options["extratags"] += tifffile.imagej_metadata_tag(binary, "<")
    return options


def _extratag(tag: Tag) -> tuple[int, int, int, object, bool]:
    value, layout = tag.value or b"", TIFF.DATA_FORMATS[tag.type]
    count = len(value) // struct.calcsize(f"<{layout}")
    is_bytes = layout[-1] in "sB"
    numbers = value if is_bytes else np.frombuffer(value, f"<{layout[-1]}").tolist()
    return tag.code, tag.type, count, numbers, len(value) > LONGEST_REPEATED


def writable_tags(metadata: Metadata) -> Metadata:
    tags = {item: tag for item, tag in metadata.items() if item.group == TAGS and tag.value is not None}
    is_resolved = all(
        Item(TAGS, name) in tags and tags[Item(TAGS, name)].type == DATATYPE.RATIONAL for name in RESOLUTION[:2]
    )
    return {item: tag for item, tag in tags.items() if is_resolved or item.name not in RESOLUTION}


def restated_for_imagej(properties: dict[str, Any], axis: str, how: Resampling) -> dict[str, Any]:
    """`axis` is the one that is filled. A plain stack calls its pages slices, even if they are times."""
    kept = {name: value for name, value in properties.items() if name in IMAGEJ_BINARY or _is_one_line(name, value)}
    if axis == "Z" and "unit" in kept:
        kept.setdefault("spacing", 1)  # ImageJ does not write that value.
    for name in ("finterval", "spacing", "zorigin") if axis == "Z" else ("finterval",):
        if isinstance(value := kept.pop(name, None), int | float) and how.step:
            kept[name] = float((value - how.first) / how.step if name == "zorigin" else value * how.step)
    return kept | ({"fps": float(how.rate)} if "fps" in kept else {})


def _is_one_line(name: str, value: object) -> bool:
    return name != "Labels" and isinstance(value, str | int | float)


def imagej_description(metadata: Metadata, axes: str, shape: tuple[int, ...]) -> str:
    lines = {name: value for name, value in in_group(metadata, IMAGEJ).items() if name not in IMAGEJ_BINARY}
    return tifffile.imagej_description(shape, axes, **lines)
