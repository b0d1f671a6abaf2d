"""Settling an output's name, container and codec, and checking all of it before the work starts."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from framefill.errors import FramefillError
from framefill.media.carrying import CannotHold, carry
from framefill.media.codec_choice import choose_codec, image_suffix
from framefill.media.codecs import Encoding
from framefill.media.containers import BY_SUFFIX, FOLDER, MKV, MOV, MP4, RAW, WEBM, Container
from framefill.media.destination import Destination
from framefill.media.encoding import Encoder
from framefill.media.ffmpeg import FFmpegFailed
from framefill.media.output import Output
from framefill.media.picture import SUBSAMPLING, Picture, check_size
from framefill.media.reader import PIPE
from framefill.media.source import Source

Choice = tuple[Path, Container]


def plan_output(
    source: Source,
    path: Path | None,
    *,
    rate: Fraction,
    constant_rate: bool,
    slow: Fraction = Fraction(1),
    encoding: Encoding = Encoding(),  # noqa: B008
    overwrite: bool = False,
    folder: bool = False,
    into: Path | None = None,
    tag: str = "",
    size: tuple[int, int] | None = None,
    without_attachment: str | None = None,
) -> Output:
    """Plan to write frames at `rate` to `path`: a file, a `folder` of images, or "-".

    Without a `path`, the output is named after the input and `tag`, and goes beside it or `into` a folder.
    The format may need a constant or a lower rate than asked for, so take both from the result.
    `slow` stretches the other tracks. `size` is (width, height) if the frames differ from the source's.
    The input's attachment called `without_attachment` is left out.
    """
    picture = replace(source.reader.picture, width=size[0], height=size[1]) if size else source.reader.picture
    check_size(path or source.path, picture.width, picture.height)
    contents = source.reader.contents
    tracks = [track for track in contents.others if track.tags.get("filename", "") != without_attachment]

    def plan(choice: Choice, trusting: bool = True, encoding: Encoding = encoding) -> Output:
        target, container = choice
        if container.counts_milliseconds and rate > 1000:
            raise CannotHold("more than 1000 frames a second")
        codec, stored, options = choose_codec(source, picture, container, encoding)
        carried, notes = carry(
            contents, tracks, container, stretched=slow != 1, cut=source.start > 0, trusting=trusting
        )
        highest = container.highest_rate
        if not constant_rate and container.demuxer == "mov" and codec.name in ("h264", "hevc"):
            options = {"bf": "0"} | options  # MP4 cannot state the durations of uneven frames that are reordered
        encoder = Encoder(
            picture,
            stored,
            codec,
            options,
            rate=min(rate, highest or rate),
            constant_rate=constant_rate or not container.variable_rate or rate > (highest or rate),
            turns_upright="rotation" not in container.extras,
            shortest_frame=container.shortest_frame,
        )
        if encoder.rate < rate:
            notes.append(f"browsers play {container.suffix} no faster than {highest} fps, so that is the rate")
        elif encoder.constant_rate != constant_rate:
            notes.append("the output cannot hold a variable frame rate, so its rate is constant")
        if path is None and target != PIPE:
            target = _default_name(source, encoder.rate, slow, tag + target.suffix, into)
        target = target if target == PIPE else target.absolute()
        destination = Destination(target, overwrite, image_suffix(source) if container == FOLDER else None)
        output = Output(source, destination, container, encoder, carried, slow, [*_losses(picture, stored), *notes])
        try:
            output.rehearse()
        except FFmpegFailed as error:
            if trusting and carried:
                return plan(choice, False, encoding)
            if encoding.options and _holds(choice, partial(plan, encoding=replace(encoding, options=()))):
                given = " ".join(f"-x {name}={value}" for name, value in encoding.options)
                raise FramefillError(f"the {codec.name} encoder refuses {given} ({error})") from error
            raise CannotHold(f"this file with {codec.name} video ({error})") from error
        return output

    choices = [_chosen(path, folder)] if path else list(_default_choices(source, constant_rate))
    output = _first_that_holds(choices, plan, path or source.path)
    if output.path != PIPE:
        output.destination.check(source.path)
    elif sys.stdout.isatty():
        raise FramefillError("standard output is a terminal; pipe the video on, or name a file with -o")
    return output


def _chosen(path: Path, folder: bool) -> Choice:
    if path == PIPE:
        return path, RAW
    if folder or (path.is_dir() and path.suffix.lower() not in BY_SUFFIX):
        return path, FOLDER
    if path.suffix.lower() not in BY_SUFFIX:
        raise FramefillError(f"{path}: unknown output format; end the name in {', '.join(BY_SUFFIX)}, or / for images")
    return path, BY_SUFFIX[path.suffix.lower()]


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
        others = (other for other in (MKV, MOV, MP4, WEBM) if other != container and _holds((path, other), plan))
        if other := next(others, None):
            name = container.suffix or "a folder"
            raise FramefillError(
                f"{subject}: {name} cannot hold {refusal}; write to {other.suffix} instead"
            ) from refusal
        raise FramefillError(f"{subject}: cannot write {refusal}") from refusal


def _holds(choice: Choice, plan: Callable[[Choice], Output]) -> bool:
    try:
        plan(choice)
    except FramefillError:
        return False
    return True


def _default_name(source: Source, rate: Fraction, slow: Fraction, ending: str, into: Path | None) -> Path:
    path = source.path.resolve() if source.path.name == ".." else source.path
    stem = path.name if path.is_dir() else path.stem
    label = f"_{round(float(rate), 2):g}fps" + (f"_slow{round(float(slow), 2):g}" if slow != 1 else "")
    return (into or path.parent) / (stem + label + ending)


def _losses(picture: Picture, stored: Picture) -> Iterator[str]:
    is_coarser = SUBSAMPLING[stored.chroma] > SUBSAMPLING[picture.chroma] and picture.layout.family != "grey"
    if stored.layout.bits < picture.layout.bits or is_coarser:
        yield f"the pictures are stored as {stored.pixel_format}, not {picture.pixel_format}"
