"""The picture along motion paths, with what paths alone would lose: still things, and small fast ones."""

from dataclasses import replace

import numpy as np

from framefill.frame import Planes
from framefill.motion.overlay import clear_view, with_bars
from framefill.motion.render import render
from framefill.motion.step import Prepared, prepare_for
from framefill.retouching.borders import keep_bars, view_inside, without_bars
from framefill.retouching.lighting import find_lighting
from framefill.retouching.posts import keep_posts
from framefill.retouching.sheer import find_veils
from framefill.retouching.sprites import find_sprites
from framefill.retouching.stills import find_stills
from framefill.synthesis.course import Course
from framefill.synthesis.interval import Interval

ASTIR = 1.0  # pixels in a step. The latents of a stiller scene are mostly noise.


class RetouchedCurve:
    """What is fixed to the screen is lifted off the two frames, and laid over each picture that is drawn from them."""

    def __init__(self, interval: Interval) -> None:
        self._course = course = Course(interval)
        self._interval, self.share_at = interval, course.share_at
        frames, steps, left = interval.frames, interval.steps, interval.left
        self._retouches = course.earlier.tier.retouches
        self._veils = find_veils(frames, steps, left) if self._retouches else []
        self._stills = find_stills(frames, steps, left, self._veils)
        ends = self._lifted(course.earlier), self._lifted(course.later)
        self._frames = [course.frames[0], *(without_bars(end, course.bars) for end in ends), course.frames[-1]]
        shape = course.earlier.frame.planes[0].shape
        if self._stills:
            clear = clear_view(with_bars(self._stills.mask, course.bars, shape), *course.guide_level)
        else:
            clear = view_inside(course.bars, shape, *course.guide_level)
        self._guide = course.guide(self._frames, clear)
        self._lighting = find_lighting(frames, steps, left) if self._retouches else None
        self._sprites = find_sprites(self._guide, steps, left, ends) if self._retouches else []

    def picture(self, share: float) -> Planes:
        course = self._course
        planes = self._drawn(share)
        if self._sprites:
            moment = course.moment(share) if course.step.distance > ASTIR else course.timely_moment(share)
            for sprite in self._sprites:
                sprite.draw(planes, moment)
        for veil in self._veils:
            veil.lay(planes)
        ends = course.earlier.frame.planes, course.later.frame.planes
        if self._stills:
            self._stills.lay(planes, *ends, share)
        if self._retouches:
            keep_posts(planes, self._interval.frames, course.step, self._interval.left, share)
        keep_bars(course.bars, planes, *ends)
        return planes

    def _drawn(self, share: float) -> Planes:
        course, guide, frames = self._course, self._guide, self._frames
        if self._lighting:
            frames = self._lighting.at(share, frames)
            guide = course.guide(frames, guide.clear)
        draft = render(frames[1], frames[2], guide, paths := course.paths(guide, share), share, hurries=True)
        if not course.earlier.tier.refines:
            return draft
        from framefill.refining.refiner import refine

        facts = np.array([course.progress_at(share), share, *course.has_outer, guide.scale], np.float32)
        return refine(draft, frames, guide, paths, facts)

    def _lifted(self, end: Prepared) -> Prepared:
        if not self._veils and (self._stills is None or self._stills.captions is None):
            return end
        planes = tuple(plane.copy() for plane in end.frame.planes)
        for layer in filter(None, (*self._veils, self._stills)):
            layer.lift(planes)
        return prepare_for(replace(end.frame, planes=planes), end.tier)
