"""The video encoders: what each can store, and the settings for a quality."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from framefill.frame import Layout
from framefill.media.ffmpeg import listed_encoders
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

USUAL_CRF = 19
CLEAN_H264 = {"aq-strength": "0.6"}  # At so fine a quality, plain areas need fewer of the bits than x264 gives them.
# The ways to set an encoder's quality.
RATE_CONTROLS = ("b", "crf", "qp", "q", "cq", "global_quality", "lossless")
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
    """What the user asked for. `options` are FFmpeg encoder options, such as ("preset", "slow").

    `effort` is the job's --quality. With no other wish, it also says how long the encoder may take.
    """

    codec: str | None = None
    crf: float | None = None
    lossless: bool = False
    options: tuple[tuple[str, str], ...] = ()
    keeps_grain: bool = False
    size: str = "standard"
    bitrate: int | None = None
    effort: str = "best"

    def __post_init__(self) -> None:
        """Options are copied from FFmpeg's command lines, where `b` is also spelt `-b:v` or `vb`."""
        names = (re.sub(r"^-+|:v(:0)?$", "", name.strip()) for name, _ in self.options)
        plain = tuple((SYNONYMS.get(name, name), value) for name, (_, value) in zip(names, self.options, strict=True))
        object.__setattr__(self, "options", plain)

    @property
    def is_tuned(self) -> bool:
        """Whether the user gave the encoder any setting of its own."""
        return self.crf is not None or self.bitrate is not None or bool(self.options)

    @property
    def allowed_effort(self) -> str:
        """Whoever asks for a size or tunes the encoder cares for the bytes."""
        return "best" if self.is_tuned or self.size != "standard" else self.effort

    @property
    def sets_quality(self) -> bool:
        """Whether one of those takes the place of a size. A bit rate of 0 only says that there is none."""
        controls = [option for option in self.options if option[0] in RATE_CONTROLS and option != ("b", "0")]
        return self.lossless or self.crf is not None or self.bitrate is not None or bool(controls)


class Quality(NamedTuple):
    """`crf` is x264's. If it `is_tight`, H.264 would be too large even so."""

    crf: int = USUAL_CRF
    keeps_grain: bool = False
    is_tight: bool = False


class Scale(NamedTuple):
    """An option's value that matches x264 at the usual CRF, and what is added for each step of that CRF."""

    usual: float
    step: float

    def at(self, crf: int) -> str:
        return str(max(round(self.usual + self.step * (crf - USUAL_CRF)), 1))


class Shortcuts(NamedTuple):
    """Options that make an encoder quicker, and the steps of CRF that go with them.

    A cheap search loses most in fast motion, which is where the CRF is coarsest. So that has a limit.
    """

    options: Options
    crf_steps: int = 0
    coarsest_crf: int = 51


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
    highest_rate: float = math.inf
    picks_format: bool = False  # FFmpeg converts to the nearest pixel format that the encoder takes
    minds_size: bool = False  # It takes only certain sizes, so a trial on small frames proves nothing.
    scales: dict[str, Scale] = field(default_factory=dict)  # the options that set its quality
    sizes: dict[str, Options] = field(default_factory=dict)  # what --size sets, where there are no scales
    caps_quality: bool = True  # whether it obeys a highest bit rate without an average one
    clean: Options = field(default_factory=dict)  # for pictures without grain
    grainy: Options = field(default_factory=dict)
    shortcuts: dict[str, Shortcuts] = field(default_factory=dict)  # by effort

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

    def settings(self, encoding: Encoding, quality: Quality = Quality()) -> Options:  # noqa: B008
        """Our own options for the encoder."""
        if encoding.lossless or self.lossy is None:
            return self.options | (self.lossless or {})
        if encoding.sets_quality:
            return self.options | self.lossy
        if encoding.size in self.sizes:
            return self.options | self.lossy | self.sizes[encoding.size]
        tuning = {} if "tune" in dict(encoding.options) else self.grainy if quality.keeps_grain else self.clean
        quick, steps, coarsest = self.shortcuts.get(encoding.allowed_effort, Shortcuts({}))
        scaled = {name: scale.at(min(quality.crf + steps, coarsest)) for name, scale in self.scales.items()}
        return self.options | self.lossy | quick | tuning | scaled


# With a fixed run of three B-frames, the new frames of a doubled video are those that nothing refers to.
QUICK_H264 = {"preset": "superfast", "b_strategy": "0"}

H264 = Codec(
    "h264",
    "libx264",
    lossy={"preset": "faster"},
    scales={"crf": Scale(USUAL_CRF, 1)},
    clean=CLEAN_H264,
    grainy={"tune": "grain", "bf": "0"},  # The new frames would become the B-frames, which lose their grain.
    shortcuts={
        "balanced": Shortcuts(QUICK_H264 | {"trellis": "1", "mbtree": "1", "rc-lookahead": "10"}, -1, USUAL_CRF),
        "fast": Shortcuts(QUICK_H264 | {"aq-mode": "0", "weightp": "0", "partitions": "i8x8", "sc_threshold": "0"}, 3),
    },
    lossless={"preset": "ultrafast", "qp": "0"},
    worst_crf=51,
    controls=("b", "crf", "qp"),
    depths=(8, 10),
    odd_sizes=False,
)
HEVC = Codec(
    "hevc",
    "libx265",
    {"x265-params": "log-level=error"},
    lossy={"preset": "superfast"},
    scales={"crf": Scale(18, 1)},
    grainy={"bf": "0"},
    lossless={"preset": "ultrafast", "x265-params": "log-level=error:lossless=1"},
    worst_crf=51,
    controls=("b", "crf", "qp"),
    depths=(8, 10, 12),
    odd_sizes=False,
    smallest_side=32,
)
VP9 = Codec(
    "vp9",
    "libvpx-vp9",
    {"deadline": "realtime", "cpu-used": "7", "row-mt": "1", "lag-in-frames": "0", "g": "240"},
    lossy={"b": "0"},
    scales={"crf": Scale(28, 1.5)},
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
    lossy={"b": "1G"},  # it has no mode without a ceiling on the bit rate
    scales={"crf": Scale(9, 1.5)},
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
    lossy={"preset": "10"},
    scales={"crf": Scale(28, 2)},
    highest_rate=240,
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
    lossy={"b": "0"},
    scales={"crf": Scale(24, 2)},
    highest_rate=math.inf,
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
    sizes={"small": {"profile": "0"}, "master": {}},
)
DNXHR = Codec(
    "dnxhr",
    "dnxhd",
    families=("yuv",),
    chromas=("422", "444"),
    depths=(8, 10),
    odd_sizes=False,
    full_range=False,
    minds_size=True,
    sizes={"small": {"profile": "dnxhr_lb"}, "master": {}},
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
LIGHT_H264 = replace(
    H264, lossy={"preset": "ultrafast", "tune": "zerolatency"}, scales={"crf": Scale(17, 1)}, clean={}, shortcuts={}
)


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
