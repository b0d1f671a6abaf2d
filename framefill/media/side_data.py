"""What a video track holds beside its pixels, and what to say when an output lacks it."""

import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from framefill.errors import FramefillError
from framefill.media.metadata import not_carried

if TYPE_CHECKING:
    import av

CAPTIONS, ICC = "A53_CC", "ICC_PROFILE"
# Ours, for what only a raster can hold.
BEYOND_RANGE, FURTHER_CHANNELS, MISSING_VALUES = "BEYOND_RANGE", "FURTHER_CHANNELS", "MISSING_VALUES"
DOLBY_VISION = "Dolby Vision: the base layer is kept, its per-frame data is not"
WHEN_LOST = {
    "DOVI_RPU_BUFFER": DOLBY_VISION,
    "DOVI_METADATA": DOLBY_VISION,
    "DYNAMIC_HDR_PLUS": "HDR10+: the HDR10 base is kept, its per-frame data is not",
    "DYNAMIC_HDR_VIVID": "HDR Vivid: the base is kept, its per-frame data is not",
    CAPTIONS: "the closed captions inside the video track are not carried",
    "SPHERICAL": "the 360-degree (spherical) projection tag is not carried",
    "STEREO3D": "the stereo 3D layout is not carried",
    "STEREO_VIEWS": "the stereo 3D layout is not carried: its views do not share a frame",
    ICC: "the ICC colour profile is not carried",
    "OTHER_ICC_PROFILE": "the ICC colour profile is not carried: it is not for RGB",
    "AMBIENT_VIEWING_ENVIRONMENT": "the ambient viewing environment of the HDR video is not carried",
    BEYOND_RANGE: "values above white or below black were clipped; a folder or a .tif as output keeps them",
    FURTHER_CHANNELS: "channels besides colour and alpha are not carried; a folder or a .tif as output keeps them",
    MISSING_VALUES: "missing values (NaN or no-data) became black; a folder or a .tif as output keeps them",
}
FLAT, FRAME_SEQUENCE, UNSTATED_PACKING = 0, 3, 8  # of AVStereo3DType
VALUES = {"SPHERICAL": slice(32), "STEREO3D": slice(8)}  # the bytes that state each
ICC_SPACE = slice(16, 20)


def kinds_in(frame: "av.VideoFrame") -> set[str]:
    """Some are also listed with a checksum, so that a change of their value shows."""
    from framefill.media.av_frames import side_data_of

    found = side_data_of(frame)
    kinds = found.keys() & WHEN_LOST.keys()
    if "STEREO3D" in found and (packing := found["STEREO3D"][0]) in (FLAT, FRAME_SEQUENCE, UNSTATED_PACKING):
        kinds = kinds - {"STEREO3D"} | (set() if packing == FLAT else {"STEREO_VIEWS"})
    if ICC in found:
        kinds = kinds - {ICC} | profile_kinds(found[ICC])
    return kinds | {f"{kind}:{zlib.crc32(found[kind][part])}" for kind, part in VALUES.items() if kind in kinds}


def profile_kinds(profile: bytes) -> set[str]:
    return {ICC, f"{ICC}:{zlib.crc32(profile)}"} if profile[ICC_SPACE] == b"RGB " else {"OTHER_ICC_PROFILE"}


def refuse_without_base_layer(path: Path, listing: str) -> None:
    record = r"DOVI configuration record:.* profile: (\d+),.* compatibility id: (\d+)"
    stated = re.search(record, listing)
    if stated and (stated[1] == "5" or (stated[1] in ("10", "20") and stated[2] == "0")):
        raise FramefillError(
            f"{path}: Dolby Vision profile 5 (or its like) has no ordinary base layer, so the result would have"
            " wrong colours; convert it to HDR10 or SDR first"
        )


def lost(kinds: Iterable[str], kept: Iterable[str]) -> list[str]:
    kinds, kept = set(kinds), set(kept)
    warnings = {WHEN_LOST[kind] for kind in kinds - kept if kind in WHEN_LOST}
    if ICC in kept and sum(kind.startswith(f"{ICC}:") for kind in kinds) > 1:
        warnings.add("the pictures have different ICC colour profiles; all get that of the first")
    return [*sorted(warnings), *not_carried(kinds - kept)]
