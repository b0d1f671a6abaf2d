"""The headers of an OpenEXR file, as bytes.

The library's Python binding stops at text that is not UTF-8, at an empty list and at some types. So it sees only what
it needs to find the pixels, and the other attributes pass from file to file without being decoded.
"""

import struct
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import BinaryIO, NamedTuple

MAGIC = b"v/1\x01"
LONG_NAMES, MULTIPART = 0x400, 0x1000  # flags of the version field
LONGEST_SHORT_NAME, LONGEST_NAME = 31, 255
UINT, HALF, FLOAT = range(3)


class Attribute(NamedTuple):
    type: str
    value: bytes

    @classmethod
    def of(cls, type: str, layout: str, *numbers: float) -> "Attribute":
        return cls(type, struct.pack(f"<{layout}", *numbers))

    def numbers(self, layout: str) -> tuple:
        return struct.unpack(f"<{layout}", self.value)


Header = dict[str, Attribute]


def read_headers(file: BinaryIO) -> list[Header]:
    """One for each part."""
    magic, version = struct.unpack("<4sI", file.read(8))
    if magic != MAGIC:
        raise ValueError("not an OpenEXR file")
    headers = [dict(_attributes(file))]
    while version & MULTIPART and (header := dict(_attributes(file))):
        headers.append(header)
    return headers


def with_headers(image: bytes, headers: Sequence[Header]) -> bytes:
    """The same pixels under other headers. The table that follows those holds each chunk's place in the file."""
    file = BytesIO(image)
    read_headers(file)
    (version,) = struct.unpack_from("<I", image, 4)
    names = (_encoded(text) for header in headers for name, (type, _) in header.items() for text in (name, type))
    version |= LONG_NAMES * (max(map(len, names)) > LONGEST_SHORT_NAME)
    head = MAGIC + struct.pack("<I", version) + b"".join(map(_packed, headers)) + b"\0" * bool(version & MULTIPART)
    shift, first_chunk, places = len(head) - file.tell(), len(image), []
    while file.tell() < first_chunk:
        (place,) = struct.unpack("<Q", file.read(8))
        first_chunk = min(first_chunk, place)
        places.append(place + shift)
    return b"".join([head, struct.pack(f"<{len(places)}Q", *places), memoryview(image)[file.tell() :]])


def channels_of(header: Header) -> Iterator[tuple[str, int, bool]]:
    """The name and type of each, and whether it is subsampled."""
    listing = BytesIO(header["channels"].value)
    while name := _name(listing):
        type, across, down = struct.unpack("<i4x2i", listing.read(16))
        yield name, type, (across, down) != (1, 1)


def text_of(value: bytes) -> str:
    return value.decode(errors="surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _attributes(file: BinaryIO) -> Iterator[tuple[str, Attribute]]:
    while name := _name(file):
        type, (size,) = _name(file), struct.unpack("<I", file.read(4))
        yield name, Attribute(type, file.read(size))


def _name(file: BinaryIO) -> str:
    start = file.tell()
    ahead = file.read(LONGEST_NAME + 1)
    length = ahead.index(0)
    file.seek(start + length + 1)
    return text_of(ahead[:length])


def _packed(header: Header) -> bytes:
    attributes = (
        _encoded(f"{name}\0{type}\0") + struct.pack("<I", len(value)) + value for name, (type, value) in header.items()
    )
    return b"".join(attributes) + b"\0"
