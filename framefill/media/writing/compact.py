"""Matroska files in which every byte counts, and what their packets hold."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from framefill.errors import FramefillError
from framefill.media.codecs import AOM_AV1, VP8, VP9, Encoding, installed
from framefill.media.reading.demuxing import main_video, open_container, packets
from framefill.media.reading.probing import open_video
from framefill.media.reading.source import Source
from framefill.media.writing.codec_choice import named_codec
from framefill.media.writing.containers import MKV
from framefill.media.writing.output import Output
from framefill.media.writing.output_plan import Request, plan_output

BLOCK_BYTES = 7  # what Matroska adds to a packet


class Tuning(NamedTuple):
    """Settings for small files. The default CRFs give about the same quality."""

    crf: int
    options: tuple[tuple[str, str], ...]


TUNINGS = {
    "h264": Tuning(28, (("preset", "medium"), ("tune", "psnr"))),
    "hevc": Tuning(28, (("preset", "medium"), ("tune", "psnr"), ("x265-params", "info=0"))),
    "vp9": Tuning(42, (("deadline", "good"), ("cpu-used", "3"), ("lag-in-frames", "25"))),
    "vp8": Tuning(30, (("deadline", "good"), ("cpu-used", "3"))),
    "av1": Tuning(45, (("preset", "8"),)),
}


def plan_compact(source: Source, path: Path, asked: Encoding, overwrite: bool, attachment: str) -> Output:
    """Plan a small copy of `source`, with room for an attachment of that name."""
    if path.suffix.lower() != MKV.suffix:
        raise FramefillError(f"{path}: a packed file is Matroska, so its name must end in {MKV.suffix}")
    request = Request(
        rate=source.rate,
        constant_rate=source.constant_rate,
        encoding=asked if asked.lossless else _tuned(source, asked),
        overwrite=overwrite,
        without_attachment=attachment,
        exact_track=True,
    )
    output = plan_output(source, path, request)
    given, stored = source.layout.bits, output.encoder.stored.layout.bits
    if stored < given and asked.codec is None:
        raise FramefillError(
            f"{source.path}: its {given} bits would become {stored}; --lossless keeps them,"
            f" and --codec {output.encoder.codec.name} accepts that"
        )
    return output


def _tuned(source: Source, asked: Encoding) -> Encoding:
    is_too_deep = source.layout.bits > (8 if source.layout.family == "rgb" else 10)
    with_alpha = next((codec.name for codec in installed([VP9, VP8])), "ffv1")
    codec = asked.codec or (with_alpha if source.is_transparent() else "hevc" if is_too_deep else "h264")
    chosen = named_codec(codec)
    if (tuning := TUNINGS.get(chosen.name)) is None or "crf" not in chosen.scales:
        return replace(asked, codec=codec)
    if chosen == AOM_AV1:
        tuning = tuning._replace(options=(("usage", "good"), ("cpu-used", "6")))
    return Encoding(codec, asked.crf if asked.sets_quality else tuning.crf, options=tuning.options + asked.options)


def crf_of(output: Output) -> float | None:
    return float(crf) if (crf := output.encoder.options.get("crf")) else None


def with_crf(output: Output, crf: float) -> Output:
    return replace(output, encoder=replace(output.encoder, options=output.encoder.options | {"crf": f"{crf:g}"}))


def with_lean_header(output: Output) -> Output:
    """Leave out library names, random identifiers and element checksums. They pay for a small attachment."""
    lean = {"fflags": "+bitexact", "write_crc32": "0", "metadata:s:0": "encoder="}
    return replace(output, container=replace(output.container, options=output.container.options | lean))


def weigh_packets(path: Path) -> tuple[list[int], int]:
    """The bytes that each frame takes, in the order they are shown, and a CRC-32 of the whole video track."""
    with open_container(path) as container:
        if (video := main_video(container)) is None:
            return [], 0
        checksum, sizes = zlib.crc32(video.codec_context.extradata or b""), []
        for packet in filter(None, packets(container, video)):
            checksum = zlib.crc32(packet, checksum)
            sizes.append((packet.pts or 0, packet.size + BLOCK_BYTES))
    return [size for _, size in sorted(sizes)], checksum


def stored_source(path: Path) -> Source:
    """A video's frames just as they are stored: none is split into fields, and none repeated to fill a hole."""
    reader = open_video(path.absolute(), None, None)
    return Source(replace(reader, timing=replace(reader.timing, constant=False)))
