"""Telling the user how the stored pictures differ from the source's."""

from collections.abc import Iterator

from framefill.media.codecs import STATED_MATRICES
from framefill.media.ffmpeg import encoder_formats
from framefill.media.picture import BT709, HDR_TRANSFERS, SUBSAMPLING
from framefill.media.reading.source import Source
from framefill.media.writing.containers import FOLDER, GIF, RAW, STACK, WEBP, Container
from framefill.media.writing.encoding import Encoder


def picture_notes(encoder: Encoder) -> Iterator[str]:
    picture, stored = encoder.picture, encoder.stored
    if stored.pixel_aspect != picture.pixel_aspect:
        yield f"the pictures were scaled to square pixels, {stored.width}x{stored.height}"
        return
    is_forced = picture.layout.family == "yuv" and encoder.codec.encoder in STATED_MATRICES
    if is_forced and not picture.has_matrix_of(stored):
        matrix = "BT.709" if stored.colour.matrix == BT709 else "BT.601"
        yield f"{encoder.codec.name} cannot state the input's colour matrix, so the pictures were converted to {matrix}"
    sides = ["column"] * (stored.width > picture.width) + ["row"] * (stored.height > picture.height)
    if sides:
        yield (
            f"{encoder.codec.name} needs an even size, so the last {' and '.join(sides)} "
            f"{'are' if sides[1:] else 'is'} repeated: {picture.width}x{picture.height} became "
            f"{stored.width}x{stored.height}; --lossless and .webm keep the size"
        )


def picture_losses(source: Source, encoder: Encoder, container: Container) -> Iterator[str]:
    picture, stored = encoder.picture, encoder.stored
    samples = zip(SUBSAMPLING[stored.chroma], SUBSAMPLING[picture.chroma], strict=True)
    deepest = _deepest(encoder, container) if 8 < picture.layout.bits <= 16 else stored.layout.bits
    if (bits := min(stored.layout.bits, deepest)) < picture.layout.bits:
        yield f"the pictures are stored with {bits} bits, not {picture.layout.bits}"
    if any(new > old for new, old in samples) and picture.layout.family != "grey":
        new, old = ":".join(stored.chroma), ":".join(picture.chroma)
        yield f"the colour is stored at a lower resolution: with {new} chroma subsampling, where the input has {old}"
    if container == GIF and source.reader.codec != "gif" and source.is_transparent():
        yield "a GIF has no partial transparency: each pixel is clear or opaque"
    is_untagged = container in (RAW, FOLDER, STACK) or container.is_animation
    if is_untagged and picture.colour.transfer in HDR_TRANSFERS:
        yield "the pictures are HDR and are not tone-mapped; most viewers of this format will show them flat"


def _deepest(encoder: Encoder, container: Container) -> int:
    """The most bits that are left where FFmpeg picks the pixel format."""
    from av import VideoFormat
    from av.video.format import names

    if container in (GIF, WEBP):
        return 8
    formats = encoder_formats(encoder.codec.encoder) if encoder.codec.picks_format else None
    known = (VideoFormat(name) for name in formats or () if name in names)
    return max((part.bits for format in known for part in format.components), default=16)
