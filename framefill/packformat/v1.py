"""What version 1 of the packed format predicts a dropped frame from. Stored files hold corrections to these pictures.

Nothing here may change its results by more than rounding, and nor may what it shares with the main command:

- `motion/` and `jit/`, as far as `PRESET` uses them;
- in `synthesis/`: `trajectory_fit`, `lqr` and `blend`;
- in `manifold/`: `embedding` and `regression`;
- `pixels/alpha`, and `pipeline/gaps`.

Before one of those changes its results, copy it into this package. `tests/packing/stored/` tells when that is needed.
"""

from framefill.frame import Planes
from framefill.motion.compensate import compensate
from framefill.motion.masks import clear_view
from framefill.motion.presets import Preset
from framefill.packformat.v1_captions import find_overlay, keep_overlay
from framefill.synthesis.blend import BlendCurve
from framefill.synthesis.interval import Curve, Interval
from framefill.synthesis.lqr import LinearCurve, LqrCurve
from framefill.synthesis.methods import Method
from framefill.synthesis.trajectory_fit import TrajectoryFit

PRESET = Preset(240_000, 8, (1, 2, 3), 2_500, 3, occlusion=True, merged=1.0, prefers_scene=False)


class MotionCurveV1(Curve):
    """Motion compensation with no stages, and its own rule for captions."""

    def __init__(self, interval: Interval) -> None:
        self._fit = fit = TrajectoryFit(interval)
        lumas = [prepared.luma for prepared in fit.frames]
        self._overlay = find_overlay(lumas, fit.flow, fit.bars, fit.earlier.frame.layout.peak)
        self._analysis = fit.analysis(fit.references, clear_view(self._overlay, *fit.analysis_level))
        self.phase_at, self._candidates_at = fit.phase_at, fit.candidates(self._analysis)

    def picture(self, phase: float) -> Planes:
        earlier, later = self._fit.earlier, self._fit.later
        planes = compensate(earlier, later, self._analysis, self._candidates_at(phase), phase)
        if self._overlay is not None:
            keep_overlay(self._overlay, planes, earlier.frame.planes, later.frame.planes)
        return planes


METHODS = {  # A file stores its method as a place in this table.
    "motion": Method(MotionCurveV1, reach=2),
    "lqr": Method(LqrCurve, reach=4),
    "linear": Method(LinearCurve, reach=4),
    "blend": Method(BlendCurve, reach=1),
}
