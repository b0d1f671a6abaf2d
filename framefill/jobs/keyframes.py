"""A user's keyframes, checked against the input and put on the job's clocks."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from framefill.errors import FramefillError
from framefill.jobs.numbering import seconds_of
from framefill.media import Source
from framefill.media.timecode import frames_in
from framefill.settings.parsing import FrameNumber, Timecode
from framefill.settings.remap import END, Keyframe, read_table
from framefill.timing.keyframes import Keyframes, Part, eased

OWN_SPEED = Fraction(1, 400)  # NTSC's frames and timecodes stray from the seconds by less.


def plan_keyframes(remap: Path | Sequence[Keyframe], source: Source, rate: Fraction) -> Keyframes:
    """Every part gets whole frames. One at the source's own speed starts on a source frame, and so shows them all."""
    first, *others = read_table(remap) if isinstance(remap, Path) else remap
    if (length := source.duration) is None:
        raise FramefillError(f"{source.path}: a pipe can be read only once, so --remap needs it saved as a file")
    if _output_time(first, rate) != 0:
        raise FramefillError(f"{first.place}: the first output time must be 0")

    def on_frame(time: Fraction) -> Fraction:
        nearest = round(time * source.rate) / source.rate
        return nearest if source.constant_rate and abs(nearest - time) * rate <= 0.5 else time

    times, shown, own = [Fraction(0)], [_source_time(first, source, length)], set()
    for number, keyframe in enumerate(others):
        shown.append(_source_time(keyframe, source, length))
        distance, asked = abs(shown[-1] - shown[-2]), _output_time(keyframe, rate)
        times.append(times[-1] + distance if asked is None else asked)
        if times[-1] < times[-2]:
            raise FramefillError(
                f"{keyframe.place}: the output time goes back from {float(times[-2]):g} s to {float(times[-1]):g} s; "
                "only the source time may"
            )
        if distance and abs(times[-1] - times[-2] - distance) <= OWN_SPEED * distance:
            own.add(number)
    # A freeze beside such a part must stand on the same frame.
    moved = {time: on_frame(time) for number in own for time in shown[number : number + 2]}
    parts, start = [], Fraction(0)
    for number, end in enumerate(times[1:]):
        since, until = (moved.get(time, time) for time in shown[number : number + 2])
        if number in own:
            seconds, low = round(abs(until - since) * rate) / rate, min(since, until)
            since, until = (low, low + seconds) if since < until else (low + seconds, low)
        else:
            seconds = round(end * rate) / rate - start if end > times[number] else Fraction(0)
        if seconds > 0:
            parts.append(Part(start, start := start + seconds, since, until))
    if not parts:
        raise FramefillError(f"{others[-1].place}: the last output time leaves no room for a frame")
    return Keyframes(tuple(eased(parts)), 1 / rate, length)


def _output_time(keyframe: Keyframe, rate: Fraction) -> Fraction | None:
    """None where the source's own speed sets it."""
    time = keyframe.output
    if isinstance(time, Timecode):
        return (frames_in(time.label, rate) or 0) / rate
    if isinstance(time, FrameNumber):
        return time.number / rate
    return None if isinstance(time, str) else time


def _source_time(keyframe: Keyframe, source: Source, length: Fraction) -> Fraction:
    if isinstance(keyframe.source, str):
        return length if keyframe.source == END else Fraction(0)
    try:
        time = seconds_of(keyframe.source, source) - source.start
    except FramefillError as error:
        raise FramefillError(f"{keyframe.place}: {error}") from error
    if not -1 < time * source.rate < length * source.rate + 1:
        raise FramefillError(
            f"{keyframe.place}: the source time is {float(source.start + time):g} s, but the job reads "
            f"{source.path.name} only from {float(source.start):g} to {float(source.start + length):g} s"
        )
    return min(max(time, Fraction(0)), length)
