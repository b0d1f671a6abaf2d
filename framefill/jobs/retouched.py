"""A job whose frames were written as images, and are taken back from there after some were painted over."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from framefill.errors import FramefillError
from framefill.media import Source, open_source
from framefill.media.display import convert, turned_like
from framefill.media.messages import listed
from framefill.pipeline.render import Rendered
from framefill.pipeline.tally import Tally
from framefill.timing.chunk import Chunk


def open_retouched(folder: Path, source: Source, rate: Fraction, frames: int | None) -> Source:
    """The images, if they can be the `frames` that the job would draw."""
    name = f"--retouched {folder}"
    if not folder.is_dir():
        raise FramefillError(f"{name}: there is no such folder")
    if frames is None or source.path.is_dir() or source.layout.is_float:
        raise FramefillError(f"{name}: the input must be the video file from which the images were made")
    images = open_source(folder, input_fps=rate)
    if images.reader.missing:
        raise FramefillError(f"{name}: it lacks {listed([*images.reader.missing.values()])}")
    own, wanted = ("{0.width}x{0.height}".format(each.reader.picture.upright()) for each in (images, source))
    if own != wanted:
        raise FramefillError(f"{name}: the images are {own}, but the frames of {source.path.name} are {wanted}")
    # Only a constant rate tells the exact number.
    if abs((count := images.frame_count or 0) - frames) > (0 if source.constant_rate else rate / source.rate):
        raise FramefillError(
            f"{name}: it holds {count} images, but this job has {frames} frames; give the same options of rate, "
            "speed and range as when the images were written"
        )
    return images


def retouched_frames(images: Source, source: Source, chunk: Chunk) -> Generator[Rendered, None, None]:
    """In the form of the source's own frames, so that the result has its colour tags and rotation."""
    own, picture = images.reader.picture, source.reader.picture
    turned = replace(own, width=picture.width, height=picture.height)
    target = replace(picture, colour=picture.assumed_colour)
    with closing(images.frames(chunk.start, chunk.stop)) as frames:
        for image in frames:
            planes = convert(turned_like(image.planes, own, picture), turned, target)
            frame = replace(image, planes=planes, layout=picture.layout)
            yield Rendered(frame, Tally(kept=1), frame)
