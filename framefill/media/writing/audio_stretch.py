"""Stretching sound along a ramp, at its own pitch, by waveform-similarity overlap-add (Verhelst and Roelands, 1993).

Each grain is taken from where the ramp says, give or take a few milliseconds, so the sound cannot drift.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from framefill.media.ffmpeg import file_url, running
from framefill.media.reading.demuxing import open_container
from framefill.media.tracks import Track
from framefill.timing.time_map import TimeMap

HOP_SECONDS = 0.0107  # half a grain
LEEWAY = 0.6  # of a hop, either way: enough to match the phase of a voice
Samples = NDArray[np.float32]


def ramp_sound(reading: Sequence[object], source: Path, track: Track, time_map: TimeMap, folder: Path) -> list[object]:
    """Decode the track with FFmpeg's arguments `reading`, and return those that read the result."""
    with open_container(source) as container:
        stream = next(stream for stream in container.streams.audio if stream.index == track.index)
        layout = stream.codec_context.layout.name
    form = ["-f", "f32le", "-ar", track.sample_rate, "-ch_layout", layout]
    decoded, ramped = folder / f"decoded{track.index}", folder / f"ramped{track.index}"
    with running([*reading, *form, file_url(decoded)]):
        pass
    with ramped.open("wb") as file:
        if decoded.stat().st_size:
            samples = np.memmap(decoded, "<f4", "r").view(np.ndarray).reshape(-1, track.channels)
            file.writelines(hop.tobytes() for hop in stretched(samples, track.sample_rate, time_map))
    return [*form, "-i", file_url(ramped)]


def stretched(samples: Samples, rate: int, time_map: TimeMap) -> Iterator[Samples]:
    """The output, a hop at a time. `samples` has a column for each channel."""
    hop = round(rate * HOP_SECONDS)
    leeway, fade = round(LEEWAY * hop), (np.sin(np.arange(hop) * np.pi / 2 / hop) ** 2).astype(np.float32)[:, None]

    def read(start: int, count: int) -> Samples:
        part = samples[max(start, 0) : max(start + count, 0)]
        early = min(max(-start, 0), count)
        return part if len(part) == count else np.pad(part, ((early, count - early - len(part)), (0, 0)))

    length, place = round(time_map.output_time(Fraction(len(samples), rate)) * rate), 0
    for start in range(0, length, hop):
        # The grain before goes on from `place`, and fades into one that starts near where the ramp is.
        wanted = round(time_map.source_time(Fraction(start + hop, rate)) * rate) - hop
        chosen = place
        if abs(wanted - place) > leeway:
            near, natural = read(wanted - leeway, 2 * hop + 2 * leeway).sum(1), read(place, 2 * hop).sum(1)
            fits = np.correlate(near, natural)
            chosen = wanted - leeway + int(fits.argmax()) if fits.any() else wanted
        old = read(place, hop)
        yield (old + (read(chosen, hop) - old) * fade)[: length - start]
        place = chosen + hop
