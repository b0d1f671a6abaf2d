"""The file formats that can be written, and what each holds."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

from framefill.media.codecs import (
    AOM_AV1,
    AV1,
    FFV1,
    H264,
    HEVC,
    LIGHT_H264,
    PRORES,
    RAW_STREAM,
    TIFF,
    VP8,
    VP9,
    Y4M,
    Codec,
)

TEXT_SUBTITLES = ("subrip", "srt", "ass", "ssa", "webvtt", "mov_text", "text", "microdvd", "sami", "eia_608")
PICTURE_SUBTITLES = ("dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle")
PCM = ("pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_s32le", "pcm_s32be", "pcm_f32le", "pcm_f64le")
COMMON_AUDIO = ("aac", "mp3", "mp2", "ac3", "eac3", "dts")


@dataclass(frozen=True)
class Container:
    suffix: str
    muxer: str
    codecs: tuple[Codec, ...]  # in order of preference
    chunk_muxer: str  # the format in which the pictures wait to be joined
    demuxer: str = ""  # a track that comes from the same format can always be copied
    audio: tuple[str, ...] = ()
    audio_encoder: str | None = None  # None: the format holds pictures only
    subtitles: tuple[str, ...] = ()
    subtitle_encoder: str | None = None
    extras: tuple[str, ...] = ()  # which of "video", "cover", "attachment", "chapters" and "rotation" it holds
    variable_rate: bool = True
    highest_rate: Fraction | None = None
    longest_frame: int | None = None  # seconds
    options: dict[str, str] = field(default_factory=dict)
    is_stream: bool = False  # written as it is made, with no second pass
    is_for_phones: bool = False  # It holds only what they play.

    @property
    def needs_joining(self) -> bool:
        """Raw video and images are complete as soon as their last frame is written."""
        return self.muxer not in ("yuv4mpegpipe", "image2", "tiff")

    @property
    def is_for_watching(self) -> bool:
        """Then a track that it cannot hold is no reason to refuse it."""
        return self.is_stream or self.is_for_phones

    @property
    def shortest_frame(self) -> Fraction:
        return 1 / self.highest_rate if self.highest_rate else Fraction(0)

    @property
    def counts_milliseconds(self) -> bool:
        return self.muxer in ("matroska", "webm", "flv")

    @property
    def is_animation(self) -> bool:
        return self.muxer in ("gif", "apng", "webp")


MP4 = Container(
    ".mp4",
    "mp4",
    (H264, HEVC, AV1),
    "mp4",
    "mov",
    audio=(*COMMON_AUDIO, *PCM, "alac", "flac", "opus"),
    audio_encoder="aac",
    subtitles=("mov_text", "dvd_subtitle"),
    subtitle_encoder="mov_text",
    extras=("video", "cover", "chapters", "rotation"),
)
MOV = replace(
    MP4,
    suffix=".mov",
    muxer="mov",
    codecs=(H264, HEVC, PRORES),
    chunk_muxer="mov",
    audio=(*COMMON_AUDIO, *PCM, "alac", "pcm_u8", "pcm_f32be", "pcm_alaw", "pcm_mulaw", "adpcm_ima_qt", "amr_nb"),
    subtitles=("mov_text", "eia_608"),
    extras=("video", "chapters", "rotation"),
)
MKV = Container(
    ".mkv",
    "matroska",
    (H264, HEVC, FFV1, AV1),
    "matroska",
    "matroska",
    audio=(*COMMON_AUDIO, *PCM, "alac", "flac", "opus", "vorbis", "truehd", "wavpack", "tta", "pcm_u8", "wmav2"),
    audio_encoder="aac",
    subtitles=("subrip", "ass", "webvtt", *PICTURE_SUBTITLES),
    subtitle_encoder="subrip",
    extras=("video", "cover", "attachment", "chapters", "rotation"),
)
WEBM = Container(
    ".webm",
    "webm",
    (VP9, AV1, AOM_AV1, VP8),
    "matroska",
    audio=("opus", "vorbis"),
    audio_encoder="libopus",
    subtitles=("webvtt",),
    subtitle_encoder="webvtt",
    extras=("video", "chapters", "rotation"),
)
TS = Container(
    ".ts",
    "mpegts",
    (H264, HEVC),
    "mp4",
    "mpegts",
    audio=(*COMMON_AUDIO, "opus", "truehd", "aac_latm"),
    audio_encoder="aac",
    subtitles=("dvb_subtitle", "dvb_teletext"),
    extras=("video",),
)
M2TS = replace(TS, suffix=".m2ts", audio_encoder="ac3", options={"mpegts_m2ts_mode": "1"})
FLV = Container(".flv", "flv", (H264,), "mp4", "flv", audio=("aac", "mp3"), audio_encoder="aac")
AVI = Container(
    ".avi",
    "avi",
    (replace(H264, options={"bf": "0"}), FFV1),  # without presentation times, reordered frames would play late
    "nut",
    "avi",
    audio=("mp3", "mp2", "ac3", "pcm_s16le", "pcm_s24le", "pcm_u8"),
    audio_encoder="pcm_s16le",
    extras=("video",),
    variable_rate=False,
)
RAW = Container(".y4m", "yuv4mpegpipe", (Y4M,), "yuv4mpegpipe", variable_rate=False)
FOLDER = Container("", "image2", (), "nut", variable_rate=False)
STACK = Container(".tif", "tiff", (TIFF,), "nut", variable_rate=False)
# Animations are gathered without loss and then converted, when the length of their last frame is known.
# Browsers slow down delays under 20 ms in a GIF, and under 11 ms in the others.
# A delay has 16 bits of hundredths in a GIF, 16 of thousandths in a PNG, and 24 in WebP.
GIF = Container(".gif", "gif", (FFV1,), "matroska", highest_rate=Fraction(50), longest_frame=600)
APNG = Container(".png", "apng", (FFV1,), "matroska", highest_rate=Fraction(90), longest_frame=60)
WEBP = Container(".webp", "webp", (FFV1,), "matroska", highest_rate=Fraction(90), longest_frame=16000)

STREAMS = {
    "mkv": replace(MKV, codecs=(RAW_STREAM,), extras=("attachment", "chapters", "rotation"), is_stream=True),
    "nut": Container(
        ".nut", "nut", (RAW_STREAM,), "nut", "nut", (*COMMON_AUDIO, *PCM, "flac"), "pcm_s16le", is_stream=True
    ),
    "ts": replace(TS, codecs=(LIGHT_H264,), subtitles=("dvb_subtitle",), extras=(), is_stream=True),
}

# What --container gives in a file.
FILES = {
    "mp4": replace(
        MP4,
        audio=("aac",),
        subtitles=("mov_text",),
        extras=("cover", "chapters", "rotation"),
        is_for_phones=True,
    ),
    "mkv": MKV,
    "ts": TS,
}

BY_SUFFIX = {c.suffix: c for c in (MP4, MOV, MKV, WEBM, TS, M2TS, FLV, AVI, RAW, STACK, GIF, APNG, WEBP)}
BY_SUFFIX |= {".m4v": MP4, ".mts": M2TS, ".apng": APNG, ".tiff": STACK}
