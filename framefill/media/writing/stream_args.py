"""FFmpeg's arguments for the tracks that are carried beside the pictures."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

from framefill.media.codecs import Encoding, installed
from framefill.media.ffmpeg import CONFINED, file_url, flags, packet_filter_list, seconds
from framefill.media.reading.audio_formats import with_fullest_formats
from framefill.media.reading.demuxing import embedded_file
from framefill.media.reading.source import Source
from framefill.media.tracks import Track
from framefill.media.writing.audio_stretch import Stretch, stretch_track
from framefill.media.writing.containers import Container
from framefill.media.writing.output import Output
from framefill.media.writing.retiming import Retiming, without_gaps
from framefill.media.writing.stream_map import StreamMapping
from framefill.media.writing.subtitle_times import RETIMERS, remap_lines, retime_lines
from framefill.media.writing.tags import STALE_TRACK_TAGS

Arguments = Iterator[object]
AnyOutput = TypeVar("AnyOutput", bound=Output)

SEEK_MARGIN = 60  # seconds; a subtitle that began earlier than this has ended
TRIAL_SECONDS = 0.5
BITS_PER_CHANNEL = {"aac": 96000, "libopus": 64000}
OF_ONE_FORMAT = ("pcm_s", "pcm_f", "pcm_u", "alac", "opus", "wma")  # No packet of these can state another.
OPUS_LAYOUTS = "aformat=channel_layouts=mono|stereo|3.0|quad|5.0|5.1|6.1|7.1"


@dataclass(frozen=True)
class AuxStreams:
    """`input` is the source's number among FFmpeg's inputs. Unless that is 0, the pictures are the first track."""

    source: Source
    container: Container
    carried: Sequence[StreamMapping]
    retiming: Retiming
    attachment: tuple[str, bytes] | None = None
    input: int = 0

    @property
    def clock(self) -> list[object]:
        """Without -copyts, FFmpeg closes the jumps of a broadcast clock, as the reader does."""
        return [] if self.source.reader.contents.clock_jumps else ["-copyts"]

    def source_input(self, trial: bool = False) -> Arguments:
        contents = self.source.reader.contents
        skipped = Fraction(0) if contents.clock_jumps else max(self.source.start - SEEK_MARGIN, Fraction(0))
        if skipped:
            yield from ("-noaccurate_seek", "-ss", seconds(skipped))
        if trial or not self.carried:
            yield from ("-t", TRIAL_SECONDS)
        elif self.source.end:
            yield from ("-t", seconds(self.source.end - skipped + SEEK_MARGIN))
        yield from ("-itsoffset", seconds((contents.start if contents.clock_jumps else 0) - self.retiming.zero))
        yield from (*flags(CONFINED), "-i", file_url(self.source.path))

    def prepared(self, folder: Path) -> dict[int, list[object]]:
        """For each track that FFmpeg cannot retime by itself: the arguments that read it from a file in `folder`."""
        retiming, inputs = self.retiming, {}
        # A stream does not wait for a pass over the file only to mend the lines that its start cuts.
        moves_lines = retiming.time_map.stretches or (retiming.cuts_start and not self.container.is_stream)
        for carried in self.carried:
            track, file = carried.track, folder / f"lines{carried.track.index}"
            if track.kind == "audio" and retiming.stretch:
                inputs[track.index] = self._stretched(track, retiming.stretch, folder)
            elif track.kind == "subtitle" and retiming.keyframes:
                if form := remap_lines(self.source.path, track, retiming.keyframes, retiming.zero, file):
                    inputs[track.index] = ["-f", form, "-i", file_url(file)]
            elif (
                track.codec in RETIMERS and moves_lines and retime_lines(self.source.path, track, retiming.moved, file)
            ):
                inputs[track.index] = ["-itsoffset", seconds(-retiming.zero), "-f", "matroska", "-i", file_url(file)]
        return inputs

    def _stretched(self, track: Track, stretch: Stretch, folder: Path) -> list[object]:
        # The demuxer would guess the times that a broadcast leaves out from the first sample rate.
        guessing = ["-fflags", "+nofillin"] * (track.changes_format and track.codec == "aac")
        reading = [*self.clock, *guessing, *self.source_input(), "-map", f"0:{track.index}"]
        reading += ["-af", f"atrim={self.retiming.range}"]
        time_map = self.retiming.keyframes or self.retiming.time_map
        return stretch_track(reading, without_gaps(), track, time_map, stretch, folder)

    def tracks(self, folder: Path, prepared: dict[int, int]) -> Arguments:
        """`prepared` tells from which input a track comes, if not from the source."""
        files = [(*self.attachment, "application/octet-stream")] if self.attachment else []
        places = itertools.count(min(self.input, 1))
        for carried in self.carried:
            track = carried.track
            if track.kind == "cover" and self.container.muxer == "matroska":  # else it would become a video track
                kind = track.codec.replace("mjpeg", "jpeg")
                name = track.tags.get("filename", f"cover.{kind.replace('jpeg', 'jpg')}")
                files.append((name, embedded_file(self.source.path, track), f"image/{kind}"))
            else:
                yield from self._track(next(places), track, carried.encoder, prepared.get(track.index))
        for (name, data, mime_type), place in zip(files, places, strict=False):
            (file := folder / f"attachment{place}").write_bytes(data)
            yield from ("-attach", file_url(file), f"-metadata:s:{place}", f"filename={name}")
            yield from (f"-metadata:s:{place}", f"mimetype={mime_type}")

    def _track(self, place: int, track: Track, encoder: str, input: int | None) -> Arguments:
        origin = (
            [f"{input}:0", f"-disposition:{place}", track.disposition] if input else [f"{self.input}:{track.index}"]
        )
        yield from ("-map", *origin, f"-c:{place}", encoder, *track_tags(place, track, self.input))
        if encoder == "mov_text":  # in microseconds, a silence of 36 minutes would overflow
            yield from (f"-time_base:{place}", "1/1000")
        if track.kind == "audio" and encoder != "copy":
            retiming = () if input else self.retiming.audio_filters(track)
            fullest = [f"aformat=r={track.sample_rate}:cl={track.layout}"] * track.changes_format
            filters = [*fullest, *retiming, OPUS_LAYOUTS if encoder == "libopus" else "anull"]
            yield from (f"-filter:{place}", ",".join(filters))
            if encoder in BITS_PER_CHANNEL:
                yield from (f"-b:{place}", BITS_PER_CHANNEL[encoder] * track.channels)
        elif track.kind == "video" and encoder != "copy":
            yield from (f"-filter:{place}", self.retiming.video_filters, f"-fps_mode:{place}", "passthrough")
            yield from flags(installed(self.container.codecs)[0].settings(Encoding()), f":{place}")
        elif track.kind == "subtitle" and self.retiming.keyframes:
            yield from () if input else (f"-bsf:{place}", "noise=amount=0:drop=1")  # None of its lines shows.
        elif track.kind not in ("cover", "attachment") and (filters := list(self.retiming.packet_filters(track))):
            yield from (f"-bsf:{place}", packet_filter_list(filters))


def with_known_audio(output: AnyOutput) -> AnyOutput:
    """FFmpeg would encode a whole track in its first format. Find each one's fullest, which takes a pass over them."""
    contents, container = output.source.reader.contents, output.container
    # Outside a broadcast, AAC states its format only once.
    loses_headers = contents.has_broadcast_clock and container.muxer != "mpegts"
    at_risk = [
        one.track
        for one in output.carried
        if one.track.kind == "audio" and (one.encoder != "copy" or (one.track.codec == "aac" and loses_headers))
    ]
    at_risk = [track for track in at_risk if not track.codec.startswith(OF_ONE_FORMAT)]
    if not at_risk or output.is_trial:
        return output
    known = {track.index: track for track in with_fullest_formats(output.source, at_risk) if track.changes_format}
    for track in known.values():
        output.notes.append(
            f"{track} changes its format on the way; all was encoded as {track.layout}, {track.sample_rate} Hz"
        )

    def mapping(one: StreamMapping) -> StreamMapping:
        encoder = str(container.audio_encoder) if one.encoder == "copy" else one.encoder
        return StreamMapping(known[one.track.index], encoder) if one.track.index in known else one

    return replace(output, carried=[*map(mapping, output.carried)])


def track_tags(place: int, track: Track, input: int) -> Arguments:
    yield from (f"-map_metadata:s:{place}", f"{input}:s:{track.index}")
    for name in track.tags:
        if name.lower().startswith(STALE_TRACK_TAGS):
            yield from (f"-metadata:s:{place}", f"{name}=")
