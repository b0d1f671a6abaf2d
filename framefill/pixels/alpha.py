"""Premultiplied alpha, so that the colour of what is invisible never bleeds into a new frame.

Colours are premultiplied about mid grey and not black: the same formula then serves luma, chroma and RGB,
and a black shape on a clear ground still has edges to track. They are held in 16 bits, so faint ones survive.
"""

from dataclasses import replace

import cv2
import numpy as np

from framefill.frame import Frame, Plane, Planes

PEAK = 65535
GREY = 32768


def premultiply(frame: Frame) -> Frame:
    """Return the frame that methods should work on. Without alpha, that is the frame itself."""
    if not frame.layout.alpha:
        return frame
    gain = np.float32(PEAK / frame.layout.peak)
    *colours, alpha = (plane * gain for plane in frame.planes)
    planes = [GREY + (colour - GREY) * _opacity(alpha, colour) for colour in colours]
    deep = tuple(np.rint(plane).clip(0, PEAK).astype(np.uint16) for plane in (*planes, alpha))
    return replace(frame, planes=deep, layout=replace(frame.layout, bits=16))


def straighten(planes: Planes, like: Frame) -> Planes:
    """Undo `premultiply`, into the layout of the source frame `like`, which also colours what is fully clear."""
    if not like.layout.alpha:
        return planes
    peak = like.layout.peak
    *colours, alpha = (plane.astype(np.float32) for plane in planes)
    straight = []
    for colour, original in zip(colours, like.planes, strict=False):
        opacity = _opacity(alpha, colour)
        visible = opacity > 0.5 / peak
        restored = (GREY + (colour - GREY) / np.where(visible, opacity, 1)) * (peak / PEAK)
        straight.append(np.where(visible, restored, original))
    dtype = like.planes[0].dtype
    return tuple(np.rint(plane).clip(0, peak).astype(dtype) for plane in (*straight, alpha * (peak / PEAK)))


def _opacity(alpha: Plane, colour: Plane) -> Plane:
    """Alpha from 0 to 1, at the size of a plane that may be subsampled."""
    return cv2.resize(alpha, colour.shape[::-1], interpolation=cv2.INTER_AREA) / PEAK
