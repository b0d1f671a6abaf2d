"""`--method motion`: a draft by motion compensation along LQR trajectories, and the stages that improve on it."""

from functools import cache
from pkgutil import resolve_name

from framefill.frame import Planes
from framefill.motion.compensate import compensate
from framefill.settings.methods import STAGES
from framefill.synthesis.interval import Interval
from framefill.synthesis.stages.stage import Draft, References, Stage
from framefill.synthesis.trajectory_fit import TrajectoryFit


@cache
def stage_types(names: frozenset[str]) -> list[type[Stage]]:
    return [resolve_name(f"framefill.synthesis.{home}") for name, home in STAGES.items() if name in names]


class MotionCurve:
    def __init__(self, interval: Interval) -> None:
        fit = TrajectoryFit(interval)
        references, self._stages = References(interval, fit, fit.references), []
        for kind in stage_types(interval.stages):
            if stage := kind.analyse(references):
                references = stage.remove(references)
                self._stages.append(stage)
        self._references, self.phase_at = references, fit.phase_at
        self._candidates_at = fit.candidates(references.analysis, references.trajectories)

    def draft(self, phase: float) -> tuple[Planes, Draft]:
        references = self._references
        for stage in self._stages:
            references = stage.adjust(references, phase)
        (_, earlier, later, _), candidates = references.frames, self._candidates_at(phase)
        planes = compensate(earlier, later, references.analysis, candidates, phase)
        return planes, Draft(references, candidates, phase)

    def picture(self, phase: float) -> Planes:
        planes, draft = self.draft(phase)
        for stage in reversed(self._stages):
            planes = stage.apply(planes, draft)
        return planes
