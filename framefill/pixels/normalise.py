"""The form in which methods work on a frame, and the way back: no holes, premultiplied alpha, and the range filled."""

from framefill.frame import Frame, Planes
from framefill.pixels.alpha import premultiply, straighten
from framefill.pixels.missing import fill_holes, restore_holes
from framefill.pixels.value_range import normalise, restore


def to_working(frame: Frame) -> Frame:
    """For most video, that is the frame itself."""
    return normalise(premultiply(fill_holes(frame)))


def from_working(planes: Planes, earlier: Frame, later: Frame) -> Planes:
    """Bring a new picture between two source frames into their layout."""
    if earlier.value_range:
        planes = restore(planes, premultiply(earlier), premultiply(later))
    return restore_holes(straighten(planes, earlier), earlier, later)
