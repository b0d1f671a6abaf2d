"""The stage. Matches are offered to the draft as motion candidates, and drawn over it where it still lacks them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from framefill.frame import Planes
from framefill.motion.pyramid import MARGIN, Floats
from framefill.synthesis.stages.scene_flow import ALIKE, scene_flow, vote
from framefill.synthesis.stages.second_search.colour import colours_of, reduced
from framefill.synthesis.stages.second_search.compositing import composite
from framefill.synthesis.stages.second_search.search import Findings, search
from framefill.synthesis.stages.second_search.splatting import splat
from framefill.synthesis.stages.stage import Draft, References, Stage, log

MANY, MISTAKEN = 100, 0.25  # If this fraction of so many trusted seeds turn out to be the scene, the search is redone.
UNEVEN = 1.3  # Thin things can capture the flow, and so the latents. Those may depart from the times by this factor.


@dataclass(frozen=True)
class SecondSearch(Stage):
    found: Findings

    @classmethod
    def analyse(cls, references: References) -> Self | None:
        fit = references.fit
        scenes = [flow.plain for flow in map(scene_flow, fit.steps, fit.frames, fit.frames[1:])]
        found = _search(references, scenes[0], scenes[int(fit.has_outer[0])], scenes[-1])
        if found and len(trusted := found.trusted) >= MANY:
            # Thin things may have captured all of the flow, so that the scene's motion was not even on offer.
            other = vote(fit.step, fit.earlier, fit.later, trusted["shift"]).plain
            there = other[(trusted["y"] - MARGIN) // 8, (trusted["x"] - MARGIN) // 8]
            to_new, to_old = (np.abs(there - trusted[name]).sum(1) for name in ("shift", "scene"))
            if np.count_nonzero((to_new < ALIKE) & (to_old > 2 * ALIKE)) > MISTAKEN * len(trusted):
                found = _search(references, scenes[0], other, scenes[-1])
        if not found:
            return None
        log(references, "second-search: %d seeds vote, and %d are trusted", len(found.trajectories), len(found.trusted))
        return cls(found)

    def remove(self, references: References) -> References:
        return references.changed(claims=self.found.claims, trajectories=self.found.trajectories)

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        (_, earlier, later, _), seeds = draft.references.erased, self.found.trusted
        if not len(seeds):
            return planes
        picture = reduced(replace(earlier.frame, planes=planes), earlier.levels.first)
        maps, offsets = np.zeros(picture.shape, np.uint8), np.empty((len(seeds), 2, 2), np.float32)
        path = draft.references.fit.coefficients(draft.phase)
        if splat(seeds, path, colours_of(earlier), colours_of(later), picture, maps, offsets):
            composite(planes, maps, offsets, draft.phase, (earlier, later))
        return planes


def _search(references: References, leading: Floats, scene: Floats, trailing: Floats) -> Findings | None:
    fit, masks = references.fit, (references.inside, references.analysis.clear)
    back, beyond = map(_span, fit.spans, fit.time_spans)
    flows = (fit.step.forward, scene, -leading), (fit.step.backward, -scene, trailing)
    return search(tuple(map(colours_of, references.erased)), (back, beyond), flows, masks, fit.step.scale)


def _span(by_latent: float, by_time: float) -> float:
    return float(min(max(by_latent, by_time / UNEVEN), by_time * UNEVEN))
