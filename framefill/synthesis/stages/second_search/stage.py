"""The stage. Matches are offered to the draft as motion candidates, and drawn over it where it still lacks them."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Planes
from framefill.motion.blend_weights import UNEXPLAINED, Claims
from framefill.motion.pyramid import MARGIN, Floats
from framefill.motion.trajectories import TRUST, UNIT
from framefill.pixels.regions import grown
from framefill.synthesis.stages.scene_flow import ALIKE, scene_flow, vote
from framefill.synthesis.stages.second_search.colour import colours_of, reduced
from framefill.synthesis.stages.second_search.compositing import composite
from framefill.synthesis.stages.second_search.matching import match
from framefill.synthesis.stages.second_search.seeds import Seeds, find_seeds
from framefill.synthesis.stages.second_search.splatting import claim, splat
from framefill.synthesis.stages.second_search.template import make_template
from framefill.synthesis.stages.stage import Draft, References, Stage, log

VOTE, TRUSTED_VOTE = 0.05, 0.15  # of a match, and what trust adds, against 1 for a patch of the optical flow
MANY, MISTAKEN = 100, 0.25  # If this fraction of so many trusted seeds turn out to be the scene, the search is redone.
UNEVEN = 1.3  # Thin things can capture the flow, and so the latents. Those may depart from the times by this factor.


@dataclass(frozen=True)
class SecondSearch(Stage):
    """`spans` are the distances to the outer frames, in intervals."""

    seeds: tuple[Seeds, Seeds]
    spans: tuple[float, float]
    matches: NDArray[np.void]
    trusted: NDArray[np.void]

    @classmethod
    def analyse(cls, references: References) -> Self | None:
        fit = references.fit
        scenes = list(map(scene_flow, fit.steps, fit.frames, fit.frames[1:]))
        found = cls._search(references, scenes[0], scenes[int(fit.has_outer[0])], scenes[-1])
        if found and len(trusted := found.trusted) >= MANY:
            # Thin things may have captured all of the flow, so that the scene's motion was not even on offer.
            other = vote(fit.step, fit.earlier, fit.later, trusted["shift"]).winners()
            there = other[(trusted["y"] - MARGIN) // 8, (trusted["x"] - MARGIN) // 8]
            to_new, to_old = (np.abs(there - trusted[name]).sum(1) for name in ("shift", "scene"))
            if np.mean((to_new < ALIKE) & (to_old > 2 * ALIKE)) > MISTAKEN:
                found = cls._search(references, scenes[0], other, scenes[-1])
        if found:
            log(references, "second-search: matches %d seeds, and trusts %d", len(found.matches), len(found.trusted))
        return found

    @classmethod
    def _search(cls, references: References, leading: Floats, scene: Floats, trailing: Floats) -> Self | None:
        fit, clear = references.fit, (references.inside, references.analysis.clear)
        before, earlier, later, after = frames = list(map(colours_of, references.erased))
        back, beyond = map(_span, fit.spans, fit.time_spans)
        # Without the outer frame on its side, the other one tells what is only hidden for a moment.
        flows = fit.step.forward, scene, -leading
        own = find_seeds((earlier, later, before if back else after), flows, back or -1 - beyond, clear)
        if not own.used:
            return None
        flows = fit.step.backward, -scene, trailing
        others = find_seeds((later, earlier, after if beyond else before), flows, beyond or -1 - back, clear)
        matches = match(frames, (back, beyond), own, others)
        return cls((own, others), (back, beyond), matches, matches[matches["trust"] > 0])

    def remove(self, references: References) -> References:
        earlier, later = map(colours_of, references.erased[1:3])
        maps = np.zeros((2, 4, *earlier.shape[1:]), np.uint8)
        for side, seeds in enumerate(self.seeds):
            cv2.blur(grown(seeds.unexplained, 3), (3, 3), maps[side, UNEXPLAINED])
        claim(self.trusted, make_template(earlier), later, maps, np.zeros_like(maps[:, 0], np.uint16))
        near = grown((self.seeds[0].grid >= 0) | (self.seeds[1].grid >= 0), 5)
        return references.updated(claims=Claims(maps, near), trajectories=self._trajectories(references))

    def _trajectories(self, references: References) -> Floats:
        voters, (back, beyond) = self.matches[self.matches["vote"] > 0], self.spans
        start, chord = np.column_stack([voters["x"], voters["y"]]) - MARGIN, voters["shift"]
        rows, (before, after) = np.zeros((len(voters), 16), np.float32), voters["swerves"].swapaxes(0, 1)
        rows[:, :UNIT] = np.hstack([start, before - back * chord, chord, after + (1 + beyond) * chord, before, after])
        rows *= references.analysis.scale
        rows[:, UNIT], rows[:, TRUST] = 1, voters["vote"] * (VOTE + TRUSTED_VOTE * voters["trust"])
        return rows

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        (_, earlier, later, _), seeds = draft.references.erased, self.trusted
        if not len(seeds):
            return planes
        phase, *bends = draft.references.fit.coefficients(draft.phase)
        travels = phase * seeds["shift"] + np.array(bends) @ seeds["swerves"]
        picture = reduced(replace(earlier.frame, planes=planes), min(earlier.levels))
        maps, ranks = np.zeros_like(picture), np.zeros_like(picture[0], np.uint16)
        if splat(seeds, travels, make_template(colours_of(earlier)), colours_of(later), picture, maps, ranks):
            composite(planes, maps, np.stack([-travels, seeds["shift"] - travels], 1), draft.phase, (earlier, later))
        return planes


def _span(by_latent: float, by_time: float) -> float:
    return min(max(by_latent, by_time / UNEVEN), by_time * UNEVEN)
