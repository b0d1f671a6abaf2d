"""LQR along motion paths: each patch's positions in four frames are the samples, and the latent is the tangent."""

from fractions import Fraction

import numpy as np

from framefill.frame import Planes
from framefill.manifold.embedding import embed, share_at
from framefill.manifold.regression import quadratic_weights
from framefill.motion.overlay import clear_view, find_overlay, keep_overlay
from framefill.motion.paths import Moment, choose_paths
from framefill.motion.pyramid import unpad
from framefill.motion.render import render
from framefill.motion.tracks import follow
from framefill.motion.weighing import Guide
from framefill.synthesis.interval import Interval

REACH = 2
_RIDGE = 1e-9  # λQ. The parabola passes through its samples; each track shrinks its own bend instead.


def _bend_weight(outer: float, share: float) -> float:
    """How far from its chord a track of unit acceleration is at `share`, by the parabola through latent `outer`."""
    latents = np.array([0.0, 1.0, outer])
    departures = latents * (latents - 1) / 2
    return float(quadratic_weights(latents[:, None], np.array([share]), _RIDGE) @ departures)


class MotionCurve:
    """The pictures of an interval, drawn along the paths that its patches take."""

    def __init__(self, interval: Interval) -> None:
        first = max(interval.left - REACH + 1, 0)
        frames, left = interval.frames[first : interval.left + REACH + 1], interval.left - first
        steps = interval.steps[first : first + len(frames) - 1]
        self._times, self._left = [prepared.frame.time for prepared in frames], left
        self._latents = latents = embed([step.distance for step in steps])
        self._earlier, self._later, self._flow_scale = frames[left], frames[left + 1], steps[left].scale

        length = latents[left + 1] - latents[left]
        spans = (latents[left] - latents[0]) / length, (latents[-1] - latents[left + 1]) / length
        self._outer_latents = -(spans[0] or 1), 1 + (spans[1] or 1)
        before, after = steps[0] if left else None, steps[-1] if left + 1 < len(steps) else None
        self._tracks = follow(before, steps[left], after, spans)

        number = min(self._earlier.levels)
        levels = [prepared.levels[number] for prepared in frames]
        lumas = [prepared.luma for prepared in frames]
        bars = self._earlier.bars.shared_with(self._later.bars)
        self._overlay = find_overlay(lumas, bars, self._earlier.frame.layout.peak, 1 << number)
        self._guide = Guide(
            levels=(levels[0], levels[left], levels[left + 1], levels[-1]),
            clear=clear_view(self._overlay, levels[0].shape, 1 << number),
            scale=1 << number,
            visibility=self._earlier.tier.visibility and len(frames) == 2 * REACH,
        )

    def share_at(self, time: Fraction) -> float:
        return share_at(self._times, self._latents, self._left, time)

    def picture(self, share: float) -> Planes:
        guide, earlier, later = self._guide, self._earlier, self._later
        # The parabola through the frame before fades into the one through the frame after, so paths have no kinks.
        before, after = (_bend_weight(outer, share) for outer in self._outer_latents)
        moment = Moment(np.float32(share), np.float32((1 - share) * before), np.float32(share * after))
        shape = unpad(guide.clear).shape
        paths = choose_paths(self._tracks, moment, shape, guide.scale, self._flow_scale, earlier.tier.paths)
        planes = render(earlier, later, guide, paths, share)
        if self._overlay is not None:
            keep_overlay(self._overlay, planes, earlier.frame.planes, later.frame.planes, share)
        return planes
