"""The form in which methods work on a frame, and the way back: no holes, premultiplied alpha, and the range filled."""

from framefill.frame import Frame, Planes
from framefill.working.alpha import premultiply, straighten
from framefill.working.exposure import expose, restore
from framefill.working.missing import fill_holes, restore_holes


def to_working(frame: Frame) -> Frame:
    """For most video, that is the frame itself."""
    return expose(premultiply(fill_holes(frame)))


def from_working(planes: Planes, earlier: Frame, later: Frame) -> Planes:
    """Bring a new picture between two source frames into their layout."""
    if earlier.exposure:
        planes = restore(planes, premultiply(earlier), premultiply(later))
    return restore_holes(straighten(planes, earlier), earlier, later)
