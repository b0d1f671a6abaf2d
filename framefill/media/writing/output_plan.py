"""Settling an output's name, container and codec, and checking all of it before the work starts."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from itertools import pairwise
from pathlib import Path

from framefill.errors import FramefillError
from framefill.media.codecs import AOM_AV1, AV1, DNXHR, FOR_EDITING, Encoding
from framefill.media.ffmpeg import FFmpegFailed
from framefill.media.hardware_codecs import ANY_HARDWARE, find_hardware
from framefill.media.picture import UNSPECIFIED, Picture, check_size
from framefill.media.reading.reader import PIPE
from framefill.media.reading.source import Source
from framefill.media.side_data import CAPTIONS
from framefill.media.timecode import FASTEST_QUICKTIME
from framefill.media.writing.codec_choice import choose_codec, image_suffix
from framefill.media.writing.containers import (
    BY_SUFFIX,
    FILES,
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
from framefill.media.writing.stream_map import CannotHold, carry, follows_keyframes, outruns_timecode
from framefill.media.writing.y4m import Y4mOutput
from framefill.timing.keyframes import AnyTimeMap, Keyframes
from framefill.timing.time_map import TimeMap

LONGEST_STUMBLE = 2.5  # usual frames: a phone's unsteady clock, and a frame that it dropped
BRIEF_SECONDS = 30  # For such a job, a second trial of the same kind costs more than a late failure would.

_passed_trials: set[str] = set()

Choice = tuple[Path, Container]


@dataclass(frozen=True)
class Request:
    """What an output is to be.

    Attributes:
        rate: The format may need a constant or a lower one than asked for. So take the rates from the `Output`.
        time_map: It stretches the other tracks.
        container: The name of the format, if the user chose one. A stream on "-" then holds more than pictures.
        folder: Whether the path is that of a folder of images.
        into: The folder for an output that has no path, if that is not the input's.
        tag: What is added to the name of such an output.
        size: The width and height, if the frames differ from the source's.
        without_attachment: The name of an attachment of the input that is left out.
        exact_track: Whether the track has the size of its frames, and its packets are not changed after the encoder.
    """

    rate: Fraction
    constant_rate: bool = True
    time_map: AnyTimeMap = field(default_factory=TimeMap)
    audio: bool = True
    keeps_pitch: bool = True
    container: str | None = None
    encoding: Encoding = field(default_factory=Encoding)
    overwrite: bool = False
    folder: bool = False
    into: Path | None = None
    tag: str = ""
    size: tuple[int, int] | None = None
    without_attachment: str | None = None
    exact_track: bool = False


def plan_output(source: Source, path: Path | None, request: Request) -> Output:
    """Plan to write frames to `path`: a file, a folder of images, or "-". Without it, the name follows the input's.

    The format may take floats, so take the source from the result.
    """
    if (request.encoding.codec or "").lower() == ANY_HARDWARE:
        return _on_hardware(lambda codec: plan_output(source, path, _with_codec(request, codec)))
    choices = _choices(source, path, request)
    if choices[0][1] in (FOLDER, STACK) and request.size is None:
        source = replace(source, reader=source.reader.exact())
    check_size(path or source.path, *request.size or (source.width, source.height))
    output = _first_that_holds(choices, partial(_tried, source, request, is_named=bool(path)), path or source.path)
    output.destination.check(source.path)
    return output


def _with_codec(request: Request, codec: str | None) -> Request:
    return replace(request, encoding=replace(request.encoding, codec=codec))


def _on_hardware(plan: Callable[[str | None], Output]) -> Output:
    """The usual output, made by the machine's hardware encoder if that loses nothing more."""
    usual = plan(None)
    format = usual.encoder.codec.name
    cause = f"this machine has no hardware encoder for {format}"
    if usual.container.is_stream:
        cause = "a stream is not encoded by hardware"
    elif encoder := find_hardware(format):
        cause = f"{encoder} cannot store this video as it is"
        try:
            output = plan(encoder)
            if (output.encoder.stored, output.container) == (usual.encoder.stored, usual.container):
                output.notes.append(f"the hardware encoder is {encoder}")
                return output
        except FramefillError as refusal:
            cause = str(refusal)
    usual.notes.append(f"the processor encodes instead: {cause}")
    return usual


def _tried(source: Source, request: Request, choice: Choice, *, is_named: bool, trusting: bool = True) -> Output:
    """The plan for one choice, once a trial has shown that FFmpeg takes it."""
    output, encoding = _planned(source, request, choice, is_named, trusting), request.encoding
    try:
        return _rehearsed(output, request)
    except FFmpegFailed as error:
        if output.encoder.codec == AV1 and encoding.codec != AV1.encoder:  # Its builds refuse various sizes.
            with suppress(FramefillError):
                return _tried(source, _with_codec(request, AOM_AV1.encoder), choice, is_named=is_named)
        if trusting and output.carried:
            return _tried(source, request, choice, is_named=is_named, trusting=False)
        codec, plain = output.encoder.codec.name, replace(request, encoding=replace(encoding, options=()))
        if encoding.options and _holds(choice, partial(_tried, source, plain, is_named=is_named)):
            given = " ".join(f"-x {name}={value}" for name, value in encoding.options)
            raise FramefillError(f"the {codec} encoder refuses {given} ({error})") from error
        raise CannotHold(f"this file with {codec} video ({error})") from error


def _planned(source: Source, request: Request, choice: Choice, is_named: bool, trusting: bool) -> Output:
    (target, container), contents, time_map = choice, source.reader.contents, request.time_map
    encoder = _encoder(source, request, container)
    if encoder.codec.name in FOR_EDITING and container == MOV:
        container = replace(container, audio=PCM, audio_encoder="pcm_s24le")
    tracks = [track for track in contents.others if track.tags.get("filename", "") != request.without_attachment]
    tracks = [track for track in tracks if request.audio or track.kind != "audio"]
    carried, notes, losses = carry(
        contents, tracks, container, stretched=time_map.stretches, cut=source.start > 0, trusting=trusting
    )
    if isinstance(time_map, Keyframes):
        losses += [f"{one.track} cannot follow a time map" for one in carried if not follows_keyframes(one.track)]
        carried = [one for one in carried if follows_keyframes(one.track)]
    notes += picture_notes(encoder)
    losses += picture_losses(source, encoder, container)
    if outruns_timecode(contents, container, encoder.rate):
        losses.append(f"a timecode track counts at most {FASTEST_QUICKTIME} fps, so the timecode is only a tag")
    if encoder.rate < request.rate:
        notes.append(f"browsers play {container.suffix} no faster than {encoder.rate} fps, so that is the rate")
    elif encoder.constant_rate != request.constant_rate:
        notes.append("the output cannot hold a variable frame rate, so its rate is constant")
    if not is_named and target != PIPE:
        target = _default_name(source, encoder.rate, time_map, request.tag + target.suffix, request.into)
    naming = _naming(source, time_map, encoder.rate) if container == FOLDER else None
    destination = Destination(target if target == PIPE else target.absolute(), request.overwrite, naming)
    kind = _kind_of_output(source, container)
    return kind(source, destination, container, encoder, carried, time_map, notes, losses, request.keeps_pitch)


def _kind_of_output(source: Source, container: Container) -> type[Output]:
    if container == RAW:
        return Y4mOutput
    # These load PyAV, which a .y4m job does without.
    from framefill.media.reading.rasters import RasterReader
    from framefill.media.writing import animation, images, streaming, video

    if container == FOLDER:
        is_exact = isinstance(source.reader, RasterReader) and source.reader.is_exact
        return images.RasterFolderOutput if is_exact else images.FolderOutput
    if container == STACK:
        return images.StackOutput
    if container.is_animation:
        return animation.AnimationOutput
    return streaming.StreamOutput if container.is_stream else video.VideoOutput


def _encoder(source: Source, request: Request, container: Container) -> Encoder:
    rate, highest, picture = request.rate, container.highest_rate, source.reader.picture
    if container.counts_milliseconds and rate > 1000:
        raise CannotHold("more than 1000 frames a second")
    if request.size:
        picture = replace(picture, width=request.size[0], height=request.size[1])
    may_pad = not request.exact_track
    codec, stored, options = choose_codec(source, picture, container, request.encoding, rate, may_pad=may_pad)
    is_reordered_mp4 = container.demuxer == "mov" and codec.name in ("h264", "hevc")
    if is_reordered_mp4 and not request.constant_rate and (request.exact_track or not _is_nearly_even(source)):
        options = {"bf": "0"} | options  # MP4 cannot state the durations of uneven frames that are reordered
    if container.is_stream and codec.name == "rawvideo" and (aspect := stored.pixel_aspect or 1) != 1:
        # PyAV cannot tag a raw stream with the shape of its pixels.
        stored = replace(stored, width=2 * round(stored.width * aspect / 2), pixel_aspect=None)
    is_evened = rate > (highest or rate) and not _is_mostly_pauses(source)
    encoder = Encoder(
        picture,
        stored,
        codec,
        options,
        rate=min(rate, highest or rate),
        constant_rate=request.constant_rate or not container.variable_rate or is_evened,
        turns_upright="rotation" not in container.extras,
        shortest_frame=container.shortest_frame,
        longest_frame=container.longest_frame,
    )
    return _with_same_colours(encoder, source.reader.picture, container)


def _rehearsed(output: Output, request: Request) -> Output:
    """The output with all the side data that it can keep. Formats and codecs differ, so a trial tells which that is."""
    container, encoder = output.container, output.encoder
    if container.is_stream:  # It starts at once, so a fault shows as soon as a trial would show it.
        return output
    # Closed captions are one stream of codes, which cannot be put in another order.
    may_caption = isinstance(output.time_map, TimeMap) and not request.exact_track
    if encoder.codec.name in ("h264", "hevc") and container.chunk_muxer != "nut" and may_caption:
        output = replace(output, kept=frozenset([CAPTIONS]))
    side_data = SideDataSource.of(output.source.reader, same_shape=request.size is None)
    if side_data and container not in (RAW, STACK) and not container.is_animation:
        with_side_data = replace(output, encoder=replace(encoder, side_data=side_data))
        with suppress(FFmpegFailed):
            if kinds := with_side_data.rehearse():
                return replace(with_side_data, kept=output.kept | kinds)
    is_brief = (output.source.duration or math.inf) < BRIEF_SECONDS
    if (tried := _what_a_trial_tries(output, request)) not in _passed_trials or not is_brief:
        output.rehearse()
        _passed_trials.add(tried)
    return output


def _what_a_trial_tries(output: Output, request: Request) -> str:
    """It is the same for all of a camera's clips."""
    contents, encoder = output.source.reader.contents, output.encoder
    tracks = [(replace(one.track, tags={}, start=None, end=None), one.encoder) for one in output.carried]
    options = {name: value for name, value in encoder.options.items() if name not in encoder.codec.scales}
    extras = contents.demuxer, bool(contents.chapters), bool(contents.tag("timecode")), bool(output.source.start)
    return repr(
        (output.container, replace(encoder, options=options), request.encoding, output.time_map, tracks, extras)
    )


def _choices(source: Source, path: Path | None, request: Request) -> list[Choice]:
    """The names and formats to try, best first."""
    choices = [_chosen(path, request.folder)] if path else list(_default_choices(source, request.constant_rate))
    if request.container is not None:
        return [_in_container(choices[0], request.container, is_named=bool(path))]
    if path is None and _is_for_editing(request.encoding, choices[0][1]):
        choices.insert(0, (Path("video.mov"), MOV))
    return choices


def _in_container(choice: Choice, name: str, *, is_named: bool) -> Choice:
    path, by_suffix = choice
    if path == PIPE:
        if name not in STREAMS:
            raise FramefillError(f"--container {name} cannot be streamed; a stream may be {', '.join(STREAMS)}")
        return path, STREAMS[name]
    if name not in FILES:
        raise FramefillError(f"--container {name} is only for a stream: add -o -")
    if is_named and by_suffix.muxer != FILES[name].muxer:
        raise FramefillError(f"{path}: with --container {name}, the output's name must end in .{name}")
    return path if is_named else Path(f"video.{name}"), FILES[name]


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


def _naming(source: Source, time_map: AnyTimeMap, rate: Fraction) -> Naming:
    if not source.path.is_dir():
        return Naming(image_suffix(source))
    frames = math.ceil(time_map.length(source.duration or Fraction(0)) * rate)
    names = [source.reader.missing.get(index, file.name) for index, file in enumerate(source.reader.files)]
    same_from = round(source.start * rate) if rate == source.rate and not time_map.stretches else None
    return Naming.after(names, image_suffix(source), frames, same_from)


def _default_name(source: Source, rate: Fraction, time_map: AnyTimeMap, ending: str, into: Path | None) -> Path:
    path = source.path.resolve() if source.path.name == ".." else source.path
    stem = path.name if path.is_dir() else path.stem
    label = f"_{round(float(rate), 2):g}fps"
    if time_map.is_steady:
        label += f"_slow{round(float(time_map.slowest), 2):g}" * time_map.stretches
    else:
        label += "_remap" if isinstance(time_map, Keyframes) else "_ramp"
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
