"""Reading an animated WebP."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from io import BufferedReader
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from framefill.errors import FramefillError
from framefill.frame import Frame, Layout
from framefill.media.picture import FULL_RANGE, RGB, Colour, Picture, check_size
from framefill.media.reading.reader import Frames, Reader
from framefill.media.reading.recovery import RecoveredFile, Recovery, find_recovery
from framefill.media.reading.timing import Timing, as_browsers_play, fit_timing

MILLISECOND = Fraction(1, 1000)


@dataclass(kw_only=True)
class WebpReader(Reader):
    times: list[Fraction]

    def read(self, from_time: Fraction) -> Frames:
        layout = self.picture.layout
        with _opened_webp(self.path, self.recovery) as animation:
            for image, (time, end) in zip(
                ImageSequence.Iterator(animation), itertools.pairwise(self.times), strict=False
            ):
                yield Frame(tuple(np.array(band) for band in image.split()), layout, time, end - time)


@contextmanager
def _opened_webp(path: Path, recovery: Recovery) -> Iterator[Image.Image]:
    """PyAV 18 cannot decode animated WebP, so Pillow does."""
    try:
        with Image.open(
            BufferedReader(RecoveredFile(path, recovery)) if recovery.pieces else path, formats=["WEBP"]
        ) as animation:
            check_size(path, *animation.size)
            yield animation
    except (OSError, EOFError, Image.DecompressionBombError) as error:
        raise FramefillError(f"{path}: the WebP file is damaged or too large") from error


def open_webp(path: Path, rate: Fraction | None) -> WebpReader:
    recovery = find_recovery(path)
    with _opened_webp(path, recovery) as animation:
        (width, height), alpha, delays = animation.size, animation.has_transparency_data, []
        for image in ImageSequence.Iterator(animation):
            image.load()  # its delay is known only then
            delays.append(image.info["duration"])
    stamps = np.cumsum([0] + [as_browsers_play(int(delay) * MILLISECOND) // MILLISECOND for delay in delays])
    last_duration = int(stamps[-1] - stamps[-2]) * MILLISECOND
    timing = Timing.regular(rate, len(delays)) if rate else fit_timing(stamps[:-1], MILLISECOND, [], last_duration)
    times = [n / timing.rate if timing.constant else int(stamp) * MILLISECOND for n, stamp in enumerate(stamps)]
    return WebpReader(
        path=path,
        picture=Picture(width, height, Layout("rgb", 8, alpha), colour=Colour(FULL_RANGE, RGB)),
        timing=timing,
        codec="webp",
        seekable=False,
        damaged={times[number] for number in recovery.stand_ins},
        broken_off_at=times[-1] if recovery.cut_off else None,
        recovery=recovery,
        times=times,
    )
