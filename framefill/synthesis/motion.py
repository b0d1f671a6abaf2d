"""The plain picture along motion paths. Packed files store corrections to it, so it may never change."""

from framefill.frame import Planes
from framefill.motion.overlay import clear_view, find_overlay, keep_overlay
from framefill.motion.render import render
from framefill.synthesis.course import Course
from framefill.synthesis.interval import Interval


class MotionCurve:
    def __init__(self, interval: Interval) -> None:
        self.course = course = Course(interval)
        lumas = [prepared.luma for prepared in course.frames]
        self._overlay = find_overlay(lumas, course.step, course.bars, course.earlier.frame.layout.peak)
        frames = course.frames[0], course.earlier, course.later, course.frames[-1]
        self.guide = course.guide(frames, clear_view(self._overlay, *course.guide_level))
        self.share_at = course.share_at

    def picture(self, share: float) -> Planes:
        earlier, later = self.course.earlier, self.course.later
        planes = render(earlier, later, self.guide, self.course.paths(self.guide, share), share)
        if self._overlay is not None:
            keep_overlay(self._overlay, planes, earlier.frame.planes, later.frame.planes)
        return planes
