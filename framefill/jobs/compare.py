"""The stage behind --compare: the original and the result side by side, labelled."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import ceil

import cv2
import numpy as np

from framefill.frame import Plane, Planes
from framefill.jobs.job import Job
from framefill.media.display import is_sideways, paired_size, upright
from framefill.media.picture import FULL_RANGE, SUBSAMPLING, Picture
from framefill.pipeline.render import Rendered

LABEL_HEIGHT = 1 / 18  # of the picture's shorter side
LEAST_LABEL_PIXELS = 12
HDR_WHITE = {16: 0.58, 18: 0.75}  # PQ and HLG: the level for graphics in ITU-R BT.2408. Their peak would dazzle.


def compared(frames: Iterable[Rendered], job: Job) -> Iterator[Rendered]:
    """Put at the left of each frame what the input shows at that time."""
    time_map = job.timeline.time_map
    rates = {
        "Original": job.timeline.source_rate / (time_map.slowest if time_map.is_steady else 1),
        "framefill": job.timeline.rate,
    }
    labels = (f"{name} {round(float(rate), 2):g} fps" for name, rate in rates.items())
    pair = SideBySide(job.source.reader.picture, *labels)
    for frame, tally, shown in frames:
        yield Rendered(replace(frame, planes=pair.join(shown.planes, frame.planes)), tally, shown)


class SideBySide:
    """Joins pairs of pictures in their own planes, so that neither changes but under its label."""

    def __init__(self, picture: Picture, left: str, right: str) -> None:
        width, height = paired_size(picture)
        self._half, self._joint = picture, replace(picture, width=width, height=height)
        self._labels = list(_label(left, picture)), list(_label(right, picture))
        # Which half is stored first: the left, unless turning the picture swaps them.
        order = upright(np.array([[0], [1]] if is_sideways(picture) else [[0, 1]]), picture)
        self._places = [int(place) for place in order[0]]

    def join(self, left: Planes, right: Planes) -> Planes:
        joint = tuple(np.zeros(shape, self._joint.dtype) for shape in self._joint.plane_shapes)
        for planes, labels, place in zip((left, right), self._labels, self._places, strict=True):
            for whole, plane, label in zip(joint, planes, labels, strict=True):
                rows, columns = plane.shape
                half = whole[-rows:, -columns:] if place else whole[:rows, :columns]
                half[:] = plane
                corner = upright(half, self._half)[: len(label), : label.shape[1]]
                corner[:] = label[: len(corner), : corner.shape[1]]
        return joint


def _label(text: str, picture: Picture) -> Iterator[Plane]:
    """White text in a black, opaque box, upright, for each plane."""
    layout = picture.layout
    ink = _lettering(text, max(round(LABEL_HEIGHT * min(picture.width, picture.height)), LEAST_LABEL_PIXELS))
    is_limited = layout.family == "yuv" and picture.colour.range != FULL_RANGE
    black, white = (level << layout.bits - 8 for level in (16, 235)) if is_limited else (0, layout.peak)
    light = np.rint(black + (white - black) * HDR_WHITE.get(picture.colour.transfer, 1) * ink)
    yield from [light] * (3 if layout.family == "rgb" else 1)
    if layout.family == "yuv":
        across, down = SUBSAMPLING[picture.chroma][:: -1 if is_sideways(picture) else 1]
        yield from [np.full(light[::down, ::across].shape, 1 << layout.bits - 1)] * 2
    if layout.alpha:
        yield np.full(light.shape, layout.peak)


def _lettering(text: str, height: int) -> Plane:
    """The text's coverage, from 0 to 1, in a box whose sides any chroma divides."""
    font, scale, thickness = cv2.FONT_HERSHEY_SIMPLEX, 2, 4
    (width, rise), _ = cv2.getTextSize(text, font, scale, thickness)
    margin = rise // 2
    large = np.zeros((rise + 2 * margin, width + 2 * margin), np.uint8)
    cv2.putText(large, text, (margin, margin + rise * 9 // 10), font, scale, 255, thickness, cv2.LINE_AA)
    size = [4 * ceil(side * height / len(large) / 4) for side in large.shape[::-1]]
    return cv2.resize(large, size, interpolation=cv2.INTER_AREA) / 255
