"""Samples that are NaN. Methods work on a picture without holes, and its new frames get the holes back."""

from dataclasses import replace

import cv2
import numpy as np

from framefill.frame import Frame, Plane, Planes


def fill_holes(frame: Frame) -> Frame:
    """Each missing sample takes the nearest one's value, so that nothing foreign bleeds out of a hole."""
    return replace(frame, planes=tuple(map(_filled, frame.planes))) if frame.layout.is_float else frame


def restore_holes(planes: Planes, earlier: Frame, later: Frame) -> Planes:
    """A new sample is missing wherever that of either source frame is, and in the same way."""
    if not earlier.layout.is_float:
        return planes
    return tuple(
        _with_holes_of(_with_holes_of(plane, last), first)
        for plane, first, last in zip(planes, earlier.planes, later.planes, strict=True)
    )


def _with_holes_of(plane: Plane, source: Plane) -> Plane:
    holes = np.isnan(source)
    return np.where(holes, source, plane) if holes.any() else plane


def _filled(plane: Plane) -> Plane:
    holes = np.isnan(plane)
    if holes.all() or not holes.any():
        return plane
    # The labels number the valid samples from 1, row by row.
    _, nearest = cv2.distanceTransformWithLabels(holes.astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return plane[~holes][nearest.astype(np.intp) - 1]
