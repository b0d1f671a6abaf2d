"""Between PyAV's frames and our planes."""

import ctypes
import gc
import math
import struct
from fractions import Fraction

import av
import numpy as np
from av.dictionary import Dictionary
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import Interpolation

from framefill.frame import Layout, Plane, Planes
from framefill.media.picture import FULL_RANGE, LIMITED_RANGE, RGB, SUBSAMPLING, UNSPECIFIED, Colour, Picture

EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.BITEXACT
MATRICES = {1, *range(4, 15)}
PRIMARIES = {1, *range(4, 13), 22}
TRANSFERS = {1, *range(4, 19)}
# Before 19.1, PyAV frees the tags of side data, such as the name of a PNG's profile, although the frame owns them.
FREES_TAGS_TWICE = tuple(map(int, av.__version__.split(".")[:2])) < (19, 1)


def describe(frame: av.VideoFrame, pixel_aspect: Fraction | None = None, siting: str = "unspecified") -> Picture:
    """The planar picture that holds `frame` without loss."""
    layout, chroma = _planar_form(frame)
    side_data = side_data_of(frame)
    rotation, mirrored = _orientation(side_data.get("DISPLAYMATRIX"))
    light = side_data.get("CONTENT_LIGHT_LEVEL")
    is_jpeg = frame.format.name.startswith("yuvj") and frame.color_range != LIMITED_RANGE  # the name may be stale
    matrix = frame.colorspace if frame.colorspace in MATRICES else UNSPECIFIED
    colour = Colour(
        range=FULL_RANGE if is_jpeg or layout.family == "rgb" else int(frame.color_range),
        matrix=RGB if layout.family == "rgb" else int(matrix),
        primaries=int(frame.color_primaries) if frame.color_primaries in PRIMARIES else UNSPECIFIED,
        transfer=int(frame.color_trc) if frame.color_trc in TRANSFERS else UNSPECIFIED,
        chroma_location=siting,
        mastering_display=_mastering_display(side_data.get("MASTERING_DISPLAY_METADATA")),
        content_light="{},{}".format(*struct.unpack_from("2I", light)) if light else None,
    )
    return Picture(frame.width, frame.height, layout, chroma, colour, pixel_aspect, rotation, mirrored)


def side_data_of(frame: av.VideoFrame) -> dict[str, bytes]:
    """`frame.side_data` would tie the frame into a cycle, and so keep its pixels until the next collection."""
    found = SideDataContainer(frame)  # type: ignore[call-arg]
    if FREES_TAGS_TWICE:
        for held in gc.get_referents(*found.values()):
            if isinstance(held, Dictionary) and len(held):
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(held))  # It is leaked, and so frees nothing.
    return {kind.name: bytes(entry) for kind, entry in found.items()}


def planes_of(frame: av.VideoFrame, picture: Picture) -> Planes:
    """Views of the decoder's own memory, unless the frame must first be converted to `picture`."""
    stored = frame.format.name.replace("yuvj", "yuv"), frame.width, frame.height
    if stored != (picture.pixel_format, picture.width, picture.height):
        frame = frame.reformat(
            picture.width,
            picture.height,
            picture.pixel_format,
            dst_color_range=picture.colour.range or None,
            interpolation=EXACT,
            threads=1,
        )
    planes = _views(frame, picture)
    return (planes[2], planes[0], planes[1], *planes[3:]) if picture.layout.family == "rgb" else planes


def to_av_frame(planes: Planes, picture: Picture) -> av.VideoFrame:
    frame = av.VideoFrame(picture.width, picture.height, picture.pixel_format)
    frame.color_range = picture.assumed_colour.range
    for view, plane in zip(_views(frame, picture), picture.in_ffmpeg_order(planes), strict=True):
        view[:] = plane
    return frame


def _views(frame: av.VideoFrame, picture: Picture) -> tuple[Plane, ...]:
    step = np.dtype(picture.dtype).itemsize
    return tuple(
        np.ndarray((plane.height, plane.width), picture.dtype, memoryview(plane), strides=(plane.line_size, step))
        for plane in frame.planes
    )


def _planar_form(frame: av.VideoFrame) -> tuple[Layout, str]:
    stored = frame.format
    if stored.has_palette:
        return Layout("rgb", 8, alpha=min(bytes(frame.planes[1])[3::4]) < 255), "444"
    deepest = max(component.bits for component in stored.components)
    bits = next((depth for depth in (8, 10, 12) if depth >= deepest), 16)
    alpha = any(component.is_alpha for component in stored.components)
    if len(stored.components) == 1:
        return Layout("grey", bits), "444"
    # FFmpeg has no planar grey with alpha.
    if stored.is_rgb or len(stored.components) == 2 or stored.name.startswith("xyz"):
        return Layout("rgb", bits, alpha), "444"
    cover = 16 // stored.chroma_width(16), 16 // stored.chroma_height(16)
    return Layout("yuv", bits, alpha), next(name for name, value in SUBSAMPLING.items() if value == cover)


def _orientation(display_matrix: bytes | None) -> tuple[int, bool]:
    if not display_matrix:
        return 0, False
    a, b, _, c, d = struct.unpack_from("5i", display_matrix)
    mirrored = a * d < b * c
    return round(-math.degrees(math.atan2(b, -a if mirrored else a))) % 360, mirrored


def _mastering_display(data: bytes | None) -> str | None:
    """Spell an AVMasteringDisplayMetadata: ten fractions, then two flags."""
    if not data:
        return None
    numbers = struct.unpack_from("20i", data)
    values = [top / (bottom or 1) for top, bottom in zip(numbers[::2], numbers[1::2], strict=True)]
    red, green, blue, white = (f"({round(values[i] * 50000)},{round(values[i + 1] * 50000)})" for i in (0, 2, 4, 6))
    return f"G{green}B{blue}R{red}WP{white}L({round(values[9] * 10000)},{round(values[8] * 10000)})"
