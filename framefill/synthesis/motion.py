"""`--method motion`: a draft by motion compensation along LQR trajectories, and the stages that improve on it."""

from framefill.frame import Planes
from framefill.motion.compensate import compensate
from framefill.synthesis.interval import Curve, Interval
from framefill.synthesis.refiner.inference import Refiner
from framefill.synthesis.stages.deflicker import Deflicker
from framefill.synthesis.stages.grain import Grain
from framefill.synthesis.stages.letterbox import Letterbox
from framefill.synthesis.stages.overlays.opaque import StaticOverlay
from framefill.synthesis.stages.overlays.translucent import TranslucentOverlays
from framefill.synthesis.stages.second_search.stage import SecondSearch
from framefill.synthesis.stages.stage import Draft, References, Stage
from framefill.synthesis.trajectory_fit import TrajectoryFit

# Each is analysed with what those before it have added to the references.
STAGES: dict[str, type[Stage]] = {
    "letterbox": Letterbox,
    "translucent": TranslucentOverlays,
    "static": StaticOverlay,
    "second-search": SecondSearch,
    "deflicker": Deflicker,
    "refiner": Refiner,
    "grain": Grain,
}
BACK_TO_FRONT = ("refiner", "second-search", "translucent", "static", "letterbox", "grain")


class MotionCurve(Curve):
    def __init__(self, interval: Interval) -> None:
        fit = TrajectoryFit(interval)
        references, self._stages = References.of(interval, fit), {}
        for name, kind in STAGES.items():
            if name in interval.stages and (stage := kind.analyse(references)):
                references, self._stages[name] = stage.amend(references), stage
        self._references, self.phase_at = references, fit.phase_at
        self._candidates_at = fit.candidates(references.analysis, references.trajectories)

    def draft(self, phase: float) -> tuple[Planes, Draft]:
        references = self._references
        for stage in self._stages.values():
            references = stage.adjust(references, phase)
        (_, earlier, later, _), candidates = references.frames, self._candidates_at(phase)
        planes = compensate(earlier, later, references.analysis, candidates, phase)
        return planes, Draft(references, candidates, phase)

    def picture(self, phase: float) -> Planes:
        planes, draft = self.draft(phase)
        for stage in filter(None, map(self._stages.get, BACK_TO_FRONT)):
            planes = stage.apply(planes, draft)
        return planes
