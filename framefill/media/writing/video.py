"""Joining encoded chunks of video and the input's other tracks into the finished file."""

import itertools
import math
import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import av

from framefill.media.annotations import texts_of
from framefill.media.ffmpeg import file_url, flags, seconds
from framefill.media.metadata import not_carried
from framefill.media.side_data import CAPTIONS
from framefill.media.timecode import convert_timecode
from framefill.media.tracks import Contents
from framefill.media.writing.captions import with_captions
from framefill.media.writing.chunk_files import CHUNKS_INPUT, last_frame_time, lasting_until, run_on_chunks
from framefill.media.writing.encoding import hdr_options, orientation_options
from framefill.media.writing.output import Output
from framefill.media.writing.quicktime import hide_second_projection
from framefill.media.writing.retiming import Retiming
from framefill.media.writing.stream_args import Arguments, AuxStreams, track_tags, with_known_audio
from framefill.media.writing.stream_map import outruns_timecode
from framefill.media.writing.tags import STALE_FILE_TAGS, complete_tags

LONGEST_SAMPLE = 2**31 - 1  # in ticks of an MP4 track
GARBLED = re.compile("[\ufffd\ud800-\udfff]")
CHAPTER_TICKS = 90000  # a second


class VideoOutput(Output):
    """The other tracks join the encoded pictures in a quick second pass."""

    def _assemble(self, chunks: Sequence[Path], end_time: Fraction, result: Path) -> None:
        muxer = self.container.chunk_muxer
        if CAPTIONS in self.kept & self.source.reader.side_data and not self.is_trial:
            self._keep_projection(chunks[0], muxer)
            chunks = with_captions(chunks, result.parent, muxer, self._chunk_options, self.source, self.time_map)
        self._keep_projection(chunks[0], muxer)
        with_known_audio(self)._mux(chunks, end_time, result)
        self._keep_projection(result, self.container.muxer)
        if not self.is_trial:
            self._complete_tags(result)

    def _keep_projection(self, path: Path, muxer: str) -> None:
        if self.encoder.side_data and muxer == "mp4":
            hide_second_projection(path)

    @property
    def _chunk_options(self) -> dict[str, str]:
        if self.container.chunk_muxer not in ("mp4", "mov"):
            return {}
        ticks = self.encoder.tick.denominator
        ticks *= -(-10000 // ticks)  # fine enough to place the audio
        side_data = {"movflags": "+prefer_icc", "strict": "unofficial"} if self.encoder.side_data else {}
        return {"video_track_timescale": str(ticks), "movie_timescale": str(ticks), **side_data}

    @cached_property
    def retiming(self) -> Retiming:
        return Retiming.of(self)

    def _mux(self, chunks: Sequence[Path], end_time: Fraction, result: Path) -> None:
        """FFmpeg's input 0 is the video, 1 the chapters and tags, 2 the source, and any others are prepared tracks."""
        others = AuxStreams(self.source, self.container, self.carried, self.retiming, self.attachment, input=2)
        prepared = {} if self.is_trial else others.prepared(result.parent)
        arguments = [
            *others.clock,
            *self._video_input(),
            *("-f", "ffmetadata", "-i", file_url(self._write_listing(result.with_name("listing")))),
            *(others.source_input(self.is_trial) if self._contents.main else []),
            *itertools.chain.from_iterable(prepared.values()),
            *self._video_track(chunks[-1], end_time),
            *others.tracks(result.parent, dict(zip(prepared, itertools.count(3)))),
            *("-map_chapters", 1, *self._chapter_clock(end_time)),
            *self._file_options(),
        ]
        run_on_chunks(chunks, [*arguments, "-f", self.container.muxer, file_url(result)])

    def _complete_tags(self, result: Path) -> None:
        reader, main = self.source.reader, self._contents.main
        tracks = [track.tags for track in (main, *(one.track for one in self.carried)) if track]
        tracks = [{name: value for name, value in tags.items() if name not in self._of_timecode} for tags in tracks]
        lost = complete_tags(result, reader, self._tags | self._of_timecode, tracks, self.container.demuxer == "mov")
        self.losses.extend(warning for warning in not_carried(lost) if warning not in self.losses)

    @property
    def _contents(self) -> Contents:
        return self.source.reader.contents

    def _video_input(self) -> Arguments:
        yield from [] if self.encoder.turns_upright else orientation_options(self.encoder.picture)
        yield from hdr_options(self.encoder.picture)
        yield from ("-itsoffset", seconds(self.retiming.video_start), *CHUNKS_INPUT)

    def _video_track(self, last_chunk: Path, end_time: Fraction) -> Arguments:
        codec = self.encoder.codec.name
        yield from ("-map", "0:0", "-c", "copy")
        if main := self._contents.main:
            yield from (*track_tags(0, main, 2), "-disposition:0", main.disposition)
        for name, value in self._of_timecode.items():
            yield from ("-metadata:s:0", f"{name}={value}")
        if codec in ("vp8", "vp9") and self.encoder.stored.layout.alpha:
            yield from ("-metadata:s:0", "alpha_mode=1")
        if codec == "hevc" and self.container.demuxer == "mov":
            yield from ("-tag:0", "hvc1")  # Apple's players take no other
        if self.container.muxer == "avi":
            yield from ("-time_base:0", 1 / self.encoder.rate)  # its clock is its frame rate
            if codec == "h264":
                yield from ("-bsf:0", "dump_extra")  # AVI players look for the parameter sets in the stream
        if not self.encoder.constant_rate:
            yield from ("-bsf:0", lasting_until(end_time, last_frame_time(last_chunk)))

    @cached_property
    def _of_timecode(self) -> dict[str, str]:
        """The timecode at the new rate, and the name of its reel."""
        found = {name: value for name in ("timecode", "reel_name") if (value := self._contents.tag(name))}
        if label := found.get("timecode"):
            found["timecode"] = convert_timecode(label, self.source.reader.timing.rate, self.source.start, self.rate)
        return found

    @cached_property
    def _tags(self) -> dict[str, str]:
        """Those of the whole file, or the text that all its images hold."""
        tags = self._contents.tags | dict(texts_of(self.source.reader.annotations).values())
        return {name: self._of_timecode.get(name.lower(), value) for name, value in tags.items()}

    @property
    def _kept_metadata(self) -> set[str]:
        return {annotation.kind for annotation in texts_of(self.source.reader.annotations)}

    def _chapter_clock(self, end_time: Fraction) -> Arguments:
        """MP4 chapters run on the movie's clock, which FFmpeg would make as fine as all the tracks' together."""
        ends = [chapter["end"] * chapter["time_base"] for chapter in self.retiming.chapters(self._contents.chapters)]
        if ends and self.container.demuxer == "mov":
            length = math.ceil(max(self.retiming.video_start + end_time, *ends))
            yield from ("-movie_timescale", max(min(CHAPTER_TICKS, LONGEST_SAMPLE // length), 1))

    def _write_listing(self, path: Path) -> Path:
        """A tag that is not UTF-8 is left to come from the source itself."""
        with av.open(file_url(path), "w", format="ffmetadata") as listing:
            listing.metadata.update(
                {name: text for name, text in self._tags.items() if not GARBLED.search(name + text)}
            )
            listing.set_chapters(self.retiming.chapters(self._contents.chapters))
            listing.start_encoding()
        return path

    def _file_options(self) -> Arguments:
        yield from flags(self.container.options)
        yield from ("-map_metadata", 1, *["-map_metadata", 2] * bool(self._contents.main))  # The first one wins.
        yield from (part for name in STALE_FILE_TAGS for part in ("-metadata", f"{name}="))
        if self.container.demuxer == "mov":
            yield from ("-movflags", "+prefer_icc")
            yield from ["-write_tmcd", 0] * outruns_timecode(self._contents, self.container, self.rate)
            yield from ["-strict", "unofficial"] * bool(self.encoder.side_data)  # for the 360-degree and stereo boxes
