"""LQR along motion paths: each patch's positions in four frames are the samples, and the latent is the tangent."""

from collections.abc import Callable, Sequence

import numpy as np

from framefill.manifold.embedding import embed, phase_curve
from framefill.motion.blend_weights import NO_CLAIMS, AnalysisFrames, Claims
from framefill.motion.candidates import PathCoefficients, choose_candidates
from framefill.motion.estimation import FramePyramid
from framefill.motion.letterbox import Bars
from framefill.motion.masks import clear_inside
from framefill.motion.pyramid import Floats, unpad
from framefill.motion.trajectories import follow
from framefill.synthesis.interval import Interval

REACH = 2  # frames on each side that shape a path
_STEPS = 8


class TrajectoryFit:
    """The paths that an interval's patches take. `frames` are the two to four that shape them."""

    def __init__(self, interval: Interval) -> None:
        first = max(interval.left - REACH + 1, 0)
        frames, left = interval.frames[first : interval.left + REACH + 1], interval.left - first
        flows = interval.flows[first : first + len(frames) - 1]
        self.frames, self.earlier, self.later, self.flow = frames, frames[left], frames[left + 1], flows[left]
        self.references = frames[0], self.earlier, self.later, frames[-1]  # An inner one stands in for a missing one.
        self.bars = self.earlier.bars.shared_with(self.later.bars)
        self._times, self._left = [prepared.frame.time for prepared in frames], left
        latents = embed([flow.distance for flow in flows])
        self.phase_at = phase_curve(self._times, latents, left)

        length = latents[left + 1] - latents[left]
        spans = (latents[left] - latents[0]) / length, (latents[-1] - latents[left + 1]) / length
        self._outer_latents = -(spans[0] or 1), 1 + (spans[1] or 1)
        self.flows, self.spans = flows, spans  # The latent distance to each outer frame is in intervals, or 0.
        self.has_outer = spans[0] > 0, spans[1] > 0

    def progress_at(self, phase: float) -> float:
        """The inverse of `phase_at`, as a part of the interval's time."""
        start, end = self._times[self._left : self._left + 2]
        phases = [self.phase_at(start + (end - start) * step / _STEPS) for step in range(_STEPS + 1)]
        return float(np.interp(phase, phases, np.linspace(0, 1, _STEPS + 1)))

    @property
    def time_spans(self) -> tuple[float, float]:
        """As `spans`, but by the frames' times."""
        before, start, end, after = (float(source.frame.time - self._times[0]) for source in self.references)
        return (start - before) / (end - start), (after - end) / (end - start)

    @property
    def analysis_level(self) -> tuple[tuple[int, ...], int]:
        """Its padded shape, and how many pixels of the picture one of its own spans."""
        return self.earlier.pyramid.largest.shape, self.flow.scale

    def inside(self, bars: Bars) -> Floats:
        """The analysis level with 1 within the bars."""
        return clear_inside(bars, self.earlier.frame.planes[0].shape, *self.analysis_level)

    def analysis(self, frames: Sequence[FramePyramid], clear: Floats, claims: Claims = NO_CLAIMS) -> AnalysisFrames:
        """`frames` are the four round the gap, as they are warped from."""
        before, first, second, after = (frame.pyramid.largest for frame in frames)
        occlusion = self.earlier.preset.occlusion and len(self.frames) == 2 * REACH
        return AnalysisFrames((before, first, second, after), clear, self.flow.scale, occlusion, claims)

    def candidates(self, analysis: AnalysisFrames, further: Sequence[Floats] = ()) -> Callable[[float], Floats]:
        """What chooses them at each phase. `further` trajectories vote too, as if found in both frames."""
        before, after = self.has_outer
        voters = follow(self.flows[0] if before else None, self.flow, self.flows[-1] if after else None, self.spans)
        voters = np.concatenate([*further, voters, *further]) if further else voters
        shape, most = unpad(analysis.clear).shape, self.earlier.preset.candidates
        return lambda phase: choose_candidates(voters, self.coefficients(phase), shape, analysis.scale, most)

    def coefficients(self, phase: float) -> PathCoefficients:
        """Regress on the inner frames and each outer one. Bends are 0 in the inner frames, so one weight is left."""
        before, after = (_lagrange(phase, outer) for outer in self._outer_latents)
        # The parabola through the frame before fades into the one through the frame after, so paths have no kinks.
        fade = (1 - phase, phase) if all(self.has_outer) else self.has_outer
        return PathCoefficients(np.float32(phase), np.float32(before * fade[0]), np.float32(after * fade[1]))


def _lagrange(phase: float, outer: float) -> float:
    """LQR's weight of a sample at `outer`, beside those at 0 and 1. With no ridge, the parabola passes through all."""
    return phase * (phase - 1) / (outer * (outer - 1))
