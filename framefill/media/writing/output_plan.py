"""Settling an output's name, container and codec, and checking all of it before the work starts."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import pairwise
from pathlib import Path

from framefill.errors import FramefillError
from framefill.media.codecs import DNXHR, FOR_EDITING, Encoding
from framefill.media.ffmpeg import FFmpegFailed
from framefill.media.picture import UNSPECIFIED, Picture, check_size
from framefill.media.reading.reader import PIPE
from framefill.media.reading.source import Source
from framefill.media.side_data import CAPTIONS
from framefill.media.timecode import FASTEST_QUICKTIME
from framefill.media.writing.codec_choice import choose_codec, image_suffix
from framefill.media.writing.containers import (
    BY_SUFFIX,
    FOLDER,
    MKV,
    MOV,
    MP4,
    PCM,
    RAW,
    STACK,
    STREAMS,
    WEBM,
    Container,
)
from framefill.media.writing.destination import LONGEST_NAME_BYTES, Destination
from framefill.media.writing.encoding import Encoder
from framefill.media.writing.naming import Naming
from framefill.media.writing.output import Output
from framefill.media.writing.picture_changes import picture_losses, picture_notes
from framefill.media.writing.side_data import SideDataSource
from framefill.media.writing.stream_map import CannotHold, carry, outruns_timecode
from framefill.timing.time_map import TimeMap

LONGEST_STUMBLE = 2.5  # usual frames: a phone's unsteady clock, and a frame that it dropped

Choice = tuple[Path, Container]


def plan_output(
    source: Source,
    path: Path | None,
    *,
    rate: Fraction,
    constant_rate: bool,
    time_map: TimeMap = TimeMap(),  # noqa: B008
    audio: bool = True,
    keeps_pitch: bool = True,
    stream: str | None = None,
    encoding: Encoding = Encoding(),  # noqa: B008
    overwrite: bool = False,
    folder: bool = False,
    into: Path | None = None,
    tag: str = "",
    size: tuple[int, int] | None = None,
    without_attachment: str | None = None,
    exact_track: bool = False,
) -> Output:
    """Plan to write frames at `rate` to `path`: a file, a `folder` of images, or "-".

    Without a `path`, the output is named after the input and `tag`, and goes beside it or `into` a folder.
    The format may need a constant or a lower rate than asked for, or take floats. So take the rates and the source
    from the result.
    `stream` names the format for "-", if that is to hold more than pictures.
    `time_map` stretches the other tracks. `size` is (width, height) if the frames differ from the source's.
    The input's attachment called `without_attachment` is left out.
    An `exact_track` has the size of its frames, and its packets are not changed after the encoder.
    """
    choices = [_chosen(path, folder)] if path else list(_default_choices(source, constant_rate))
    if stream is not None:
        if choices[0][0] != PIPE:
            raise FramefillError("--container is for a stream: add -o -, or let the output's suffix name its format")
        choices = [(PIPE, STREAMS[stream])]
    elif path is None and _is_for_editing(encoding, choices[0][1]):
        choices.insert(0, (Path("video.mov"), MOV))
    if choices[0][1] in (FOLDER, STACK) and size is None:
        source = replace(source, reader=source.reader.exact())
    picture = source.reader.picture
    picture = replace(picture, width=size[0], height=size[1]) if size else picture
    check_size(path or source.path, picture.width, picture.height)
    contents = source.reader.contents
    tracks = [track for track in contents.others if track.tags.get("filename", "") != without_attachment]
    tracks = [track for track in tracks if audio or track.kind != "audio"]

    def plan(choice: Choice, trusting: bool = True, encoding: Encoding = encoding) -> Output:
        target, container = choice
        if container.counts_milliseconds and rate > 1000:
            raise CannotHold("more than 1000 frames a second")
        codec, stored, options = choose_codec(source, picture, container, encoding, rate, may_pad=not exact_track)
        if codec.name in FOR_EDITING and container == MOV:
            container = replace(container, audio=PCM, audio_encoder="pcm_s24le")
        carried, notes, losses = carry(
            contents, tracks, container, stretched=time_map.stretches, cut=source.start > 0, trusting=trusting
        )
        highest = container.highest_rate
        is_evened = rate > (highest or rate) and not _is_mostly_pauses(source)
        is_reordered_mp4 = container.demuxer == "mov" and codec.name in ("h264", "hevc")
        if is_reordered_mp4 and not constant_rate and (exact_track or not _is_nearly_even(source)):
            options = {"bf": "0"} | options  # MP4 cannot state the durations of uneven frames that are reordered
        if container.is_stream and codec.name == "rawvideo" and (aspect := stored.pixel_aspect or 1) != 1:
            # PyAV cannot tag a raw stream with the shape of its pixels.
            stored = replace(stored, width=2 * round(stored.width * aspect / 2), pixel_aspect=None)
        encoder = Encoder(
            picture,
            stored,
            codec,
            options,
            rate=min(rate, highest or rate),
            constant_rate=constant_rate or not container.variable_rate or is_evened,
            turns_upright="rotation" not in container.extras,
            shortest_frame=container.shortest_frame,
            longest_frame=container.longest_frame,
        )
        encoder = _with_same_colours(encoder, source.reader.picture, container)
        notes += picture_notes(encoder)
        losses += picture_losses(source, encoder, container)
        if outruns_timecode(contents, container, encoder.rate):
            losses.append(f"a timecode track counts at most {FASTEST_QUICKTIME} fps, so the timecode is only a tag")
        if encoder.rate < rate:
            notes.append(f"browsers play {container.suffix} no faster than {highest} fps, so that is the rate")
        elif encoder.constant_rate != constant_rate:
            notes.append("the output cannot hold a variable frame rate, so its rate is constant")
        if path is None and target != PIPE:
            target = _default_name(source, encoder.rate, time_map, tag + target.suffix, into)
        target = target if target == PIPE else target.absolute()
        naming = _naming(source, time_map, encoder.rate) if container == FOLDER else None
        destination = Destination(target, overwrite, naming)
        output = Output(source, destination, container, encoder, carried, time_map, notes, losses, keeps_pitch)
        try:
            return _rehearsed(output, same_shape=size is None, exact_track=exact_track)
        except FFmpegFailed as error:
            if trusting and carried:
                return plan(choice, False, encoding)
            if encoding.options and _holds(choice, partial(plan, encoding=replace(encoding, options=()))):
                given = " ".join(f"-x {name}={value}" for name, value in encoding.options)
                raise FramefillError(f"the {codec.name} encoder refuses {given} ({error})") from error
            raise CannotHold(f"this file with {codec.name} video ({error})") from error

    output = _first_that_holds(choices, plan, path or source.path)
    if output.path != PIPE:
        output.destination.check(source.path)
    return output


def _rehearsed(output: Output, *, same_shape: bool, exact_track: bool) -> Output:
    """The output with all the side data that it can keep. Formats and codecs differ, so a trial tells which that is."""
    container, encoder = output.container, output.encoder
    if container.is_stream:  # It starts at once, so a fault shows as soon as a trial would show it.
        return output
    takes_captions = encoder.codec.name in ("h264", "hevc") and container.chunk_muxer != "nut" and not exact_track
    output = replace(output, kept=frozenset([CAPTIONS] * takes_captions))
    side_data = SideDataSource.of(output.source.reader, same_shape=same_shape)
    if side_data and container not in (RAW, STACK) and not container.is_animation:
        with_side_data = replace(output, encoder=replace(encoder, side_data=side_data))
        with suppress(FFmpegFailed):
            if kinds := with_side_data.rehearse():
                return replace(with_side_data, kept=output.kept | kinds)
    output.rehearse()
    return output


def _chosen(path: Path, folder: bool) -> Choice:
    if path == PIPE:
        return path, RAW
    if folder or (path.is_dir() and path.suffix.lower() not in BY_SUFFIX):
        return path, FOLDER
    if path.suffix.lower() not in BY_SUFFIX:
        raise FramefillError(f"{path}: unknown output format; end the name in {', '.join(BY_SUFFIX)}, or / for images")
    return path, BY_SUFFIX[path.suffix.lower()]


def _is_for_editing(encoding: Encoding, own: Container) -> bool:
    if encoding.codec:
        return encoding.codec.lower() == DNXHR.name
    return encoding.size == "master" and own.needs_joining


def _default_choices(source: Source, constant_rate: bool) -> Iterator[Choice]:
    """The input's own kind of file, then those that hold more. Only the suffix of each name counts."""
    path = source.path
    if path == PIPE:
        yield PIPE, RAW
        return
    own = FOLDER if path.is_dir() else BY_SUFFIX.get(path.suffix.lower())
    if own == FOLDER:
        yield Path("folder"), FOLDER
    elif own and (own.variable_rate or constant_rate):
        yield path, own
    elif source.reader.contents.demuxer in ("mov", "mxf"):
        yield Path("video.mov"), MOV
    yield Path("video.mkv"), MKV


def _first_that_holds(choices: list[Choice], plan: Callable[[Choice], Output], subject: Path) -> Output:
    for choice in choices[:-1]:
        with suppress(CannotHold):
            return plan(choice)
    path, container = choices[-1]
    try:
        return plan(choices[-1])
    except CannotHold as refusal:
        files = {f"write to {other.suffix}": other for other in (MKV, MOV, MP4, WEBM)}
        streams = {f"use --container {name}": other for name, other in STREAMS.items()}
        others = (streams if container.is_stream else files).items()
        if advice := next((text for text, other in others if other != container and _holds((path, other), plan)), None):
            name = container.suffix or "a folder"
            raise FramefillError(f"{subject}: {name} cannot hold {refusal}; {advice} instead") from refusal
        raise FramefillError(f"{subject}: cannot write {refusal}") from refusal


def _holds(choice: Choice, plan: Callable[[Choice], Output]) -> bool:
    try:
        plan(choice)
    except FramefillError:
        return False
    return True


def _naming(source: Source, time_map: TimeMap, rate: Fraction) -> Naming:
    if not source.path.is_dir():
        return Naming(image_suffix(source))
    frames = math.ceil(time_map.output_time(source.duration or Fraction(0)) * rate)
    names = [source.reader.missing.get(index, file.name) for index, file in enumerate(source.reader.files)]
    same_from = round(source.start * rate) if rate == source.rate and not time_map.stretches else None
    return Naming.after(names, image_suffix(source), frames, same_from)


def _default_name(source: Source, rate: Fraction, time_map: TimeMap, ending: str, into: Path | None) -> Path:
    path = source.path.resolve() if source.path.name == ".." else source.path
    stem = path.name if path.is_dir() else path.stem
    label = f"_{round(float(rate), 2):g}fps" + (
        f"_slow{round(float(time_map.slowest), 2):g}" * time_map.stretches if time_map.is_steady else "_ramp"
    )
    room = LONGEST_NAME_BYTES - len(os.fsencode(label + ending))
    while len(os.fsencode(stem)) > room:
        stem = stem[:-1]
    return (into or path.parent) / (stem + label + ending)


def _with_same_colours(encoder: Encoder, original: Picture, container: Container) -> Encoder:
    """State the matrix of untagged video wherever the next reader would guess another."""
    shown = encoder.stored.upright() if encoder.turns_upright else encoder.stored
    is_guessed_alike = shown.usual_matrix == original.usual_matrix and not container.is_animation
    if original.layout.family != "yuv" or original.colour.matrix != UNSPECIFIED or is_guessed_alike:
        return encoder
    picture, stored = (
        p.with_matrix(original.usual_matrix) if p.colour.matrix == UNSPECIFIED else p
        for p in (encoder.picture, encoder.stored)
    )
    return replace(encoder, picture=picture, stored=stored)


def _is_nearly_even(source: Source) -> bool:
    """Whether the rate varies so little that B-frames leave the track's stated length right to about a frame."""
    if source.constant_rate or not source.seekable or source.duration is None:
        return False
    times = [*source.frame_times(), source.duration]
    return max(later - time for time, later in pairwise(times)) * source.rate <= LONGEST_STUMBLE


def _is_mostly_pauses(source: Source) -> bool:
    """At a constant rate, such a clip would be mostly copies of a few frames."""
    return (source.duration or 0) * source.rate > 2 * (source.frame_count or 0)
