"""Moving the other tracks from the input's clock to the output's: shifted, cut to a range, and stretched."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from framefill.media.ffmpeg import seconds
from framefill.media.tracks import Chapter, Track
from framefill.media.writing.audio_stretch import LEAST_SLOW, Stretch, at_own_pitch, like_tape
from framefill.media.writing.output import Output
from framefill.timing.keyframes import Keyframes
from framefill.timing.time_map import TimeMap

CHAPTER_TICK = Fraction(1, 10**6)
GRAIN_SECONDS = 1 / 48
LONGEST_WAIT_SECONDS = 120  # of a stream's audio that is stretched before the stream begins
ATTACK_LEAD = 0.7  # atempo sounds an attack early: by this fraction of a grain, for each time that the length is added


@dataclass(frozen=True)
class Retiming:
    """`zero` on the input's clock becomes 0. `stop` is counted from there, and both are before stretching.

    `stretch` is what stretches the audio, where FFmpeg's filters cannot. They cannot follow `keyframes` at all, so
    then they get a `time_map` that changes nothing, and all tracks are prepared beforehand.
    """

    zero: Fraction
    stop: Fraction | None
    time_map: TimeMap
    cuts_start: bool
    video_start: Fraction
    keeps_pitch: bool
    stretch: Stretch | None
    keyframes: Keyframes | None = None

    @classmethod
    def of(cls, output: Output) -> "Retiming":
        source, time_map, container, keeps_pitch = output.source, output.time_map, output.container, output.keeps_pitch
        contents = source.reader.contents
        first = contents.video_start + source.start
        by_pitch = at_own_pitch if keeps_pitch else like_tape
        if isinstance(time_map, Keyframes):
            return cls(first, time_map.source_end, TimeMap(), True, Fraction(0), keeps_pitch, by_pitch, time_map)
        if source.start:
            zero = first
        elif contents.has_broadcast_clock or time_map.stretches or container.is_stream or container.muxer == "avi":
            zero = min(contents.start, first)
        else:
            zero = min(Fraction(0), first)
        stop = None if source.end is None else contents.video_start + source.end - zero
        time_map = time_map.later_by(first - zero)
        would_wait = container.is_stream and time_map.slowest * (source.duration or 0) > LONGEST_WAIT_SECONDS
        would_rattle = keeps_pitch and time_map.slowest > LEAST_SLOW
        would_restart = time_map.stretches and any(one.track.changes_format for one in output.carried)
        is_filtered = time_map.is_steady and (would_wait or not would_rattle) and not would_restart
        stretch = None if is_filtered else by_pitch
        return cls(zero, stop, time_map, bool(source.start), time_map.output_time(first - zero), keeps_pitch, stretch)

    @property
    def cuts(self) -> bool:
        return self.cuts_start or self.stop is not None

    @property
    def range(self) -> str:
        return "start=0" + (f":end={seconds(self.stop)}" if self.stop else "")

    @property
    def video_filters(self) -> str:
        return f"trim={self.range},setpts='{self._formula('PTS')}'"

    def moved(self, time: Fraction) -> Fraction:
        """A time of the input on the output's clock. What lies before the range is at its start."""
        return self.time_map.output_time(max(time - self.zero, Fraction(0)))

    def _formula(self, stamp: str) -> str:
        """The formula for a stamp on the output's clock."""
        return (
            f"{stamp}*{self.time_map.slowest}"
            if self.time_map.is_steady
            else self.time_map.formula(f"({stamp})*TB") + "/TB"
        )

    def audio_filters(self, track: Track) -> Iterator[str]:
        if self.cuts:
            yield f"atrim={self.range}"
        if not self.time_map.stretches:
            return
        slow = self.time_map.slowest
        yield from _tempo_filters(slow, track.sample_rate) if self.keeps_pitch else _tape_filters(slow)
        yield f"asetrate={track.sample_rate},asetpts=N/SR/TB"

    def packet_filters(self, track: Track) -> Iterator[str]:
        """For a track that is not decoded."""
        is_subtitle, moved, stop = track.kind == "subtitle", self._formula, seconds(self.stop or 10**9)
        if self.cuts:
            # Audio begins at its first key frame in the range; st and ld remember that it has come.
            early = "lte(pts+duration,0)" if is_subtitle else "not(st(0,ld(0)+key*gte(pts,0)))"
            yield f"noise=amount=0:drop={early if self.cuts_start else 0}+gte(pts*tb,{stop})"
        if is_subtitle and (self.cuts or self.time_map.stretches):
            start, end = moved("max(PTS,0)"), moved(f"min(PTS+DURATION,{stop}/TB)")
            yield f"setts=ts={start}:duration=max({end}-{start},0)"
        elif self.time_map.stretches:
            yield f"setts=pts={moved('PTS')}:dts={moved('DTS')}:duration={moved('(PTS+DURATION)')}-{moved('PTS')}"

    def chapters(self, chapters: tuple[Chapter, ...]) -> list[Any]:
        """Those in the range, as PyAV takes them."""
        spans = []
        for chapter in chapters:
            start, end = max(chapter.start - self.zero, Fraction(0)), chapter.end - self.zero
            end = min(end, self.stop or end)
            if self.keyframes and start < end:
                spans += [(*span, chapter.tags) for span in self.keyframes.spans(start, end)]
            elif start < end or (start == end and not self.cuts):
                spans.append((self.time_map.output_time(start), self.time_map.output_time(end), chapter.tags))
        moved: list[Any] = []
        for start, end, tags in sorted(spans, key=lambda span: span[0]) if self.keyframes else spans:
            times = {"start": round(start / CHAPTER_TICK), "end": round(end / CHAPTER_TICK), "time_base": CHAPTER_TICK}
            moved.append({"id": len(moved) + 1, "metadata": tags, **times})
        return moved


def without_gaps(first_sample: int = 0) -> str:
    """Stretching counts samples, so a late start and any gaps must become silence."""
    return f"aresample=async=1:min_hard_comp=0.02:first_pts={first_sample}"


def _tempo_filters(slow: Fraction, rate: int) -> Iterator[str]:
    grain = 2 ** round(math.log2(rate * GRAIN_SECONDS))
    steps = math.ceil(abs(math.log2(slow)))  # atempo does well between half and double speed
    yield without_gaps(round(ATTACK_LEAD * grain * (1 / slow - 1)))
    # Its grain is 1/24 s, which smears attacks over several frames. A false sample rate shortens it.
    yield f"asetrate={24 * grain}"
    yield from [f"atempo={float(slow) ** (-1 / steps)!r}"] * steps


def _tape_filters(slow: Fraction) -> Iterator[str]:
    """Sample rates are whole numbers, so only two false ones give the exact ratio."""
    scale = math.ceil(48000 / max(slow.numerator, slow.denominator))
    yield without_gaps()
    yield f"asetrate={scale * slow.denominator},asetpts=N/SR/TB,aresample={scale * slow.numerator}"
