"""Changes to the boxes of MOV and MP4 files, for which FFmpeg has no options."""

import os
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np

PARENTS = {b"moov", b"trak", b"mdia", b"minf", b"stbl", b"udta", b"meta", b"ilst"}
PLACES = {b"\xa9xyz", b"loci"}
# User data that FFmpeg writes anew, or that tells how the source was encoded.
REWRITTEN = {b"meta", b"chpl", b"HMMT", b"free", b"skip", b"\xa9swr", b"\xa9enc", b"\xa9too"}
XMP = b"XMP_"  # It states the frame rate, the length and the timecode.
XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")  # MP4 keeps it in a box of the file itself.
UTF8 = 1  # the type of a key's value
BLOCK_BYTES = 1 << 22
LONGEST_32_BIT_FILE = 2**32


@dataclass
class Box:
    """Its content is `data`, and then its `children`."""

    kind: bytes
    data: bytes = b""
    children: list["Box"] = field(default_factory=list)

    @classmethod
    def parse(cls, kind: bytes, content: bytes, depth: int = 5) -> "Box":
        if kind not in PARENTS or not depth:
            return cls(kind, content)
        head = 4 * (kind == b"meta" and content[4:8] != b"hdlr")  # MP4 gives it a version, and QuickTime does not.
        inner = _boxes_in(BytesIO(content), head)
        return cls(kind, content[:head], [cls.parse(name, content[at:end], depth - 1) for name, _, at, end in inner])

    def __bytes__(self) -> bytes:
        content = self.data + b"".join(map(bytes, self.children))
        return (8 + len(content)).to_bytes(4) + self.kind + content

    def find(self, *path: bytes) -> list["Box"]:
        found = [self]
        for kind in path:
            found = [child for box in found for child in box.children if child.kind == kind]
        return found


def read_movie(path: Path) -> Box:
    """The box that describes the whole file."""
    with path.open("rb") as file:
        _, start, end = _locate_movie(file)
        file.seek(start)
        return Box.parse(b"moov", file.read(end - start))


def has_xmp(path: Path, movie: Box) -> bool:
    with path.open("rb") as file:
        names = (file.read(len(XMP_UUID)) for kind, *_ in _boxes_in(file) if kind == b"uuid")
        return bool(movie.find(b"udta", XMP)) or XMP_UUID in names


def edit_movie(path: Path, edit: Callable[[Box], None]) -> None:
    """The movie box must be the file's last."""
    edit(movie := read_movie(path))
    with path.open("rb+") as file:
        file.seek(_locate_movie(file)[0])
        file.write(bytes(movie))
        file.truncate()


def copy_user_data(source: Box, track: int, movie: Box) -> None:
    """Give `movie` the source's boxes as they are, and its first track the keys of that `track`.

    FFmpeg drops those that it does not know, and moves a phone's place to a box in which few programs look.
    """
    own = [box for data in source.find(b"udta") for box in data.children if box.kind not in (*REWRITTEN, XMP)]
    if own and not movie.find(b"udta"):
        movie.children.append(Box(b"udta"))
    for data in movie.find(b"udta"):
        if PLACES & {box.kind for box in own}:
            data.children = [box for box in data.children if box.kind not in PLACES]
        written = {box.kind for parent in (data, *data.find(b"meta", b"ilst")) for box in parent.children}
        data.children += [box for box in own if box.kind not in written]
    movie.find(b"trak")[0].children += [box for one in source.find(b"trak")[track:][:1] for box in one.find(b"meta")]


def keys_in(movie: Box) -> dict[str, bytes]:
    """The tags that are stored as keys, each with the boxes that hold its type and value."""
    found: dict[str, bytes] = {}
    for meta in movie.find(b"meta") + movie.find(b"udta", b"meta"):
        values = {int.from_bytes(box.kind): box.data for items in meta.find(b"ilst") for box in items.children}
        for keys in meta.find(b"keys"):
            names = (keys.data[start:end] for _, _, start, end in _boxes_in(BytesIO(keys.data), 8))
            found |= {name.decode(errors="replace"): values[n] for n, name in enumerate(names, 1) if n in values}
    return found


def as_key(text: str) -> bytes:
    return bytes(Box(b"data", struct.pack(">II", UTF8, 0) + text.encode(errors="replace")))


def add_keys(keys: Mapping[str, bytes], movie: Box) -> None:
    """In the place where Apple and Android put them. FFmpeg's own lie elsewhere, and displace all other tags."""
    names = [Box(b"mdta", name.encode(errors="replace")) for name in keys]
    values = [Box(number.to_bytes(4), value) for number, value in enumerate(keys.values(), 1)]
    handler, listing = Box(b"hdlr", bytes(8) + b"mdta" + bytes(14)), Box(b"keys", len(keys).to_bytes(8), names)
    movie.children.append(Box(b"meta", children=[handler, listing, Box(b"ilst", children=values)]))


def put_movie_first(path: Path) -> None:
    """Move the movie box from the end to the front, so that the file can play while it downloads."""
    movie = read_movie(path)
    samples = movie.find(b"trak", b"mdia", b"minf", b"stbl")
    tables = [box for parent in samples for box in parent.children if box.kind in (b"stco", b"co64")]
    offsets = [np.frombuffer(box.data[8:], ">u4" if box.kind == b"stco" else ">u8").astype(np.uint64) for box in tables]
    kind, dtype = (b"stco", ">u4") if path.stat().st_size < LONGEST_32_BIT_FILE else (b"co64", ">u8")

    def shifted(by: int) -> bytes:
        for box, places in zip(tables, offsets, strict=True):
            box.kind, box.data = kind, box.data[:8] + (places + by).astype(dtype).tobytes()
        return bytes(movie)

    header = shifted(len(shifted(0)))
    with path.open("rb+") as file:
        front, end = next(_boxes_in(file))[3], _locate_movie(file)[0]
        for stop in range(end, front, -BLOCK_BYTES):
            start = file.seek(max(stop - BLOCK_BYTES, front))
            block = file.read(stop - start)
            file.seek(start + len(header))
            file.write(block)
        file.seek(front)
        file.write(header)
        file.truncate(end + len(header))


def hide_second_projection(path: Path) -> None:
    """FFmpeg states a projection in Google's boxes and again in Apple's, which lacks most of it and wins on reading."""
    with path.open("rb+") as file:
        _, start, end = _locate_movie(file)
        file.seek(start)
        header = file.read(end - start).partition(b"stts")[0]  # up to the end of the first track's description
        if b"vexu" in header and (b"sv3d" in header or b"st3d" in header):
            file.seek(start + header.rindex(b"vexu"))
            file.write(b"free")


def _locate_movie(file: BinaryIO) -> tuple[int, int, int]:
    return next(((place, start, end) for kind, place, start, end in _boxes_in(file) if kind == b"moov"), (0, 0, 0))


def _boxes_in(file: BinaryIO, place: int = 0) -> Iterator[tuple[bytes, int, int, int]]:
    """Each box's kind, its place, and where its content starts and ends. A broken one ends the list."""
    length = file.seek(0, os.SEEK_END)
    while file.seek(place) + 8 <= length:
        size, kind = struct.unpack(">I4s", file.read(8))
        size = int.from_bytes(file.read(8)) if size == 1 else size
        if not file.tell() <= place + size <= length:
            return
        yield kind, place, file.tell(), place + size
        place += size
