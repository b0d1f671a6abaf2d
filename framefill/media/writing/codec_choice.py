"""Choosing the codec that fits an input and a container, and the form in which it stores the pictures."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache

from framefill.errors import FramefillError
from framefill.media.codecs import (
    ALIASES,
    AV1,
    DNXHR,
    FFV1,
    H264,
    HEVC,
    IMAGE_CODECS,
    IMAGE_KINDS,
    JPEG,
    LIGHT_H264,
    OURS,
    PNG,
    PRORES,
    STATED_MATRICES,
    Codec,
    Encoding,
    Options,
    Quality,
    installed,
)
from framefill.media.ffmpeg import encoder_formats
from framefill.media.hardware_codecs import DEVICE_FORMATS, check_hardware, hardware_codec
from framefill.media.picture import FULL_RANGE, SUBSAMPLING, Picture
from framefill.media.reading.source import Source
from framefill.media.writing.containers import FOLDER, MKV, MOV, RAW, STACK, Container
from framefill.media.writing.editing_codecs import as_dnxhr, as_prores, with_profile_named
from framefill.media.writing.encoder_options import with_users_options
from framefill.media.writing.stream_map import CannotHold

EDITING_CODECS = ("prores", "dnxhd", "cfhd", "v210")
GRAPHICS_CODECS = ("qtrle", "png")  # editors take them in a .mov, and no RGB H.264
EFFICIENT_CODECS = {"hevc": HEVC, "av1": AV1}  # They are slower, but H.264 may need far more bytes than they did.
ARCHIVE_CODECS = ("ffv1", "huffyuv", "ffvhuff", "utvideo", "magicyuv", "lagarith")
LOSSLESS_CODECS = ("huffyuv", "ffvhuff", "utvideo", "magicyuv", *GRAPHICS_CODECS)
# Without a quantiser, the encoders of the MPEG-2 age take 200 kbit/s.
QUANTISED_CODECS = ("mpeg1video", "mpeg2video", "mpeg4", "libxvid", "mjpeg")
NARROWEST_SLICED = 64  # Above level 1, FFV1 cuts a picture into slices, and finds no way to cut a thin one.


def choose_codec(
    source: Source, picture: Picture, container: Container, encoding: Encoding, rate: Fraction, *, may_pad: bool
) -> tuple[Codec, Picture, Options]:
    """Return the codec, the picture as it will be stored, and the encoder's options.

    If it `may_pad`, the stored picture can be a row or a column larger.
    """
    if container.audio_encoder is None and (encoding.codec or encoding.is_tuned):
        raise CannotHold("video with a chosen --codec, --crf, --bitrate or encoder option")
    if container.audio_encoder is None and encoding.size == "small":
        raise CannotHold("video of --size small")
    if container.is_stream and "pix_fmt" in dict(encoding.options):
        raise FramefillError("-x pix_fmt does not apply to a stream, which keeps the pictures' own format")

    @cache
    def quality() -> Quality:
        """It takes a trial, which most formats do not need."""
        from framefill.media.writing.rate_control import choose_quality

        would_wait = (container.is_stream and encoding.size == "standard") or encoding.allowed_effort == "fast"
        return Quality() if encoding.sets_quality or would_wait else choose_quality(source, encoding)

    candidates = _candidates(source, picture, container, encoding, rate, quality)
    if not candidates:
        raise CannotHold("video from any encoder that this FFmpeg has")
    if picture.layout.alpha and _alpha_costs(candidates[0], picture):
        if not source.is_transparent():
            picture = picture.with_alpha(False)
        elif not (candidates := [codec for codec in candidates if codec.alpha_chromas]):
            if encoding.codec:
                raise FramefillError(f"the codec {encoding.codec} cannot hold transparency; prores, vp9 and ffv1 can")
            raise CannotHold("transparency")
    if encoding.lossless and container not in (RAW, FOLDER, STACK):
        candidates = [c for c in candidates if c.lossless is not None and _stored(c, picture) == picture]
        if not candidates:
            what = f"{picture.width}x{picture.height} {picture.pixel_format} video without loss"
            if encoding.codec:
                raise FramefillError(f"the codec {encoding.codec} cannot store {what}; with --lossless, ffv1 can")
            raise CannotHold(what)
    elif encoding.lossless and _stored(candidates[0], picture).layout.bits < picture.layout.bits:
        raise CannotHold(f"{picture.pixel_format} video without loss")
    elif encoding.lossless and candidates[0].lossless is None:
        raise FramefillError("JPEG images cannot be --lossless; write a .mkv file instead")
    codec = form = candidates[0]
    _check_size_applies(codec, picture, container, encoding)
    is_for_viewing = container.is_for_phones or (_is_from_images(source) and container != MKV)
    if is_for_viewing and codec.worst_crf and not (encoding.lossless or codec.picks_format):
        # Phones, browsers and televisions play no RGB, and no finer chroma.
        form = replace(codec, families=("yuv",), depths=codec.depths[:2])
        picture = replace(picture, chroma="420")
    if may_pad and not encoding.lossless and codec.name in (H264.name, HEVC.name):
        picture = _in_whole_samples(picture, _stored(replace(form, odd_sizes=True), picture).chroma)
    stored = _stored(form, picture)
    if container == RAW and picture.layout.family == "rgb":  # it has no tag for the matrix
        stored = stored.with_matrix(stored.upright().usual_matrix)
    elif container != FOLDER and picture.layout.family != "grey":
        stored = _with_known_matrix(codec, stored, container, encoding)
    options = codec.settings(encoding, quality() if codec.scales else Quality())
    if codec in (DNXHR, PRORES):
        encoding = with_profile_named(encoding, codec)
    asked = options | dict(encoding.options)
    if codec == DNXHR:
        codec, stored, options["profile"] = as_dnxhr(stored, asked)
    elif codec == PRORES:
        codec, stored, options["profile"] = as_prores(stored, asked, source.reader, encoding.size)
    elif codec == FFV1 and min(stored.width, stored.height) < NARROWEST_SLICED:
        options["level"] = "1"
    return codec, stored, with_users_options(options, codec, encoding)


def named_codec(name: str) -> Codec:
    """One of ours, or any other video encoder of FFmpeg with its own defaults."""
    meant = [codec for codec in OURS if ALIASES.get(name.lower(), name.lower()) in (codec.name, codec.encoder)]
    if usable := installed(meant):
        return usable[0]
    formats = None if meant else encoder_formats(name)
    if formats is None:
        fault = f"this FFmpeg has no encoder for {name}" if meant or hardware_codec(name) else f"unknown codec {name!r}"
        known = ", ".join(dict.fromkeys(codec.name for codec in installed(OURS)))
        raise FramefillError(f"{fault}; --codec takes {known} or the name of an FFmpeg video encoder")
    if codec := hardware_codec(name):
        check_hardware(name)
        return codec
    if formats and DEVICE_FORMATS.issuperset(formats):
        raise FramefillError(f"framefill cannot use {name}; it supports NVENC, QSV, AMF and VideoToolbox encoders")
    alpha = any(part in format for format in formats for part in ("yuva", "gbrap", "rgba", "bgra", "argb"))
    codec = Codec(name, name, controls=None, alpha_chromas=("444",) * alpha, picks_format=True, minds_size=True)
    if name in QUANTISED_CODECS:
        return replace(codec, lossy={"q": "2"}, sizes={"small": {"q": "6"}, "master": {"q": "1", "qmin": "1"}})
    return replace(codec, lossless={} if name in LOSSLESS_CODECS else None, worst_crf=63)


def _check_size_applies(codec: Codec, picture: Picture, container: Container, encoding: Encoding) -> None:
    is_at_its_best = codec.lossless == {} or container.audio_encoder is None
    if encoding.size == "standard" or codec.scales or (encoding.size == "master" and is_at_its_best):
        return
    if encoding.size == "small" and picture.layout.alpha and not encoding.codec:
        raise CannotHold("transparency at --size small")
    if encoding.size not in codec.sizes:
        hint = "it is always lossless" if codec.lossless == {} else "set its quality with --bitrate or -x"
        raise FramefillError(f"--size does not apply to the codec {codec.name}; {hint}")
    if "profile" in codec.sizes[encoding.size].keys() & dict(encoding.options).keys():
        raise FramefillError("--size and -x profile both set the encoder's quality: give only one")


def _with_known_matrix(codec: Codec, stored: Picture, container: Container, encoding: Encoding) -> Picture:
    """With the matrix by which the file's readers will turn it into RGB."""
    stated, is_rgb = STATED_MATRICES.get(codec.encoder), stored.layout.family == "rgb"
    if is_rgb and codec.picks_format and container.needs_joining:  # FFmpeg may pick YUV
        stored = stored.with_matrix(stored.usual_matrix)
    if stated and not encoding.lossless and stored.assumed_colour.matrix not in stated:
        stored = stored.with_matrix(stated[0])
    if codec.encoder == JPEG.encoder:
        stored = replace(stored, colour=replace(stored.colour, range=FULL_RANGE))
    return stored


def image_suffix(source: Source) -> str:
    is_writable = source.reader.codec.lower() in IMAGE_CODECS or source.layout.is_float
    return source.reader.codec if is_writable else ".png"


def _is_from_images(source: Source) -> bool:
    return source.reader.codec.lower() in (*IMAGE_KINDS, "gif", "apng", "webp")


def _alpha_costs(codec: Codec, picture: Picture) -> bool:
    """Whether the codec cannot store the alpha plane, or only with less depth."""
    return not codec.alpha_chromas or (not codec.deep_alpha and picture.layout.bits > 8)


def _in_whole_samples(picture: Picture, chroma: str) -> Picture:
    across, down = SUBSAMPLING[chroma]
    return replace(
        picture, width=picture.width + -picture.width % across, height=picture.height + -picture.height % down
    )


def _stored(codec: Codec, picture: Picture) -> Picture:
    is_deep_rgb_h264 = codec.name == "h264" and picture.layout.family == "rgb" and "rgb" in codec.families
    return (replace(codec, depths=(8,)) if is_deep_rgb_h264 else codec).nearest(picture)


def _candidates(
    source: Source,
    picture: Picture,
    container: Container,
    encoding: Encoding,
    rate: Fraction,
    quality: Callable[[], Quality],
) -> list[Codec]:
    """The codecs to consider, best first."""
    if container == FOLDER:
        return [IMAGE_CODECS.get(image_suffix(source).lower(), PNG)]
    if container in (RAW, STACK):
        return list(container.codecs)
    if encoding.codec:
        codec = named_codec(encoding.codec)
        tuned = {one.encoder: one for one in (*[LIGHT_H264] * container.is_stream, *container.codecs)}
        return [tuned.get(codec.encoder, codec)]
    if container.is_stream:
        return [LIGHT_H264] if encoding.is_tuned or encoding.size == "small" else list(container.codecs)
    codecs = [c for c in installed(container.codecs) if min(picture.width, picture.height) >= c.smallest_side]
    codecs = [codec for codec in codecs if rate <= codec.highest_rate]
    preferred = []
    if encoding.lossless:
        preferred = [FFV1, H264]
    elif not encoding.is_tuned and encoding.size != "small":
        if source.reader.codec in EDITING_CODECS and container in (MOV, MKV):
            return [PRORES]
        if encoding.size == "master" and container == MOV:
            return [PRORES]
        if source.reader.codec in GRAPHICS_CODECS and container == MOV:
            return [named_codec(source.reader.codec)]
        if source.reader.codec in ARCHIVE_CODECS or picture.layout.bits > 12:
            preferred = [FFV1]
    is_deep = picture.layout.bits > 8  # few players take H.264 beyond 8 bits
    own = None if container.is_for_phones else EFFICIENT_CODECS.get(source.reader.codec)
    if own and own in codecs and not (encoding.is_tuned or encoding.lossless) and _stored(own, picture) == picture:
        preferred += [own] * (is_deep or H264 not in codecs or quality().is_tight)
    if is_deep:
        preferred.append(HEVC)
    return [codec for codec in preferred if codec in codecs] + codecs
