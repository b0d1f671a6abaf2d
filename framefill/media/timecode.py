"""SMPTE timecode, whose last field counts frames and so depends on the rate."""

import re
from fractions import Fraction

LABEL = re.compile(r"(\d\d):(\d\d):(\d\d)([:;])(\d{2,4})")
FASTEST_QUICKTIME = 255  # its timecode track has one byte for the frames in a second


def frames_in(label: str, rate: Fraction) -> int | None:
    """How many frames have passed since midnight, or None for other text."""
    if not (match := LABEL.fullmatch(label)):
        return None
    minutes = 60 * int(match[1]) + int(match[2])
    skipped = (match[4] == ";") * _skipped(rate) * (minutes - minutes // 10)
    return (60 * minutes + int(match[3])) * round(rate) + int(match[5]) - skipped


def convert_timecode(label: str, rate: Fraction, later_by: Fraction, new_rate: Fraction) -> str:
    """The label, at `new_rate`, of the time `later_by` seconds after `label`. Other text is returned as it is."""
    old, new = round(rate), round(new_rate)
    if (count := frames_in(label, rate)) is None or not old or not new:
        return label
    drops, count = ";" in label, count + round(later_by * rate)
    # Drop-frame labels follow the clock, and the others a second of a whole number of frames.
    count = round(count * new_rate / rate) if drops else count * new // old
    if skipped := drops * _skipped(new_rate):
        tens, rest = divmod(count, 600 * new - 9 * skipped)
        count += skipped * (9 * tens + max(rest - skipped, 0) // (60 * new - skipped))
    seconds, frames = divmod(count, new)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{';' if skipped else ':'}{frames:02}"


def _skipped(rate: Fraction) -> int:
    """How many labels drop-frame timecode leaves out at the start of nine minutes in ten."""
    return round(rate) // 15 if rate % Fraction(30000, 1001) == 0 else 0
