"""Joining encoded chunks of video and the input's other tracks into the finished file."""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import av

from framefill.media.ffmpeg import file_url, flags, seconds
from framefill.media.side_data import CAPTIONS
from framefill.media.timecode import convert_timecode, timecode_in
from framefill.media.tracks import Contents
from framefill.media.writing.captions import with_captions
from framefill.media.writing.chunk_files import CHUNKS_INPUT, last_frame_time, lasting_until, run_on_chunks
from framefill.media.writing.encoding import hdr_options, orientation_options
from framefill.media.writing.output import Output
from framefill.media.writing.quicktime import add_keys, hide_second_projection, without_box
from framefill.media.writing.retiming import Retiming
from framefill.media.writing.stream_args import Arguments, AuxStreams, track_tags, with_known_audio
from framefill.media.writing.stream_map import outruns_timecode

LONGEST_SAMPLE = 2**31 - 1  # in ticks of an MP4 track
CHAPTER_TICKS = 90000  # a second
# Tags that describe how the input was encoded, and would be false of the output.
STALE_FILE_TAGS = ("encoder", "major_brand", "minor_version", "compatible_brands")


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
        """FFmpeg's input 0 is the video, 1 the source, 2 the chapters, and any further ones stretched audio."""
        chapters = self._write_chapters(result.with_name("chapters"))
        others = AuxStreams(self.source, self.container, self.carried, self.retiming, self.attachment)
        stretched = {} if self.is_trial else dict(others.stretched_audio(result.parent))
        first = 3 if chapters else 2
        arguments = [
            *others.clock,
            *self._video_input(),
            *(others.source_input(self.is_trial) if self._contents.main else []),
            *(["-f", "ffmetadata", "-i", file_url(chapters)] if chapters else []),
            *itertools.chain.from_iterable(stretched.values()),
            *self._video_track(chunks[-1], end_time),
            *others.tracks(result.parent, dict(zip(stretched, itertools.count(first)))),
            *("-map_chapters", 2 if chapters else -1),
            *self._chapter_clock(end_time),
            *self._file_options(),
        ]
        run_on_chunks(chunks, [*arguments, "-f", self.container.muxer, file_url(result)])
        if keys := self._added_keys:
            add_keys(result, keys)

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
            yield from (*track_tags(0, main), "-disposition:0", main.disposition)
            yield from self._timecode("-metadata:s:0", main.tags)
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

    def _timecode(self, option: str, tags: dict[str, str]) -> Arguments:
        if label := timecode_in(tags):
            yield from (option, f"timecode={self._restated(label)}")

    def _restated(self, label: str) -> str:
        return convert_timecode(label, self.source.reader.timing.rate, self.source.start, self.encoder.rate)

    def _chapter_clock(self, end_time: Fraction) -> Arguments:
        """MP4 chapters run on the movie's clock, which FFmpeg would make as fine as all the tracks' together."""
        ends = [chapter["end"] * chapter["time_base"] for chapter in self.retiming.chapters(self._contents.chapters)]
        if ends and self.container.demuxer == "mov":
            length = math.ceil(max(self.retiming.video_start + end_time, *ends))
            yield from ("-movie_timescale", max(min(CHAPTER_TICKS, LONGEST_SAMPLE // length), 1))

    def _write_chapters(self, path: Path) -> Path | None:
        if not (chapters := self.retiming.chapters(self._contents.chapters)):
            return None
        with av.open(file_url(path), "w", format="ffmetadata") as listing:
            listing.set_chapters(chapters)
            listing.start_encoding()
        return path

    def _file_options(self) -> Arguments:
        tags = self._contents.tags
        yield from flags(self.container.options)
        if self._contents.main:
            yield from ("-map_metadata", 1, *(part for name in STALE_FILE_TAGS for part in ("-metadata", f"{name}=")))
        yield from self._timecode("-metadata", tags)
        if ";" in tags.get("creation_time", ""):  # FFmpeg lists it twice if both the header and a key hold it
            yield from ("-metadata", f"creation_time={tags['creation_time'].split(';')[0]}")
        if self.container.demuxer == "mov":
            layout = "" if self._added_keys else "+faststart" + "+use_metadata_tags" * bool(self._keys)
            yield from ("-movflags", f"+prefer_icc{layout}", *["-write_tmcd", 0] * self._outruns_timecode)
            yield from ["-strict", "unofficial"] * bool(self.encoder.side_data)  # for the 360-degree and stereo boxes

    @property
    def _outruns_timecode(self) -> bool:
        return outruns_timecode(self._contents, self.container, self.encoder.rate)

    @property
    def _plain_tags(self) -> dict[str, str]:
        apart = (*STALE_FILE_TAGS, "creation_time", "timecode")
        return {name: value for name, value in self._contents.tags.items() if name.lower() not in apart}

    @property
    def _keys(self) -> dict[str, str]:
        """The tags that a MOV or MP4 file can hold only as keys."""
        if self.container.demuxer != "mov":
            return {}
        keys = without_box(self._plain_tags, self.container.muxer)
        if self._outruns_timecode and (main := self._contents.main):
            keys["timecode"] = self._restated(str(timecode_in(main.tags, self._contents.tags)))
        return keys

    @property
    def _added_keys(self) -> dict[str, str]:
        """FFmpeg's own keys would displace the other tags and the cover art. Ours cost the fast start."""
        has_cover = any(carried.track.kind == "cover" for carried in self.carried)
        return self._keys if has_cover or self._keys != self._plain_tags else {}
