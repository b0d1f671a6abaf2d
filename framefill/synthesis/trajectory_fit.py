"""LQR along motion paths: each patch's positions in four frames are the samples, and the latent is the tangent."""

from collections.abc import Callable, Sequence

import numpy as np

from framefill.manifold.embedding import embed, phase_curve, seconds_between
from framefill.manifold.regression import quadratic_weights
from framefill.motion.blend_weights import NO_CLAIMS, AnalysisFrames, Claims
from framefill.motion.candidates import PathCoefficients, choose_candidates
from framefill.motion.estimation import FramePyramid
from framefill.motion.pyramid import Floats, unpad
from framefill.motion.trajectories import follow
from framefill.synthesis.interval import Interval

REACH = 2  # frames on each side that shape a path
_STEPS = 8
_RIDGE = 1e-9  # λQ. The parabola passes through its samples; each trajectory shrinks its own bend instead.


class TrajectoryFit:
    """The paths that an interval's patches take. `frames` are the two to four that shape them."""

    def __init__(self, interval: Interval) -> None:
        first = max(interval.left - REACH + 1, 0)
        frames, left = interval.frames[first : interval.left + REACH + 1], interval.left - first
        steps = interval.steps[first : first + len(frames) - 1]
        self.frames, self.earlier, self.later, self.step = frames, frames[left], frames[left + 1], steps[left]
        self.references = frames[0], self.earlier, self.later, frames[-1]  # An inner one stands in for a missing one.
        self.bars = self.earlier.bars.shared_with(self.later.bars)
        self._times, self._left = [prepared.frame.time for prepared in frames], left
        latents = embed([step.distance for step in steps])
        self.phase_at = phase_curve(self._times, latents, left)

        length = latents[left + 1] - latents[left]
        spans = (latents[left] - latents[0]) / length, (latents[-1] - latents[left + 1]) / length
        self._outer_latents = -(spans[0] or 1), 1 + (spans[1] or 1)
        self.steps, self.spans = steps, spans  # The latent distance to each outer frame is in intervals, or 0.
        self.has_outer = spans[0] > 0, spans[1] > 0

    def progress_at(self, phase: float) -> float:
        """The inverse of `phase_at`, as a part of the interval's time."""
        start, end = self._times[self._left : self._left + 2]
        phases = [self.phase_at(start + (end - start) * step / _STEPS) for step in range(_STEPS + 1)]
        return float(np.interp(phase, phases, np.linspace(0, 1, _STEPS + 1)))

    @property
    def time_spans(self) -> tuple[float, float]:
        """As `spans`, but by the frames' times."""
        before, start, end, after = (seconds_between(self._times[0], source.frame.time) for source in self.references)
        return (start - before) / (end - start), (after - end) / (end - start)

    @property
    def analysis_level(self) -> tuple[tuple[int, ...], int]:
        """Its padded shape, and how many pixels of the picture one of its own spans."""
        return self.earlier.levels.largest.shape, self.step.scale

    def analysis(self, frames: Sequence[FramePyramid], clear: Floats, claims: Claims = NO_CLAIMS) -> AnalysisFrames:
        """`frames` are the four round the gap, as they are warped from."""
        before, first, second, after = frames
        levels = before.levels.largest, first.levels.largest, second.levels.largest, after.levels.largest
        occlusion = self.earlier.preset.occlusion and len(self.frames) == 2 * REACH
        return AnalysisFrames(levels, clear, self.step.scale, occlusion, claims)

    def candidates(self, analysis: AnalysisFrames, further: Floats | None = None) -> Callable[[float], Floats]:
        """What chooses them at each phase. `further` trajectories vote too, as if found in both frames."""
        before, after = self.has_outer
        voters = follow(self.steps[0] if before else None, self.step, self.steps[-1] if after else None, self.spans)
        voters = voters if further is None else np.concatenate([further, voters, further])
        shape, most = unpad(analysis.clear).shape, self.earlier.preset.candidates
        return lambda phase: choose_candidates(voters, self.coefficients(phase), shape, analysis.scale, most)

    def coefficients(self, phase: float) -> PathCoefficients:
        """Regress on the inner frames and each outer one. Bends are 0 in the inner frames, so one weight is left."""
        if self.earlier.preset.bitexact:
            sampled = np.array([[0, 1, outer] for outer in self._outer_latents])[..., None]
            before, after = quadratic_weights(sampled, np.array([phase]), _RIDGE)[:, 2]
        else:  # The same in Lagrange's form, which is quicker and may round differently.
            before, after = _lagrange(phase, self._outer_latents[0]), _lagrange(phase, self._outer_latents[1])
        # The parabola through the frame before fades into the one through the frame after, so paths have no kinks.
        fade = (1 - phase, phase) if all(self.has_outer) else self.has_outer
        return PathCoefficients(np.float32(phase), np.float32(before * fade[0]), np.float32(after * fade[1]))


def _lagrange(phase: float, outer: float) -> float:
    """The weight of a sample at `outer`, beside those at 0 and 1."""
    return phase * (phase - 1) / (outer * (outer - 1))
