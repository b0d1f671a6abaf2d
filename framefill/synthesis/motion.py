"""`--method motion`: a draft by motion compensation along LQR trajectories, and the stages that improve on it."""

from framefill.frame import Planes
from framefill.motion.compensate import compensate
from framefill.synthesis.interval import Curve, Interval
from framefill.synthesis.model.stage import Model
from framefill.synthesis.refiner.inference import Refiner
from framefill.synthesis.stages.deflicker import Deflicker
from framefill.synthesis.stages.fallback.stage import Fallback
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
# They draw from back to front, and the model and the fallback come between these two.
SCENE, OVERLAYS = ("refiner", "second-search"), ("translucent", "static", "letterbox", "grain")


class MotionCurve(Curve):
    def __init__(self, interval: Interval) -> None:
        fit = TrajectoryFit(interval)
        references, self._stages = References.of(interval, fit), {}
        for name, kind in STAGES.items():
            if name in interval.stages and (stage := kind.analyse(references)):
                references, self._stages[name] = stage.amend(references), stage
        self._references, self.phase_at = references, fit.phase_at
        self._candidates_at = fit.candidates(references.analysis, references.trajectories)
        self._middle: dict[float, tuple[Planes, Draft]] = {}
        if interval.model_everywhere:
            self._stages["model"] = Model()
            return
        fallback = Fallback.find(references, self._draw_middle)
        if interval.model and (model := Model.find(references, self._draw_middle, fallback)):
            self._stages["model"], fallback = model, fallback and model.remaining(fallback, self._draw_middle()[1])
        if fallback:
            self._stages["fallback"], self.lost_area = fallback, float(fallback.lost.mean())

    def draft(self, phase: float) -> tuple[Planes, Draft]:
        references = self._references
        for stage in self._stages.values():
            references = stage.adjust(references, phase)
        (_, earlier, later, _), candidates = references.frames, self._candidates_at(phase)
        planes = compensate(earlier, later, references.analysis, candidates, phase)
        return planes, Draft(references, candidates, phase)

    def picture(self, phase: float) -> Planes:
        kept = self._middle.pop(phase, None)
        planes, draft = kept or self._scene(phase)
        return self._applied(("model", "fallback", *OVERLAYS), planes, draft)

    def _draw_middle(self) -> tuple[Planes, Draft]:
        """Most jobs want this very picture next, so it is kept until then."""
        fit = self._references.fit
        phase = self.phase_at((fit.earlier.frame.time + fit.later.frame.time) / 2)
        if phase not in self._middle:
            self._middle[phase] = self._scene(phase)
        return self._middle[phase]

    def _scene(self, phase: float) -> tuple[Planes, Draft]:
        planes, draft = self.draft(phase)
        return self._applied(SCENE, planes, draft), draft

    def _applied(self, names: tuple[str, ...], planes: Planes, draft: Draft) -> Planes:
        for stage in filter(None, map(self._stages.get, names)):
            planes = stage.apply(planes, draft)
        return planes
