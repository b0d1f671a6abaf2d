"""The video encoders: what each can store, and settings that look lossless without being slow."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from framefill.errors import FramefillError
from framefill.frame import Layout
from framefill.media.ffmpeg import encoder_formats, listed_encoders
from framefill.media.picture import (
    BT601,
    BT601_PAL,
    BT709,
    FULL_RANGE,
    LIMITED_RANGE,
    SUBSAMPLING,
    UNSPECIFIED,
    Picture,
)

Options = dict[str, str]

RATE_CONTROLS = ("b", "crf", "qp", "q", "global_quality", "lossless")  # the ways to set an encoder's quality
SYNONYMS = {"vb": "b", "qscale": "q", "vprofile": "profile"}
FRAME_TAGS = {"color_primaries", "color_trc"}  # FFmpeg takes these from the frames, and not from options.
# Their decoders trust the frame's header, which can state only these matrices, over the container's tag.
STATED_MATRICES = {
    "dnxhd": (BT709,),
    "libvpx": (BT601, BT601_PAL),
    "mjpeg": (BT601, BT601_PAL),
    "speedhq": (BT601, BT601_PAL),
    "utvideo": (BT709, BT601, BT601_PAL),
}


@dataclass(frozen=True)
class Encoding:
    """What the user asked for. `options` are FFmpeg encoder options, such as ("preset", "slow")."""

    codec: str | None = None
    crf: float | None = None
    lossless: bool = False
    options: tuple[tuple[str, str], ...] = ()
    keeps_grain: bool = False
    size: str = "standard"
    bitrate: int | None = None

    def __post_init__(self) -> None:
        """Options are copied from FFmpeg's command lines, where `b` is also spelt `-b:v` or `vb`."""
        names = (re.sub(r"^-+|:v(:0)?$", "", name.strip()) for name, _ in self.options)
        plain = tuple((SYNONYMS.get(name, name), value) for name, (_, value) in zip(names, self.options, strict=True))
        object.__setattr__(self, "options", plain)

    @property
    def is_tuned(self) -> bool:
        """Whether the user gave the encoder any setting of its own."""
        return self.crf is not None or self.bitrate is not None or bool(self.options)


@dataclass(frozen=True)
class Codec:
    name: str
    encoder: str
    options: Options = field(default_factory=dict)
    lossy: Options | None = field(default_factory=dict)  # None: it is always lossless
    lossless: Options | None = None  # None: it never is
    worst_crf: int = 0
    controls: tuple[str, ...] | None = ()  # the RATE_CONTROLS that it obeys, if we know
    families: tuple[str, ...] = ("yuv", "rgb", "grey")
    chromas: tuple[str, ...] = ("420", "422", "444")
    depths: tuple[int, ...] = (8,)
    alpha_chromas: tuple[str, ...] = ()
    deep_alpha: bool = True  # False: only 8-bit YUV comes with alpha
    odd_sizes: bool = True
    full_range: bool = True
    smallest_side: int = 1
    picks_format: bool = False  # FFmpeg converts to the nearest pixel format that the encoder takes

    def nearest(self, picture: Picture) -> Picture:
        """The form closest to `picture` that this codec stores."""
        layout, colour = picture.layout, picture.colour
        alpha = layout.alpha and bool(self.alpha_chromas)
        if self.picks_format:
            return picture.with_alpha(alpha)
        bits = next((depth for depth in self.depths if depth >= layout.bits), self.depths[-1])
        keeps_family = layout.family in self.families and (self.deep_alpha or not alpha)
        if alpha and not self.deep_alpha:
            bits = 8
        if keeps_family and layout.family != "yuv":
            return replace(picture, layout=Layout(layout.family, bits, alpha))
        if layout.family == "rgb":
            colour = replace(colour, range=LIMITED_RANGE, matrix=BT709)
        elif layout.family == "grey":
            colour = replace(colour, range=colour.range or FULL_RANGE, matrix=UNSPECIFIED)
        if not self.full_range and colour.range == FULL_RANGE:
            colour = replace(colour, range=LIMITED_RANGE)
        wanted = SUBSAMPLING["420" if layout.family == "grey" else picture.chroma]
        fitting = [name for name in (self.alpha_chromas if alpha else self.chromas) if self._fits(picture, name)]
        finer = (name for name in fitting if all(a <= b for a, b in zip(SUBSAMPLING[name], wanted, strict=True)))
        chroma = next(finer, (fitting or self.chromas)[-1])
        return replace(picture, layout=Layout("yuv", bits, alpha), chroma=chroma, colour=colour)

    def _fits(self, picture: Picture, chroma: str) -> bool:
        across, down = SUBSAMPLING[chroma]
        return self.odd_sizes or not (picture.width % across or picture.height % down)

    def settings(self, encoding: Encoding) -> Options:
        """Our own options for the encoder."""
        quality = (self.lossless if encoding.lossless or self.lossy is None else self.lossy) or {}
        if self == H264 and encoding.keeps_grain and not (encoding.is_tuned or encoding.lossless):
            quality = quality | {"bf": "0"}  # The new frames would become the B-frames, which lose their grain.
        if "crf" in quality:
            step = {"small": 7, "standard": 0, "master": -5}[encoding.size]
            quality = quality | {"crf": str(int(quality["crf"]) + step)}
        return self.options | quality


H264 = Codec(
    "h264",
    "libx264",
    lossy={"preset": "superfast", "crf": "17"},
    lossless={"preset": "ultrafast", "qp": "0"},
    worst_crf=51,
    controls=("b", "crf", "qp"),
    depths=(8, 10),
    odd_sizes=False,
)
HEVC = Codec(
    "hevc",
    "libx265",
    {"preset": "ultrafast", "x265-params": "log-level=error"},
    lossy={"crf": "12"},
    lossless={"x265-params": "log-level=error:lossless=1"},
    worst_crf=51,
    controls=("b", "crf", "qp"),
    depths=(8, 10, 12),
    odd_sizes=False,
    smallest_side=32,
)
VP9 = Codec(
    "vp9",
    "libvpx-vp9",
    {"deadline": "realtime", "cpu-used": "8", "row-mt": "1", "lag-in-frames": "0", "g": "240"},
    lossy={"crf": "18", "b": "0"},
    lossless={"lossless": "1"},
    worst_crf=63,
    controls=("b", "crf", "lossless"),
    families=("yuv", "rgb"),
    chromas=("420", "422", "440", "444"),
    depths=(8, 10, 12),
    alpha_chromas=("420",),
    deep_alpha=False,
)
VP8 = Codec(
    "vp8",
    "libvpx",
    {"deadline": "realtime", "cpu-used": "8", "auto-alt-ref": "0", "g": "240"},
    lossy={"crf": "6", "b": "1G"},  # it has no mode without a ceiling on the bit rate
    worst_crf=63,
    controls=("b", "crf"),
    families=("yuv",),
    chromas=("420",),
    alpha_chromas=("420",),
    deep_alpha=False,
    full_range=False,
)
AV1 = Codec(
    "av1",
    "libsvtav1",
    lossy={"preset": "10", "crf": "20"},
    worst_crf=63,
    controls=("b", "crf", "qp"),
    families=("yuv",),
    chromas=("420",),
    depths=(8, 10),
)
AOM_AV1 = replace(
    AV1,
    encoder="libaom-av1",
    options={"usage": "realtime", "cpu-used": "8", "row-mt": "1", "g": "240"},
    lossy={"crf": "20", "b": "0"},
    controls=("b", "crf"),
)
PRORES = Codec(
    "prores",
    "prores_aw",
    {"vendor": "apl0"},
    families=("yuv",),
    chromas=("422", "444"),
    depths=(10,),
    alpha_chromas=("444",),
    odd_sizes=False,
    full_range=False,
)
DNXHR = Codec(
    "dnxhr",
    "dnxhd",
    families=("yuv",),
    chromas=("422", "444"),
    depths=(8, 10),
    odd_sizes=False,
    full_range=False,
)
FOR_EDITING = (PRORES.name, DNXHR.name)  # Editing programs expect uncompressed sound beside these.
FFV1 = Codec(
    "ffv1",
    "ffv1",
    {"g": "1"},
    lossy=None,
    lossless={},
    chromas=tuple(SUBSAMPLING),
    depths=(8, 9, 10, 12, 14, 16),
    alpha_chromas=("420", "422", "444"),
)
Y4M = Codec(
    "rawvideo",
    "wrapped_avframe",
    lossy=None,
    lossless={},
    families=("yuv", "grey"),
    chromas=("411", "420", "422", "444"),
    depths=(8, 9, 10, 12, 14, 16),
    alpha_chromas=("444",),
    deep_alpha=False,
)
RAW_CHROMAS = ("420", "422", "444")
RAW_STREAM = replace(
    Y4M, encoder="rawvideo", families=("yuv",), chromas=RAW_CHROMAS, alpha_chromas=RAW_CHROMAS, deep_alpha=True
)
LIGHT_H264 = replace(H264, lossy={"preset": "ultrafast", "tune": "zerolatency", "crf": "17"})


def _image(name: str, *, alpha: bool = True, lossy: Options | None = None, **options: str) -> Codec:
    lossless: Options | None = None if lossy else {}
    return Codec(name, name, options, lossy, lossless, alpha_chromas=("444",) * alpha, picks_format=True)


PNG = _image("png", compression_level="3", pred="up")
JPEG = _image("mjpeg", alpha=False, lossy={"q": "1", "qmin": "1"})
TIFF = _image("tiff", compression_algo="deflate")
IMAGE_CODECS = {
    ".png": PNG,
    ".jpg": JPEG,
    ".jpeg": JPEG,
    ".tif": TIFF,
    ".tiff": TIFF,
    ".bmp": _image("bmp"),
    ".webp": replace(_image("webp", lossless="1", pix_fmt="bgra"), encoder="libwebp"),
    ".dpx": _image("dpx"),
    ".ppm": _image("ppm", alpha=False),
    ".pgm": _image("pgm", alpha=False),
}
IMAGE_KINDS = {suffix: codec.name for suffix, codec in IMAGE_CODECS.items()} | {".exr": "exr"}

OURS = (H264, HEVC, VP9, VP8, AV1, AOM_AV1, PRORES, DNXHR, FFV1)  # of two with one name, the better encoder is first
ALIASES = {"x264": "h264", "avc": "h264", "h265": "hevc", "x265": "hevc"}


def installed(codecs: Iterable[Codec]) -> list[Codec]:
    return [codec for codec in codecs if codec.encoder in listed_encoders()]


def named_codec(name: str) -> Codec:
    """One of ours, or any other video encoder of FFmpeg with its own defaults."""
    meant = [codec for codec in OURS if ALIASES.get(name.lower(), name.lower()) in (codec.name, codec.encoder)]
    if usable := installed(meant):
        return usable[0]
    formats = None if meant else encoder_formats(name)
    if formats is None:
        fault = f"this FFmpeg has no encoder for {name}" if meant else f"unknown codec {name!r}"
        known = ", ".join(dict.fromkeys(codec.name for codec in installed(OURS)))
        raise FramefillError(f"{fault}; --codec takes {known} or the name of an FFmpeg video encoder")
    alpha = any(part in format for format in formats for part in ("yuva", "gbrap", "rgba", "bgra", "argb"))
    lossless: Options | None = {} if name in ("huffyuv", "ffvhuff", "utvideo", "magicyuv", "png", "qtrle") else None
    # Encoders of the MPEG-2 age default to 200 kbit/s; the newer ones ignore or map this quality.
    lossy = {"q": "2"} if name in ("mpeg1video", "mpeg2video", "mpeg4", "libxvid", "mjpeg") else {}
    return Codec(name, name, {}, lossy, lossless, 63, None, alpha_chromas=("444",) * alpha, picks_format=True)
