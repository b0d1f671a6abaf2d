"""The bitstream: what a packed file stores about its frames, and the bytes that store it (docs/packed-format.md).

Stored files depend on every constant and context in this module. To change one, add a version and keep this one.
"""

import zlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, product

import numpy as np
from numpy.typing import NDArray

from framefill.packformat.range_coder import RangeDecoder, RangeEncoder, Undecodable
from framefill.packformat.v1 import METHODS

VERSION = 1

LONGEST_RUN = 15  # dropped frames in a row
GRIDS = (1, 3, 6, 12, 24)  # tiles along the picture's longer side
STEPS = 4  # An offset of this size moves a tile along the curve as far as the next frame.
HOLD = STEPS + 1  # An offset of this size takes a kept frame as it is: the earlier if negative, else the later.

CHECKSUM_BYTES = 4

Offsets = NDArray[np.int8]


class NewerVersion(ValueError):
    """The bitstream is whole, but written in a format that this release does not know."""


@dataclass(frozen=True)
class Header:
    """Frames last a whole number of ticks. At a constant rate, the tick is one frame."""

    method: str
    width: int
    height: int
    frames: int
    rate: Fraction
    tick: Fraction
    constant_rate: bool
    video_checksum: int


@dataclass(frozen=True, eq=False)
class Entry:
    """A kept frame and the frames dropped after it.

    Attributes:
        times: When each of them starts, and when the last ends.
        cut, border: As in `AnalysedFrame`, for the kept frame.
        latents: For each dropped frame, how far each tile lies from the frame's own time on the curve.
    """

    times: tuple[Fraction, ...]
    cut: bool = False
    border: bool = False
    latents: tuple[Offsets, ...] = ()

    @property
    def dropped(self) -> int:
        return len(self.times) - 2


def grid_shape(tiles: int, width: int, height: int) -> tuple[int, int]:
    longer = max(width, height)
    return -(-height * tiles // longer), -(-width * tiles // longer)


class BitstreamWriter:
    """Takes the entries one by one, and holds only their coded bytes."""

    def __init__(self, header: Header) -> None:
        self._header, self._coder = header, RangeEncoder()
        self._coder.number("method", list(METHODS).index(header.method))
        self._coder.bit("constant", header.constant_rate)
        sizes = [header.width, header.height, header.frames, *header.rate.as_integer_ratio()]
        for size in sizes if header.constant_rate else [*sizes, *header.tick.as_integer_ratio()]:
            self._coder.number("size", size - 1)
        self._dropped = 0

    def add(self, entry: Entry) -> None:
        coder = self._coder
        coder.bit("cut", entry.cut)
        coder.bit("border", entry.border)
        coder.number(("dropped", self._dropped), entry.dropped)
        self._dropped = entry.dropped
        if not self._header.constant_rate:
            for start, end in zip(entry.times, entry.times[1:], strict=False):
                coder.number("ticks", (end - start) // self._header.tick - 1)
        for offsets in entry.latents:
            self._put_offsets(offsets)

    def _put_offsets(self, offsets: Offsets) -> None:
        rows, tiles = offsets.tolist(), max(offsets.shape)
        self._coder.number("grid", GRIDS.index(tiles))
        for row, column in product(*map(range, offsets.shape)):
            offset, (size_context, sign_context) = rows[row][column], _contexts(rows, row, column, tiles)
            for size in range(min(abs(offset) + 1, HOLD)):
                self._coder.bit(size_context(size), abs(offset) > size)
            if offset:
                self._coder.bit(sign_context, offset < 0)

    def finish(self) -> bytes:
        body = bytes([VERSION]) + self._header.video_checksum.to_bytes(CHECKSUM_BYTES) + self._coder.finish()
        return body + zlib.crc32(body).to_bytes(CHECKSUM_BYTES)


def read_bitstream(data: bytes) -> tuple[Header, Iterator[Entry]]:
    """The header, and the entries as they are decoded. Raises `NewerVersion`; both may raise `Undecodable`."""
    body, checksum = data[:-CHECKSUM_BYTES], data[-CHECKSUM_BYTES:]
    if not body or zlib.crc32(body) != int.from_bytes(checksum) or not body[0]:
        raise Undecodable("the latents do not match their checksum")
    if body[0] > VERSION:
        raise NewerVersion(body[0])
    video_checksum, coder = int.from_bytes(body[1:][:CHECKSUM_BYTES]), RangeDecoder(body[1:][CHECKSUM_BYTES:])

    def size() -> int:
        return coder.number("size") + 1

    method, constant_rate = list(METHODS)[coder.number("method", len(METHODS) - 1)], coder.bit("constant")
    width, height, frames, rate = size(), size(), size(), Fraction(size(), size())
    tick = 1 / rate if constant_rate else Fraction(size(), size())
    header = Header(method, width, height, frames, rate, tick, constant_rate, video_checksum)
    return header, _entries(coder, header)


def _entries(coder: RangeDecoder, header: Header) -> Iterator[Entry]:
    time, remaining, dropped = Fraction(0), header.frames, 0
    while remaining:
        cut, border = coder.bit("cut"), coder.bit("border")
        if cut and dropped:
            raise Undecodable("frames are dropped across a cut")
        dropped = coder.number(("dropped", dropped), LONGEST_RUN)
        remaining -= 1 + dropped
        if dropped and remaining < 1:
            raise Undecodable("the last frame is dropped")
        ticks = [1 if header.constant_rate else coder.number("ticks") + 1 for _ in range(1 + dropped)]
        times = tuple(accumulate((count * header.tick for count in ticks), initial=time))
        yield Entry(times, cut, border, tuple(_get_offsets(coder, header) for _ in range(dropped)))
        time = times[-1]


def _get_offsets(coder: RangeDecoder, header: Header) -> Offsets:
    tiles = GRIDS[coder.number("grid", len(GRIDS) - 1)]
    shape = grid_shape(tiles, header.width, header.height)
    rows = np.zeros(shape, int).tolist()
    for row, column in product(*map(range, shape)):
        size, (size_context, sign_context) = 0, _contexts(rows, row, column, tiles)
        while size < HOLD and coder.bit(size_context(size)):
            size += 1
        rows[row][column] = -size if size and coder.bit(sign_context) else size
    return np.array(rows, np.int8)


def _contexts(rows: list[list[int]], row: int, column: int, tiles: int) -> tuple[Callable[[int], Hashable], Hashable]:
    """A tile tends to be like those to its left and above. The contexts for "larger than a size", and for the sign."""
    left, above = rows[row][column - 1] if column else 0, rows[row - 1][column] if row else 0
    lean = (left + above > 0) - (left + above < 0)
    return lambda size: ("larger", size, (abs(left) > size) + (abs(above) > size), tiles > GRIDS[1]), ("sign", lean)
