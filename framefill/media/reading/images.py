"""Reading a folder of images."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import av
from PIL import Image

from framefill.errors import FramefillError
from framefill.frame import Frame, Layout, Planes
from framefill.media.annotations import shared_annotations
from framefill.media.av_frames import describe, planes_of, to_av_frame
from framefill.media.codecs import IMAGE_KINDS
from framefill.media.display import turned_like
from framefill.media.messages import listed
from framefill.media.picture import SUBSAMPLING, Picture, check_size
from framefill.media.reading.demuxing import LENIENT_TAGS
from framefill.media.reading.fitting import Fitter
from framefill.media.reading.rasters import open_exr, open_tiff
from framefill.media.reading.reader import Frames, Reader
from framefill.media.reading.sequence import image_names, placed_by_number
from framefill.media.reading.timing import Timing
from framefill.media.side_data import kinds_in
from framefill.settings import IMAGE_RATE

STILLS_ONLY = {"format_whitelist": "png_pipe,jpeg_pipe,bmp_pipe,webp_pipe,dpx_pipe,ppm_pipe,pgm_pipe"}
HEADER_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "PPM")


class FolderReader(Reader):
    def read(self, from_time: Fraction) -> Frames:
        picture, period = self.picture, 1 / self.timing.rate
        for index in range(from_time // period, len(self.names)):
            image = _decode_image(self.path / self.names[index])
            self.side_data |= kinds_in(image)
            own = _turned_like(describe(image), picture)
            if (image.width, image.height) != (own.width, own.height):
                self.remark(f"the images differ in size; all are scaled to {picture.width}x{picture.height}")
                image = to_av_frame(Fitter(own, lambda remark: None).planes(image, None), own)
            yield Frame(_planes_as(image, own, picture), picture.layout, index * period, period)


def _turned_like(image: Picture, first: Picture) -> Picture:
    """The `first` picture as it would be stored with the EXIF orientation of `image`."""
    turned = replace(first, rotation=image.rotation, mirrored=image.mirrored)
    is_across = (image.rotation - first.rotation) % 180
    return replace(turned, width=first.height, height=first.width) if is_across else turned


def _planes_as(image: av.VideoFrame, own: Picture, first: Picture) -> Planes:
    """Store an image as the `first` is stored, so that the one tag sets all upright."""
    if own == first:
        return planes_of(image, first)
    if (own.rotation - first.rotation) % 180 and len(set(SUBSAMPLING[own.chroma])) > 1:
        own = replace(own, chroma="444")  # its chroma would lie the wrong way
    turned = turned_like(planes_of(image, own), own, first)
    return planes_of(to_av_frame(turned, replace(first, chroma=own.chroma)), first)


def open_folder(path: Path, rate: Fraction | None) -> Reader:
    sequence = placed_by_number(image_names(path))
    reader = _open_images(path, sequence.names, rate)
    if sequence.missing and reader.timing.frame_count != len(sequence.names):
        raise FramefillError(
            f"{path}: lacks {listed([*sequence.missing.values()])}, and each file holds several frames"
        )
    return replace(reader, missing=sequence.missing, remarks=[*sequence.remarks, *reader.remarks])


def _open_images(path: Path, names: list[str], rate: Fraction | None) -> Reader:
    if open_rasters := {"exr": open_exr, "tiff": open_tiff}.get(IMAGE_KINDS[Path(names[0]).suffix.lower()]):
        return open_rasters(path, names, rate)
    first = _decode_image(path / names[0])
    kinds, annotations = shared_annotations(path / name for name in names)
    return FolderReader(
        path=path,
        picture=_holding_all(describe(first), [path / name for name in names]),
        timing=Timing.regular(rate or IMAGE_RATE, len(names)),
        codec=Path(names[0]).suffix,
        side_data=kinds_in(first) | kinds,
        annotations=annotations,
        names=names,
    )


def _holding_all(first: Picture, files: list[Path]) -> Picture:
    """Optimisers store each image in its own smallest form, so a dark or opaque first one says little of the rest."""
    pictures = [describe(_decode_image(file)) for file in {_form(file): file for file in files}.values()]
    layouts = {picture.layout for picture in (first, *pictures)}
    bits, alpha = max(layout.bits for layout in layouts), any(layout.alpha for layout in layouts)
    richest = max((first, *pictures), key=_richness)
    layout = Layout(richest.layout.family, bits, alpha)
    return replace(first, layout=layout, chroma=richest.chroma, colour=richest.colour)


def _richness(picture: Picture) -> tuple[bool, bool, str]:
    return picture.layout.family != "grey", picture.layout.family == "rgb", picture.chroma


def _form(path: Path) -> str:
    """How an image stores its pixels, as far as its header tells."""
    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(path, formats=HEADER_FORMATS) as image:
        packing = [tile.args[:1] if isinstance(tile.args, tuple) else tile.args for tile in image.tile[:1]]
        return f"{image.mode} {packing} {image.has_transparency_data}"
    return ""


def _decode_image(path: Path) -> av.VideoFrame:
    try:
        with (
            path.open("rb") as file,
            av.open(_nameless(file), "r", container_options=STILLS_ONLY, **LENIENT_TAGS) as image,
        ):
            video = image.streams.video[0]
            check_size(path, video.codec_context.width, video.codec_context.height)
            return next(image.decode(video))
    except (av.FFmpegError, OSError, StopIteration) as error:
        raise FramefillError(f"{path}: the image cannot be read") from error


def _nameless(file: BinaryIO) -> Any:
    """A file that FFmpeg must judge by its content: it would take a name such as a%d.png for a pattern."""
    return SimpleNamespace(read=file.read, seek=file.seek, tell=file.tell)
