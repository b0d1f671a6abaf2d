"""Stretching audio along a time map: at its own pitch, or as a tape would.

The pitch is kept by waveform-similarity overlap-add (Verhelst and Roelands, 1993), which repeats short grains. Each is
taken from where the map says, give or take a few milliseconds, so the audio cannot drift. An impact would be repeated
into a rattle, so it is played once, at its own speed, and only what lies between impacts is stretched.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from io import BufferedReader
from itertools import pairwise
from pathlib import Path
from shutil import copyfileobj

import numpy as np

from framefill.media.ffmpeg import file_url, producing, running
from framefill.media.tracks import Track
from framefill.media.writing.impacts import IMPACT_SECONDS, Samples, Sound, excerpt, find_impacts
from framefill.timing.keyframes import AnyTimeMap, Keyframes, Run
from framefill.timing.time_map import TimeMap

HOP_SECONDS = 0.0107  # half a grain
LEEWAY = 0.6  # of a hop, either way: enough to match the phase of a voice
LEAD_SECONDS = 0.002  # the fade into an impact
CATCH_UP = 2 / 3  # After an impact, the audio runs at this fraction of the map's speed until the map has caught up.
LEAST_SLOW = Fraction(11, 10)  # Below this, too little is repeated for an impact to need care.
SINC_LOBES = 8
SAMPLES_AT_ONCE = 1 << 14

Stretch = Callable[[Sound, int, TimeMap | Run], Iterator[Samples]]


@dataclass(frozen=True)
class StoredSound:
    """The samples of a file at these `places`, which may fall. Past its end there is silence."""

    file: BufferedReader
    channels: int
    places: range

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, part: slice) -> Samples:
        places = self.places[part]
        samples = np.zeros((len(places), self.channels), np.float32)
        if places:
            self.file.seek(min(places[0], places[-1]) * samples[0].nbytes)
            self.file.readinto(samples.data)
        return samples[:: places.step]


def stretch_track(
    reading: Sequence[object], filters: str, track: Track, time_map: AnyTimeMap, stretch: Stretch, folder: Path
) -> list[object]:
    """Decode the track with FFmpeg's arguments `reading`, filter it, and return the arguments that read the result."""
    form = ["-ar", track.sample_rate, "-ch_layout", track.layout]
    decoded, result = folder / f"decoded{track.index}", folder / f"stretched{track.index}"
    # FFmpeg starts its filters anew wherever the format changes. So one process evens that out, and a second filters.
    filtering = ["-copyts", "-f", "nut", "-i", "pipe:0", "-af", filters, "-f", "f32le", file_url(decoded)]
    with producing([*reading, *form, "-c:a", "pcm_f32le", "-f", "nut", "-"]) as even, running(filtering) as pipe:
        copyfileobj(even, pipe)
    with decoded.open("rb") as stored, result.open("wb") as file:
        sound = StoredSound(stored, track.channels, range(decoded.stat().st_size // (4 * track.channels)))
        if isinstance(time_map, Keyframes):
            file.writelines(part.tobytes() for part in _along(time_map, sound, track.sample_rate, stretch))
        elif sound:
            file.writelines(part.tobytes() for part in stretch(sound, track.sample_rate, time_map))
    return ["-f", "f32le", *form, "-i", file_url(result)]


def _along(keyframes: Keyframes, sound: StoredSound, rate: int, stretch: Stretch) -> Iterator[Samples]:
    """Each run plays its own samples, forwards or backwards, and a freeze is silent. A short fade hides each join."""
    total, fade = round(keyframes.parts[-1].end * rate), LEAD_SECONDS * rate
    for run in keyframes.runs:
        start, end, first, last = (round(time * rate) for time in run.whole[:4])
        played = replace(sound, places=range(first, last) if first <= last else range(last, first)[::-1])
        is_copied = not played or all(abs(part.speed) == 1 for part in run.parts)
        made = 0
        parts = iter(()) if is_copied else stretch(played, rate, run)
        while made < end - start:
            part = next(parts, None)
            part = (excerpt(played, made, SAMPLES_AT_ONCE) if part is None else part)[: end - start - made]
            places = np.arange(made, made := made + len(part))[:, None]
            to_join = np.minimum(places if start else np.inf, end - start - places if end < total else np.inf)
            yield (part * np.minimum(to_join / fade, 1)).astype(np.float32)


def at_own_pitch(samples: Sound, rate: int, time_map: TimeMap | Run) -> Iterator[Samples]:
    """The output, a hop at a time."""
    hop, lead, kept = (max(round(rate * seconds), 1) for seconds in (HOP_SECONDS, LEAD_SECONDS, IMPACT_SECONDS))
    leeway, fade = round(LEEWAY * hop), _fade(hop)

    def played(place: int) -> int:
        return round(time_map.output_time(Fraction(place, rate)) * rate)

    # Where each stretch between impacts begins, in the source and in the output.
    impacts = (at for at in find_impacts(samples, rate) if played(at + kept) - played(at) > LEAST_SLOW * kept)
    starts = [(at - min(lead, at), max(played(at) - min(lead, at), 0)) for at in impacts]
    bounds, place = [(0, 0), *starts, (len(samples), played(len(samples)))], 0
    for number, ((first, begin), (last, end)) in enumerate(pairwise(bounds)):
        tail = first + kept * bool(number)
        latest = last - 2 * hop if number < len(starts) else last + hop  # No grain may reach into the next impact.
        for start in range(begin, end, hop):
            # The grain before goes on from `place`, and fades into one that starts near where the map is.
            mapped = round(time_map.source_time(Fraction(start + hop, rate)) * rate) - hop
            ahead = min(first + start - begin, tail + round(CATCH_UP * (mapped - first))) if number else mapped
            wanted, chosen, weights = min(max(mapped, ahead), latest - leeway), place, fade
            if number and start == begin:
                chosen, weights = first, np.pad(_fade(lead), ((0, hop - lead), (0, 0)), constant_values=1)
            elif abs(wanted - place) > leeway and not (number and place < min(tail, latest)):
                chosen = _most_alike(samples, place, wanted, leeway, 2 * hop)
            old = excerpt(samples, place, hop)
            yield (part := (old + (excerpt(samples, chosen, hop) - old) * weights)[: end - start])
            place = chosen + len(part)


def like_tape(samples: Sound, rate: int, time_map: TimeMap | Run) -> Iterator[Samples]:
    """The output, a hop at a time. Its pitch falls with its speed."""
    hop, length = round(rate * HOP_SECONDS), round(time_map.output_time(Fraction(len(samples), rate)) * rate)
    for start in range(0, length, hop):
        first, last = (float(time_map.source_time(Fraction(at, rate)) * rate) for at in (start, start + hop))
        places = np.linspace(first, last, hop, endpoint=False)[: length - start, None]
        width = max((last - first) / hop, 1)  # Faster than life, the highest tones no longer fit.
        reach = int(SINC_LOBES * width)
        taps = places.astype(int) + np.arange(1 - reach, reach + 1)
        distances = (taps - places).astype(np.float32)
        weights = np.sinc(distances / width) * np.sinc(distances / reach)
        near = excerpt(samples, int(taps[0, 0]), int(taps[-1, -1] - taps[0, 0]) + 1)[taps - taps[0, 0]]
        yield np.matmul((weights / weights.sum(1, keepdims=True))[:, None], near)[:, 0]


def _most_alike(samples: Sound, place: int, wanted: int, leeway: int, length: int) -> int:
    """The start, near `wanted`, of the grain that best stands in for the one at `place`."""
    near, grain = excerpt(samples, wanted - leeway, length + 2 * leeway), excerpt(samples, place, length)
    fits = np.sum([*map(np.correlate, near.T, grain.T)], 0)  # Each channel by itself: mixed, they may cancel.
    return wanted - leeway + int(fits.argmax()) if fits.any() else wanted


def _fade(length: int) -> Samples:
    return (np.sin(np.arange(length) * np.pi / 2 / length) ** 2).astype(np.float32)[:, None]
