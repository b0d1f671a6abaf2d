"""Placing the faults that a survey met on the frames' clock."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from framefill.media.reading.demuxing import Survey

NEARBY = 4  # frames: reordering and parsing move a fault this far from its packet
RARE = 0.05  # holes for each frame
SYNC_BYTE, PACKET_BYTES = b"G", (188, 192, 204)  # of transport streams
LONGEST_LOOK = 1 << 24


def damaged_times(
    found: Survey, frame_times: Callable[[], list[Fraction]], period: Fraction, lost: int
) -> Iterator[Fraction]:
    """The time of each fault or, if frames are missing beside it, of the first and last of those.

    The first `lost` packets gave no frames.
    """
    times = frame_times() if found.faults or found.doubts else []
    for packets, is_sure in ((found.faults, True), (found.doubts, False)):
        for packets_before in packets if times else ():
            number = min(max(packets_before - lost, 0), len(times) - 1)
            if holes := _holes(times[max(number - NEARBY, 0) : number + NEARBY + 1], period):
                yield from (holes[0][0], holes[-1][1])
            elif is_sure:
                yield times[number]


def rare_holes(times: list[Fraction], period: Fraction) -> list[Fraction]:
    """When the first and the last frame of each hole were due. Many holes are a variable rate, and no loss."""
    holes = _holes(times[NEARBY:-NEARBY], period)  # A recording may start or stop among reordered frames.
    return [time for hole in holes for time in hole] if len(holes) <= max(RARE * len(times), 2) else []


def _holes(times: list[Fraction], period: Fraction) -> list[tuple[Fraction, Fraction]]:
    return [(one + period, other - period) for one, other in pairwise(times) if other - one > 1.75 * period]


def lost_at_start(stamps: NDArray[np.int64], origin: int, frame_ticks: Fraction, delay: int | None) -> int:
    """How many packets are due before the first frame that can be decoded, which is stamped `origin`.

    If the stamps tell when frames leave the decoder, `delay` is how many it holds back.
    """
    earlier = int((stamps < origin).sum())
    if delay is not None:
        return earlier - delay if earlier > delay + 1 else 0  # packed B-frames are one more packet late
    # A key frame that opens a GOP is stored first. The frames due before it never were whole, and are no loss.
    return earlier if earlier and origin - int(stamps[0]) > frame_ticks * 3 / 4 else 0


def lost_sync(path: Path, found: Survey) -> Iterator[int]:
    """How many packets came before each leap of a transport stream's clock that lies over bytes of no packet."""
    with path.open("rb") as file:
        for packets_before, places in found.leaps:
            file.seek(places.start)
            data = file.read(min(len(places), LONGEST_LOOK))
            if all(data[start::size].strip(SYNC_BYTE) for size in PACKET_BYTES for start in (0, size - 188)):
                yield packets_before


def hidden_fault(found: Survey) -> int:
    """Guess how many packets came before a fault that FFmpeg met while it read ahead: where the clock leaps most."""
    return int(np.diff(found.dts, prepend=found.dts[:1]).argmax()) if found.dts else 0
