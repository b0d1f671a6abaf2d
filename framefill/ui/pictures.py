"""What the page shows of a video. It all goes as JPEG, so the browser needs none of the source's codecs."""

import base64
import time
from collections.abc import Generator
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import framefill
from framefill.frame import Planes
from framefill.jobs.describe import Description
from framefill.jobs.job import Job
from framefill.jobs.preview import preview_job
from framefill.media.display import to_rgb, upright
from framefill.media.picture import Picture

Lines = Generator[dict[str, Any], None, None]

PREVIEW_SIDE, THUMBNAIL_SIDE = 1280, 256
SHORT_PREVIEW_PIXELS = 1280 * 720  # A preview of more than this lasts one second, and of the rest two.
MOST_PREVIEW_FRAMES = 120  # The page holds them all uncompressed.
JPEG_QUALITY = 92
SCAN_REPORT_SECONDS = 0.25
SQUARES_ACROSS, SQUARE_GREYS = 24, (204, 153)


def poster(path: Path) -> bytes:
    """A picture from just after the start, since the very first is often black."""
    opening = framefill.describe(path, end=2)
    with closing(opening.thumbnails([opening.duration / 2], THUMBNAIL_SIDE, _over_chequerboard)) as pictures:
        return _jpeg(next(pictures))


def thumbnails(video: Description, times: list[float]) -> Lines:
    with closing(video.thumbnails(times, THUMBNAIL_SIDE, _over_chequerboard)) as pictures:
        yield from ({"picture": _as_text(picture)} for picture in pictures)


def cuts(video: Description, start: float) -> Lines:
    """A line for each cut, and now and then one that tells how far the scan has come."""
    reported = time.monotonic()
    with closing(video.scan(start)) as frames:
        for frame_time, is_cut in frames:
            if is_cut or time.monotonic() > reported + SCAN_REPORT_SECONDS:
                reported = time.monotonic()
                yield {"time": float(frame_time), "isCut": is_cut}


def preview(job: Job, at: float, side: int, workers: int | None) -> Lines:
    """Pictures no larger than the `side` that the page can show.

    None is sent twice: `before` only when it changes, and `after` only if it differs.
    """
    is_large = job.source.width * job.source.height > SHORT_PREVIEW_PIXELS
    seconds, shown = min(Fraction(1 if is_large else 2), MOST_PREVIEW_FRAMES / job.timeline.rate), None
    with closing(
        preview_job(job, Fraction(at), seconds, min(side, PREVIEW_SIDE), workers, _over_chequerboard)
    ) as frames:
        for frame in frames:
            yield {
                "sourceTime": float(frame.source_time),
                "duration": float(min(frame.duration, seconds)),
                "kind": frame.kind,
                "before": None if frame.before is shown else _as_text(frame.before),
                "after": None if frame.after is frame.before else _as_text(frame.after),
            }
            shown = frame.before


def _over_chequerboard(planes: Planes, picture: Picture, longest_side: int | None) -> NDArray[np.uint8]:
    """JPEG has no transparency, and black would pass for a part of the picture."""
    rgb = to_rgb(planes, picture, longest_side)
    if not picture.layout.alpha:
        return rgb
    height, width, _ = rgb.shape
    alpha = upright(planes[-1], picture).astype(np.float32) / picture.layout.peak
    opacity = cv2.resize(alpha, (width, height), interpolation=cv2.INTER_AREA)[..., None]
    squares = np.indices((height, width)) // max(max(height, width) // SQUARES_ACROSS, 4)
    board = np.take(SQUARE_GREYS, squares.sum(0) % 2)[..., None]
    return np.rint(board + opacity * (rgb - board)).astype(np.uint8)


def _jpeg(picture: NDArray[np.uint8]) -> bytes:
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def _as_text(picture: NDArray[np.uint8]) -> str:
    return base64.b64encode(_jpeg(picture)).decode()
