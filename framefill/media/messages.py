"""Lists and times, as messages give them."""

from collections.abc import Sequence
from fractions import Fraction


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def clock_time(seconds: Fraction | float) -> str:
    """A time as a player shows it, such as 1:02:03.40."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{hundredths / 100:05.2f}" if hours else f"{minutes}:{hundredths / 100:05.2f}"
