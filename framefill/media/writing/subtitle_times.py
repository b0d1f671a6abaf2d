"""Moving the times that stand inside subtitle lines: the karaoke, fades and motion of ASS, and WebVTT's stamps."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path

import av

from framefill.media.ffmpeg import file_url
from framefill.media.reading.demuxing import exact, open_container, packets
from framefill.media.tracks import Track
from framefill.timing.keyframes import Keyframes

Clock = Callable[[Fraction], Fraction]  # from the input's seconds to the output's

NUMBER = r"\s*-?\d{1,9}(?:\.\d{1,9})?\s*"
OVERRIDES = re.compile(r"\{[^{}]*\}")
KARAOKE = re.compile(rf"\\(kt|kf|ko|k|K)({NUMBER})")
CALL = re.compile(rf"\\(t|move|fade?)\s*\(({NUMBER}(?:,{NUMBER})+)")
# Which of a tag's leading numbers are milliseconds into the line, by its name and their count.
TIMES = {("t", 2): (0, 1), ("t", 3): (0, 1), ("move", 6): (4, 5), ("fad", 7): (3, 4, 5, 6)}
SCROLLING = re.compile(r"^((?:[^,]*,){7}(?:Banner|Scroll (?:up|down);\d+;\d+);)(\d{1,9})")  # milliseconds a pixel
WEBVTT_STAMP = re.compile(r"<(?:(\d{1,9}):)?(\d\d):(\d\d\.\d{3})>")


def retimed_ass(line: str, start: Fraction, end: Fraction, clock: Clock) -> str:
    """`line` is an event as Matroska stores it, without its `start` and `end`."""
    sung, length = Fraction(0), 1000 * (end - start)

    def moved(milliseconds: Fraction) -> int:
        return round(1000 * (clock(start + milliseconds / 1000) - clock(start)))

    def karaoke(tag: re.Match[str]) -> str:
        nonlocal sung
        before = Fraction(0) if tag[1] == "kt" else sung
        sung = before + 10 * Fraction(tag[2])
        return f"\\{tag[1]}{round(moved(sung) / 10) - round(moved(before) / 10)}"

    def call(tag: re.Match[str]) -> str:
        numbers, name = tag[2].split(","), tag[1].replace("fade", "fad")
        if (name, len(numbers)) == ("fad", 2):  # The second counts back from the end.
            fade_in, fade_out = map(Fraction, numbers)
            numbers = [str(moved(fade_in)), str(moved(length) - moved(length - fade_out))]
        for place in TIMES.get((name, len(numbers)), ()):
            time = Fraction(numbers[place])
            numbers[place] = str(max(moved(time), int(time > 0)))  # An end at 0 would mean the line's end.
        return f"\\{tag[1]}({','.join(numbers)}"

    slowness = moved(length) / length if length else 1
    line = SCROLLING.sub(lambda effect: f"{effect[1]}{round(int(effect[2]) * slowness)}", line)
    return OVERRIDES.sub(lambda block: CALL.sub(call, KARAOKE.sub(karaoke, block[0])), line)


def retimed_webvtt(line: str, start: Fraction, end: Fraction, clock: Clock) -> str:
    def stamp(found: re.Match[str]) -> str:
        time = clock(3600 * int(found[1] or 0) + 60 * int(found[2]) + Fraction(found[3]))
        minutes, milliseconds = divmod(round(1000 * time), 60_000)
        return f"<{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}>"

    return WEBVTT_STAMP.sub(stamp, line)


RETIMERS = {"ass": retimed_ass, "ssa": retimed_ass, "webvtt": retimed_webvtt}


def retime_lines(source: Path, track: Track, clock: Clock, result: Path) -> bool:
    """Copy the track to a Matroska file, with only the times inside its lines moved. Tell whether there were any."""
    has_times = False
    with open_container(source) as given, av.open(file_url(result), "w", "matroska") as written:
        own = given.streams[track.index]
        stream = written.add_stream_from_template(own, opaque=True)
        for packet in filter(None, packets(given, own)):
            start, length = ((ticks or 0) * exact(packet.time_base) for ticks in (packet.pts, packet.duration))
            line = bytes(packet).decode("latin-1")  # The times are ASCII, and all else passes through.
            moved = RETIMERS[track.codec](line, start, start + length, clock)
            has_times |= moved != line
            new = _with_line(packet, moved, stream)
            new.pts, new.dts, new.duration = packet.pts, packet.dts, packet.duration
            written.mux_one(new)
    return has_times


def remap_lines(source: Path, track: Track, keyframes: Keyframes, zero: Fraction, result: Path) -> str | None:
    """Copy the track to a file, with each line wherever its pictures show. Return its format, if any line does."""
    form = "mp4" if track.codec == "mov_text" else "matroska"
    with open_container(source) as given, av.open(file_url(result), "w", form) as written:
        own = given.streams[track.index]
        stream, tick = written.add_stream_from_template(own, opaque=True), exact(own.time_base)
        showings = []
        for packet in filter(None, packets(given, own)):
            start = (packet.pts or 0) * tick - zero
            end = start + (packet.duration or 0) * tick
            showings += [(span, start, end, packet) for span in keyframes.spans(start, end)]
        for number, (span, start, end, packet) in enumerate(sorted(showings, key=lambda showing: showing[0])):
            line = bytes(packet).decode("latin-1")
            if retimer := RETIMERS.get(track.codec):
                line = retimer(line, start, end, partial(_reached, keyframes, span, end))
            if retimer is retimed_ass:  # Players drop a line whose number they have seen.
                line = f"{number},{line.partition(',')[2]}"
            new, (since, until) = _with_line(packet, line, stream), (round(time / tick) for time in span)
            new.pts, new.dts, new.duration = since, since, max(until - since, 1)
            written.mux_one(new)
    return form if showings else None


def _reached(keyframes: Keyframes, span: tuple[Fraction, Fraction], end: Fraction, time: Fraction) -> Fraction:
    """When, in this showing of a line that lasts until `end`, the source first gets as far as `time`."""
    later = keyframes.spans(time, end) if time < end else ()
    return next((since for since, _ in later if span[0] <= since < span[1]), span[1])


def _with_line(packet: av.Packet, line: str, stream: av.stream.Stream) -> av.Packet:
    new = av.Packet(line.encode("latin-1"))
    new.stream, new.time_base, new.is_keyframe = stream, packet.time_base, True
    for side_data in packet.iter_sidedata():
        new.set_sidedata(side_data)
    return new
