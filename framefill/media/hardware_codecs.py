"""The encoders of graphics chips. They take no CRF, so each is given its own measure of quality."""

from contextlib import suppress
from functools import cache

from framefill.errors import FramefillError
from framefill.media.codecs import Codec, Scale
from framefill.media.ffmpeg import FFmpegFailed, listed_encoders, running

ANY_HARDWARE = "hardware"  # as a --codec
FORMATS = ("h264", "hevc", "av1")
# They spend bits less wisely than x264, so these err towards quality. AV1 counts to 63 or to 255, not to 51.
QUANTISER, AV1_QUANTISER = Scale(20, 1), Scale(80, 6)
SCALES = {
    "nvenc": {"cq": Scale(21, 1)},
    "qsv": {"global_quality": QUANTISER},
    "amf": {"qp_i": Scale(18, 1), "qp_p": QUANTISER},
    "videotoolbox": {"q": Scale(68, -2)},
}
OWN_SCALES = {
    "av1_nvenc": {"cq": Scale(27, 1.25)},
    "h264_amf": SCALES["amf"] | {"qp_b": Scale(22, 1)},
    "av1_amf": {"qp_i": Scale(68, 6), "qp_p": AV1_QUANTISER},
}
DEVICE_FORMATS = {"vaapi", "vulkan", "d3d12"}  # Frames in these lie in the chip's own memory.
# Each infers its mode of rate control from the one of these that it is given.
CONTROLS = {
    "nvenc": ("b", "cq", "qp"),
    "qsv": ("b", "global_quality", "q"),
    "amf": ("b", "qp_i", "qp_p"),
    "videotoolbox": ("b", "q"),
}


def hardware_codec(encoder: str) -> Codec | None:
    """The codec of an encoder such as hevc_nvenc, and None for any other kind."""
    name, _, maker = encoder.partition("_")
    if name not in FORMATS or maker not in SCALES:
        return None
    return Codec(
        name,
        encoder,
        scales=OWN_SCALES.get(encoder, SCALES[maker]),
        controls=CONTROLS[maker],
        caps_quality=maker == "nvenc",
        families=("yuv",),
        chromas=("420",),
        depths=(8,) if name == "h264" else (8, 10),
        odd_sizes=False,
        minds_size=True,
    )


@cache
def find_hardware(format: str) -> str | None:
    """The first encoder of this format that the machine can run."""
    for encoder in (f"{format}_{maker}" for maker in SCALES):
        if encoder in listed_encoders():
            with suppress(FramefillError):
                check_hardware(encoder)
                return encoder
    return None


@cache
def check_hardware(encoder: str) -> None:
    """FFmpeg lists these encoders whether or not the machine has their chip and driver."""
    try:
        with running(["-f", "lavfi", "-i", "color=size=640x360", "-frames:v", 1, "-c:v", encoder, "-f", "null", "-"]):
            pass
    except FFmpegFailed as error:
        cause, name = str(error).split(";")[0], encoder.partition("_")[0]
        raise FramefillError(
            f"this machine cannot run the encoder {encoder} ({cause}); --codec {name} needs no special hardware"
        ) from error
