"""Numbers, times and lists as users type them."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from framefill.errors import FramefillError

LARGEST_FACTOR = 1000
MOST_POINTS = 64  # of a ramp. Each becomes a term in FFmpeg's arguments.

_NUMBER = re.compile(r"\d{1,12}/0*[1-9]\d{0,11}|\d{1,12}(\.\d{0,20})?|\.\d{1,20}")
_TIME = re.compile(r"(\d{1,6}:){0,2}(\d{1,9}(\.\d{0,20})?|\.\d{1,20})|\d{1,12}/[1-9]\d{0,11}")
_TIMECODE = re.compile(r"\d\d:[0-5]\d:[0-5]\d[:;]\d{2,4}")
_FRAME = re.compile(r"(\d{1,12})f")
_FRAMES = re.compile(r"(\d{1,12})(?:\s*[-\u2013]\s*(\d{1,12}))?")
_BITRATE = re.compile(r"(\d{1,12}(?:\.\d{0,9})?|\.\d{1,9}) ?([kmg]?)(?:bps|b/s|bit/s)?", re.IGNORECASE)
_BITRATES = range(10_000, 2_000_000_001)  # A lower one lacks its unit, and encoders count in 31 bits.
_LARGEST_DENOMINATOR = 10_000  # Containers store rates as ratios of small integers.


class FrameNumber(NamedTuple):
    number: int


class Timecode(NamedTuple):
    label: str


Time = Fraction | FrameNumber | Timecode  # Only the input tells how many seconds the last two are.


def parse_ratio(value: object, option: str) -> Fraction:
    """Read a positive number such as 2, 2.5 or 5/2."""
    text = str(value).strip()
    if _NUMBER.fullmatch(text) and (ratio := Fraction(text).limit_denominator(_LARGEST_DENOMINATOR)):
        return ratio
    raise FramefillError(f"{option} must be a positive number such as 2, 2.5 or 60000/1001, not {text!r}")


def parse_share(value: object, option: str) -> float:
    """Read a number from 0 to 1."""
    text = str(value).strip()
    if _NUMBER.fullmatch(text) and Fraction(text) <= 1:
        return float(Fraction(text))
    raise FramefillError(f"{option} must be a number from 0 to 1, not {text!r}")


def parse_rate(value: object, option: str) -> Fraction:
    """Read a frame rate. A rounded NTSC rate, such as 23.976 or 59.94, stands for the exact one."""
    rate = parse_ratio(value, option)
    ntsc = Fraction(round(rate * Fraction(1001, 1000)) * 1000, 1001)
    is_rounded_ntsc = rate.denominator > 1 and any(round(ntsc, places) == rate for places in (2, 3, 4))
    return ntsc if is_rounded_ntsc else rate


def parse_time(value: object, option: str) -> Time:
    """Read seconds, MM:SS, HH:MM:SS, a timecode, or a frame's number with an f after it."""
    text = str(value).strip()
    if frame := _FRAME.fullmatch(text):
        return FrameNumber(int(frame[1]))
    if _TIMECODE.fullmatch(text):
        return Timecode(text)
    if not _TIME.fullmatch(text):
        raise FramefillError(f"{option} must be a time such as 90, 1:30, 0:01:30.5, 00:01:30:12 or 2160f, not {text!r}")
    return sum((Fraction(part) * 60**place for place, part in enumerate(reversed(text.split(":")))), Fraction(0))


def parse_bitrate(value: object, option: str) -> int:
    """Read bits per second, such as 8M, 500k or 8000000."""
    text = str(value).strip()
    if (match := _BITRATE.fullmatch(text)) and "B" not in text:  # which would mean bytes
        bits = round(Fraction(match[1]) * {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}[match[2].lower()])
        if bits in _BITRATES:
            return bits
    raise FramefillError(f"{option} must be bits per second from 10k to 2000M, such as 8M or 500k, not {text!r}")


def parse_encoder_options(value: Any, option: str) -> tuple[tuple[str, str], ...]:
    if isinstance(value, Mapping):
        return tuple((str(name), str(setting)) for name, setting in value.items())
    pairs = []
    for text in value:
        name, equals, setting = text.partition("=")
        if not (name and equals):
            raise FramefillError(f"an encoder option must look like NAME=VALUE, such as preset=slow, not {text!r}")
        pairs.append((name, setting))
    return tuple(pairs)


def parse_ramp(value: Any, option: str) -> tuple[tuple[Time, Fraction], ...]:
    """Read "TIME=SLOW,...", or a mapping from times to slow-downs."""
    given = [f"{time}={slow}" for time, slow in value.items()] if isinstance(value, Mapping) else _parts(value)
    if not 0 < len(given) <= MOST_POINTS:
        raise FramefillError(f'{option} takes 1 to {MOST_POINTS} points, as in "1=1,2=8", not {len(given)}')
    points = []
    for number, text in enumerate(given, 1):
        (time, equals, slow), place = text.partition("="), f"{option}, point {number} ({text!r:.40})"
        if not equals:
            raise FramefillError(f"{place}: write it as TIME=SLOW, such as 1.5=8")
        points.append((parse_time(time, f"{place}: the time"), ratio := parse_ratio(slow, f"{place}: the slow-down")))
        check_factor(ratio, f"{place}: the slow-down")
    return tuple(points)


def parse_frames(value: str | Iterable[int], option: str) -> tuple[range, ...]:
    """Read "10,20-21", or numbers, as runs that are in order and do not touch."""
    runs: list[range] = []
    for text in _parts(value) if isinstance(value, str) or not isinstance(value, Iterable) else map(str, value):
        if not (match := _FRAMES.fullmatch(text)) or int(match[1]) > int(match[2] or match[1]):
            raise FramefillError(f"{option} takes frame numbers and rising ranges, as in 10,20-21, not {text!r:.40}")
        runs.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    merged: list[range] = []
    for run in sorted(runs, key=lambda run: run.start):
        if merged and run.start <= merged[-1].stop:
            run = range(merged[-1].start, max(merged.pop().stop, run.stop))
        merged.append(run)
    if not merged:
        raise FramefillError(f"{option} lists no frames")
    return tuple(merged)


def check_factor(value: Fraction, name: str) -> None:
    if not Fraction(1, LARGEST_FACTOR) <= value <= LARGEST_FACTOR:
        raise FramefillError(f"{name} must lie between {1 / LARGEST_FACTOR} and {LARGEST_FACTOR}, not {float(value):g}")


def _parts(text: object) -> list[str]:
    return [part.strip() for part in str(text).split(",") if part.strip()]
