"""The channels and sample rates that an audio track has on its way. A header tells only the first."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import av

from framefill.media.reading.demuxing import exact, open_container, packets
from framefill.media.reading.source import Source
from framefill.media.tracks import Track

SHORTEST_SECONDS = 0.2  # A briefer format is taken for damage.
MARGIN_SECONDS = 2  # by which a seek may land late, and a track's packets may lie out of order


def with_fullest_formats(source: Source, tracks: Sequence[Track]) -> list[Track]:
    """The tracks, each with the most channels and the highest sample rate that it has in the source's range.

    This decodes them.
    """
    contents = source.reader.contents
    start, end = Fraction(0), None
    if not contents.clock_jumps:
        start, end = (
            source.start and contents.video_start + source.start,
            source.end and contents.video_start + source.end,
        )
    milliseconds = {track.index: Counter[tuple[int, str, int]]() for track in tracks}
    with open_container(source.path) as container:
        if start > MARGIN_SECONDS:
            with suppress(av.FFmpegError):
                container.seek(int((start - MARGIN_SECONDS) * av.time_base))
        for packet in filter(None, packets(container, *(container.streams[index] for index in milliseconds))):
            time = (packet.pts or 0) * exact(packet.time_base)
            if end is not None and time > end + MARGIN_SECONDS:
                break
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    assert isinstance(frame, av.AudioFrame)
                    is_heard = (not start or time >= start) and (end is None or time < end)
                    form = frame.layout.nb_channels, frame.layout.name, frame.sample_rate
                    milliseconds[packet.stream_index][form] += is_heard * frame.samples * 1000 // frame.sample_rate
    return [_fullest(track, milliseconds[track.index]) for track in tracks]


def _fullest(track: Track, milliseconds: Counter[tuple[int, str, int]]) -> Track:
    lasting = [form for form, length in milliseconds.items() if length >= 1000 * SHORTEST_SECONDS]
    stated = track.channels, track.layout, track.sample_rate
    channels, layout, _ = max(lasting, default=stated)
    rate = max((rate for *_, rate in lasting), default=track.sample_rate)
    changes = len({stated, *milliseconds}) > 1
    return replace(track, channels=channels, layout=layout, sample_rate=rate, changes_format=changes)
