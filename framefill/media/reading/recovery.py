"""Getting past damage in the formats whose readers would stop at it: GIF, APNG, WebP and fragmented MP4.

The file stays as it is. Its reader is given a view of it, in which the damage is covered up.
"""

import io
import itertools
import mmap
import re
import struct
import zlib
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Piece = range | bytes  # a stretch of the file, or bytes of our own

GIF_FRAME = re.compile(rb"!\xf9\x04....\0[,!]", re.DOTALL)
GIF_NEXT = re.compile(rb"\0{0,4}(?=[,!;])|\Z")  # some writers leave stray zeros between blocks
PNG_FRAME = re.compile(rb"\0\0\0\x1afcTL")
EMPTY_PNG_IMAGE = b"\0\0\0\0IDAT" + zlib.crc32(b"IDAT").to_bytes(4)
WEBP_FRAME = re.compile(rb"ANMF")
WEBP_IS_ANIMATED = 2
FRAGMENT = re.compile(rb"moof\0\0\0\x10mfhd")
TAG = re.compile(rb"[ -~]{4}")
LONGEST_INDEX = 4096  # fewer unreadable bytes after the last fragment are taken for its index or a maker's note


@dataclass(frozen=True)
class Recovery:
    """The view is its `pieces` in turn, or with none the file itself."""

    pieces: tuple[Piece, ...] = ()
    stand_ins: tuple[int, ...] = ()  # the numbers of an animation's frames that replace lost ones
    faults: tuple[int, ...] = ()  # the places of broken fragments
    cut_off: bool = False


class RecoveredFile(io.RawIOBase):
    def __init__(self, path: Path, recovery: Recovery) -> None:
        self._path, self._pieces, self._place = path, recovery.pieces, 0
        self._starts = [0, *itertools.accumulate(map(len, recovery.pieces))]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = max(offset + (0, self._place, self._starts[-1])[whence], 0)
        return self._place

    def readinto(self, buffer: Any) -> int:
        number, count = bisect_right(self._starts, self._place) - 1, 0
        with self._path.open("rb") as file:
            while count < len(buffer) and number < len(self._pieces):
                part = self._pieces[number][self._place - self._starts[number] :][: len(buffer) - count]
                if isinstance(part, range):
                    file.seek(part.start)
                    part = file.read(len(part))
                buffer[count : count + len(part)] = part
                number, count, self._place = number + 1, count + len(part), self._place + len(part)
        return count


def find_recovery(path: Path) -> Recovery:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:4] == b"GIF8" and len(data) > 13:
            return _animation(data, 13 + _palette_size(data[10]), GIF_FRAME, _gif_frame_end, _is_gif_trailer)
        if data[:4] == b"\x89PNG" and (first := PNG_FRAME.search(data)):
            return _png(data, first.start())
        if data[8:16] == b"WEBPVP8X" and (first := WEBP_FRAME.search(data)) and data[20] & WEBP_IS_ANIMATED:
            return _webp(data, first.start())
        return _fragments(data) if data[4:8] == b"ftyp" else Recovery()


def _animation(
    data: mmap.mmap,
    start: int,
    frame_start: re.Pattern[bytes],
    frame_end: Callable[[mmap.mmap, int], int | None],
    is_trailer: Callable[[bytes], bool],
) -> Recovery:
    """Show the frame before the damage again, in place of as many frames as the lost bytes would hold."""
    frames, place = [], start
    while True:
        if end := frame_end(data, place):
            frames.append(range(place, end))
            place = end
        elif following := frame_start.search(data, place + 1):
            place = following.start()
        else:
            break
    if not frames:
        return Recovery()
    last = frames[-1].stop
    cut_off = not is_trailer(data[last : last + LONGEST_INDEX])
    pieces, stand_ins, largest = [range(start)], [], max(map(len, frames))
    for previous, frame in itertools.pairwise([range(start), *frames]):
        if lost := frame.start - previous.stop:
            is_first = frame is frames[0]  # which is often far larger than the rest
            for _ in range(1 if is_first else max(round(lost / largest), 1)):
                stand_ins.append(len(pieces) - 1)
                pieces.append(frame if is_first else previous)
        pieces.append(frame)
    return Recovery(
        (*pieces, range(last, len(data))) if stand_ins or cut_off else (), tuple(stand_ins), cut_off=cut_off
    )


def _palette_size(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


def _gif_frame_end(data: mmap.mmap, place: int) -> int | None:
    """A frame is any number of extensions and an image. Each ends with a chain of blocks that state their sizes."""
    try:
        while (kind := data[place : place + 1]) in (b"!", b","):
            place += 2 if kind == b"!" else 11 + _palette_size(data[place + 9])
            while size := data[place]:
                place += 1 + size
            if not (following := GIF_NEXT.match(data, place + 1)):
                return None
            place = following.end()
            if kind == b",":
                return place
    except IndexError:
        pass
    return None


def _is_gif_trailer(rest: bytes) -> bool:
    return rest.startswith(b";") or (rest.startswith((b"!\xfe", b"!\xff")) and b"\0;" in rest)


def _png(data: mmap.mmap, start: int) -> Recovery:
    found = _animation(data, start, PNG_FRAME, _png_frame_end, lambda rest: b"IEND" in rest[:8])
    if 0 not in found.stand_ins:
        return found
    # Without the first frame's kind of chunk, FFmpeg does not know the format.
    return replace(found, pieces=(found.pieces[0], EMPTY_PNG_IMAGE, *found.pieces[1:]))


def _png_frame_end(data: mmap.mmap, place: int) -> int | None:
    """A frame is the chunks from one frame control to the next, each with a checksum."""
    start = place
    if not PNG_FRAME.match(data, place):
        return None
    while place == start or data[place + 4 : place + 8] not in (b"fcTL", b"IEND", b""):
        end = place + 12 + int.from_bytes(data[place : place + 4])
        if end > len(data) or zlib.crc32(data[place + 4 : end - 4]) != int.from_bytes(data[end - 4 : end]):
            return None
        place = end
    return place


def _webp(data: mmap.mmap, start: int) -> Recovery:
    found = _animation(data, start, WEBP_FRAME, _webp_frame_end, lambda rest: rest[:4] in (b"", b"EXIF", b"XMP "))
    if not found.pieces:
        return found
    pieces = found.pieces[1:-1] if found.cut_off else found.pieces[1:]  # its reader takes no half frame
    size = struct.pack("<I", start + sum(map(len, pieces)) - 8)
    return replace(found, pieces=(b"RIFF" + size, range(8, start), *pieces))


def _webp_frame_end(data: mmap.mmap, place: int) -> int | None:
    size = int.from_bytes(data[place + 4 : place + 8], "little")
    end = place + 8 + size + size % 2
    return end if WEBP_FRAME.match(data, place) and (end == len(data) or TAG.match(data, end)) else None


def _fragments(data: mmap.mmap) -> Recovery:
    """Declare all from a broken box to the next fragment to be plain data. Fragments state their own times."""
    pieces: list[Piece] = []
    faults, place, kept, is_fragmented, cut_off = [], 0, 0, False, False
    while place < len(data):
        kind, end = data[place + 4 : place + 8], _box_end(data, place)
        if end and (kind != b"moof" or _is_whole_fragment(data, place, end)):
            is_fragmented |= kind == b"moov" and data.find(b"mvex", place, end) > 0
            place = end
        elif is_fragmented and (following := FRAGMENT.search(data, place + 20)):
            end = following.start() - 4
            pieces += [range(kept, place), struct.pack(">I4sQ", 1, b"mdat", end - place)]
            faults.append(place)
            kept, place = place + 16, end
        else:
            rest = len(data) - place
            cut_off = is_fragmented and (kind in (b"moof", b"mdat") or rest > LONGEST_INDEX)
            break
    return Recovery((*pieces, range(kept, len(data))) if pieces else (), faults=tuple(faults), cut_off=cut_off)


def _box_end(data: mmap.mmap, place: int) -> int | None:
    size = int.from_bytes(data[place : place + 4])
    if size == 1:
        size = int.from_bytes(data[place + 8 : place + 16])
    elif size == 0 and data[place + 4 : place + 8] == b"mdat":
        return len(data)
    return place + size if TAG.match(data, place + 4) and 8 <= size <= len(data) - place else None


def _is_whole_fragment(data: mmap.mmap, start: int, end: int) -> bool:
    place: int | None = start + 8
    while place and place < end:
        place = _box_end(data, place)
    return place == end and bool(TAG.match(data, end + 4))
