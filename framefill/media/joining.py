"""Joining encoded chunks of pictures and the input's other tracks into the finished file."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

from framefill.media.carrying import Carried
from framefill.media.containers import Container
from framefill.media.demuxing import MICROSECOND, embedded_file, exact, open_container, survey
from framefill.media.encoding import Encoder, hdr_options, orientation_options
from framefill.media.ffmpeg import CONFINED, file_url, running
from framefill.media.source import Source
from framefill.media.tracks import Contents, Track

Arguments = Iterator[object]

PLAYLIST = ("-protocol_whitelist", "file,pipe", "-f", "concat", "-safe", 0, "-auto_convert", 0, "-i", "pipe:0")
SEEK_MARGIN = 60  # seconds; a subtitle that began earlier than this has ended
STALE_TAGS = ("encoder", "bps", "duration", "number_of_", "_statistics_", "alpha_mode", "vendor_id")
ITUNES_TAGS = {
    *("title", "artist", "album_artist", "album", "composer", "date", "encoder", "comment", "genre", "copyright"),
    *("grouping", "lyrics", "description", "synopsis", "show", "episode_id", "network", "keywords", "track", "disc"),
    *("major_brand", "minor_version", "compatible_brands", "creation_time", "location", "location-eng", "timecode"),
}
BITS_PER_CHANNEL = {"aac": 96000, "libopus": 64000}
GIF_PALETTES = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=bayer:bayer_scale=4"


@dataclass(frozen=True)
class Joiner:
    source: Source
    container: Container
    encoder: Encoder
    carried: Sequence[Carried]
    slow: Fraction

    def join(
        self,
        chunks: Sequence[Path],
        end_time: Fraction,
        attachment: tuple[str, bytes] | None,
        result: Path,
        *,
        trial: bool = False,
    ) -> None:
        """Write `result`, and helper files beside it. The `chunks` share a folder. A `trial` takes little sound."""
        if self.container.is_animation:
            arguments = [*self._picture_input(Fraction(0)), *self._animation(end_time - _last_time(chunks[-1]))]
        else:
            chapters = self._retimed_chapters(result.with_name("chapters"))
            arguments = [
                *self._picture_input((self._contents.first_picture + self.source.start - self._zero) * self.slow),
                *(self._source_input(trial) if self._contents.main else []),
                *(["-f", "ffmetadata", "-i", file_url(chapters)] if chapters else []),
                *self._picture_track(chunks[-1], end_time),
                *self._other_tracks(result.parent, attachment),
                *("-map_chapters", 2 if chapters else -1),
                *self._file_options(),
            ]
        with running([*arguments, "-f", self.container.muxer, file_url(result)], chunks[0].parent) as pipe:
            pipe.write(_playlist(chunks).encode())

    def split_into_images(self, chunks: Sequence[Path], folder: Path, pattern: str) -> None:
        folder.mkdir()
        names = file_url(folder).replace("%", "%%") + "/" + pattern
        with running([*PLAYLIST, "-c", "copy", "-f", "image2", names], chunks[0].parent) as pipe:
            pipe.write(_playlist(chunks).encode())

    @property
    def _contents(self) -> Contents:
        return self.source.reader.contents

    @property
    def _is_trimmed(self) -> bool:
        return bool(self.source.start or self.source.end)

    @property
    def _zero(self) -> Fraction:
        """The moment on the input's clock that becomes 0 on the output's."""
        contents = self._contents
        if self.source.start:
            return contents.first_picture + self.source.start
        if contents.has_broadcast_clock or self.slow != 1 or self.container.muxer == "avi":
            return min(max(contents.start, Fraction(0)), contents.first_picture)
        return Fraction(0)

    @property
    def _stop(self) -> Fraction | None:
        """Where the other tracks are cut, counted from `_zero`."""
        return None if self.source.end is None else self._contents.first_picture + self.source.end - self._zero

    def _picture_input(self, offset: Fraction) -> Arguments:
        # Left to itself, FFmpeg closes the jumps of a broadcast clock, as the reader does.
        yield from [] if self._contents.clock_jumps else ["-copyts"]
        if not self.encoder.turns_upright:
            yield from orientation_options(self.encoder.picture)
        yield from hdr_options(self.encoder.picture)
        yield from ("-itsoffset", _seconds(offset), *PLAYLIST)

    def _source_input(self, trial: bool) -> Arguments:
        contents = self._contents
        skipped = 0 if contents.clock_jumps else max(self.source.start - SEEK_MARGIN, 0)
        if skipped:
            yield from ("-noaccurate_seek", "-ss", _seconds(skipped))
        if trial or not self.carried:
            yield from ("-t", "0.5")
        elif self.source.end:
            yield from ("-t", _seconds(self.source.end - skipped + SEEK_MARGIN))
        yield from ("-itsoffset", _seconds((contents.start if contents.clock_jumps else 0) - self._zero))
        yield from (part for name, value in CONFINED for part in (f"-{name}", value))
        yield from ("-i", file_url(self.source.path))

    def _picture_track(self, last_chunk: Path, end_time: Fraction) -> Arguments:
        yield from ("-map", "0:0", "-c", "copy")
        if main := self._contents.main:
            yield from ("-map_metadata", 1, *_tags(0, main), "-disposition:0", main.disposition)
        if self.encoder.codec.name == "vp9" and self.encoder.stored.layout.alpha:
            yield from ("-metadata:s:0", "alpha_mode=1")
        if self.encoder.codec.name == "hevc" and self.container.demuxer == "mov":
            yield from ("-tag:0", "hvc1")  # Apple's players take no other
        if self.container.muxer == "avi":
            yield from ("-bsf:0", "dump_extra") if self.encoder.codec.name == "h264" else ()
        elif not self.encoder.constant_rate:
            last = _last_time(last_chunk)
            lasting = (
                f"if(gte((PTS-STARTPTS)*TB,{_seconds(last - MICROSECOND)}),{_seconds(end_time - last)}/TB,DURATION)"
            )
            yield from ("-bsf:0", _escaped(f"setts=pts=PTS:dts=DTS:duration={lasting}"))

    def _other_tracks(self, folder: Path, attachment: tuple[str, bytes] | None) -> Arguments:
        files = [] if attachment is None else [(attachment[0], "application/octet-stream", attachment[1])]
        places = itertools.count(1)
        for carried in self.carried:
            track = carried.track
            if track.kind == "cover" and self.container.muxer == "matroska":  # else it would become a video track
                kind = track.codec.replace("mjpeg", "jpeg")
                name = track.tags.get("filename", f"cover.{kind.replace('jpeg', 'jpg')}")
                files.append((name, f"image/{kind}", embedded_file(self.source.path, track)))
            else:
                yield from self._track(next(places), carried)
        for (name, mime_type, data), place in zip(files, places, strict=False):
            (file := folder / f"attachment{place}").write_bytes(data)
            yield from ("-attach", file_url(file), f"-metadata:s:{place}", f"filename={name}")
            yield from (f"-metadata:s:{place}", f"mimetype={mime_type}")

    def _track(self, place: int, carried: Carried) -> Arguments:
        track = carried.track
        yield from ("-map", f"1:{track.index}", f"-c:{place}", carried.encoder, *_tags(place, track))
        if track.kind == "audio" and carried.encoder != "copy":
            yield from (f"-filter:{place}", ",".join(self._sound_filters(carried.encoder)))
            if carried.encoder in BITS_PER_CHANNEL:
                yield from (f"-b:{place}", BITS_PER_CHANNEL[carried.encoder] * track.channels)
        elif track.kind not in ("cover", "attachment") and (filters := list(self._packet_filters(track))):
            yield from (f"-bsf:{place}", ",".join(map(_escaped, filters)))

    def _sound_filters(self, encoder: str) -> Iterator[str]:
        if self._is_trimmed:
            yield "atrim=start=0" + (f":end={_seconds(self._stop)}" if self._stop else "")
        if self.slow != 1:
            yield "aresample=async=1:min_hard_comp=0.02:first_pts=0"  # atempo counts samples, so gaps become silence
            steps = max(1, math.ceil(abs(math.log2(self.slow))))  # it does well between half and double speed
            yield from [f"atempo={float(self.slow) ** (-1 / steps)!r}"] * steps
        yield "aformat=channel_layouts=mono|stereo|3.0|quad|5.0|5.1|6.1|7.1" if encoder == "libopus" else "anull"

    def _packet_filters(self, track: Track) -> Iterator[str]:
        """Cut and stretch a track without decoding it."""
        is_subtitle = track.kind == "subtitle"
        stop = _seconds(self._stop or 10**9)
        if self._is_trimmed:
            # Sound and video begin at their first key frame in the range; st and ld remember that it has come.
            early = "lte(pts+duration,0)" if is_subtitle else "not(st(0,ld(0)+key*gte(pts,0)))"
            yield f"noise=amount=0:drop={early if self.source.start else 0}+gte(pts*tb,{stop})"
        if is_subtitle and (self._is_trimmed or self.slow != 1):
            yield f"setts=ts=max(PTS,0)*{self.slow}:duration=(min(PTS+DURATION,{stop}/TB)-max(PTS,0))*{self.slow}"
        elif self.slow != 1:
            yield f"setts=pts=PTS*{self.slow}:dts=DTS*{self.slow}:duration=DURATION*{self.slow}"

    def _retimed_chapters(self, path: Path) -> Path | None:
        chapters: list[av.container.Chapter] = []
        for chapter in self._contents.chapters:
            start, end = max(chapter.start - self._zero, 0), chapter.end - self._zero
            end = min(end, self._stop or end)
            if start < end or (start == end and not self._is_trimmed):
                first, last = (round(time * self.slow / MICROSECOND) for time in (start, end))
                number = len(chapters) + 1
                chapters.append(
                    {"id": number, "start": first, "end": last, "time_base": MICROSECOND, "metadata": chapter.tags}
                )
        if not chapters:
            return None
        with av.open(file_url(path), "w", format="ffmetadata") as listing:
            listing.set_chapters(chapters)
            listing.start_encoding()
        return path

    def _file_options(self) -> Arguments:
        yield from (part for name, value in self.container.options.items() for part in (f"-{name}", value))
        if self.container.demuxer == "mov":
            # QuickTime keys hold any tag, such as a phone's, but exclude the iTunes list and its cover art.
            has_cover = any(carried.track.kind == "cover" for carried in self.carried)
            needs_keys = not has_cover and not {name.lower() for name in self._contents.tags} <= ITUNES_TAGS
            yield from ("-movflags", "+faststart" + "+use_metadata_tags" * needs_keys)

    def _animation(self, last_duration: Fraction) -> Arguments:
        from framefill.media.images import times_played

        plays = times_played(self.source.path) if self.source.reader.codec in ("gif", "apng", "webp") else 0
        last_duration = max(last_duration, self.encoder.shortest_frame)
        yield from ("-fps_mode", "passthrough")
        if self.container.muxer == "gif":
            yield from ("-vf", GIF_PALETTES, "-enc_time_base", "1/100", "-final_delay", round(last_duration * 100))
            yield from ("-loop", {0: 0, 1: -1}.get(plays, plays - 1))
        elif self.container.muxer == "apng":
            yield from ("-enc_time_base", "1/1000", "-final_delay", last_duration.limit_denominator(1000))
            yield from ("-plays", plays)
        else:
            yield from ("-enc_time_base", "1/1000", "-c:v", "libwebp", "-pix_fmt", "bgra", "-lossless", 1)
            yield from ("-loop", plays, "-bsf:v", f"setts=duration={_seconds(last_duration)}/TB")


def _playlist(chunks: Sequence[Path]) -> str:
    """Chunks keep the whole job's times. They stay as they are if each is said to last until the next one starts."""
    starts = [_first_time(chunk) for chunk in chunks[1:]]
    durations = [f"duration {_seconds(b - a)}\n" for a, b in itertools.pairwise([Fraction(0), *starts])]
    names = [chunk.name.replace("'", r"'\''") for chunk in chunks]
    return "".join(f"file 'file:{name}'\n{line}" for name, line in zip(names, [*durations, ""], strict=True))


def _first_time(chunk: Path) -> Fraction:
    with open_container(chunk) as container:
        return container.start_time * MICROSECOND


def _last_time(chunk: Path) -> Fraction:
    with open_container(chunk) as container:
        video = container.streams.video[0]
        return (survey(container, video).last_pts or 0) * exact(video.time_base)


def _tags(place: int, track: Track) -> Arguments:
    yield from (f"-map_metadata:s:{place}", f"1:s:{track.index}")
    for name in track.tags:
        if name.lower().startswith(STALE_TAGS):
            yield from (f"-metadata:s:{place}", f"{name}=")


def _seconds(time: Fraction | int) -> str:
    return f"{float(time):.6f}"


def _escaped(packet_filter: str) -> str:
    return packet_filter.replace(",", r"\,")
