"""The stage. Matches are offered to the draft as motion candidates, and drawn over it where it still lacks them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Planes
from framefill.jit.kernels import brief_kernel
from framefill.jit.simd import ROW
from framefill.motion.blend_weights import UNEXPLAINED, Claims
from framefill.motion.pyramid import MARGIN, Floats
from framefill.motion.trajectories import AFTER, BEFORE, BEND_AFTER, BEND_BEFORE, CHORD, START, TRUST, UNIT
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
        scenes = [flow.plain for flow in map(scene_flow, fit.steps, fit.frames, fit.frames[1:])]
        found = cls._search(references, scenes[0], scenes[int(fit.has_outer[0])], scenes[-1])
        if found and len(trusted := found.trusted) >= MANY:
            # Thin things may have captured all of the flow, so that the scene's motion was not even on offer.
            other = vote(fit.step, fit.earlier, fit.later, trusted["shift"]).plain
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
        return cls((own, others), (back, beyond), *match(frames, (back, beyond), own, others))

    def remove(self, references: References) -> References:
        earlier, later = map(colours_of, references.erased[1:3])
        maps = np.zeros((2, 4, *earlier.shape[1:]), np.uint8)
        for side, seeds in enumerate(self.seeds):
            cv2.blur(grown(seeds.unexplained, 3), (3, 3), maps[side, UNEXPLAINED])
        claim(self.trusted, make_template(earlier), later, maps)
        near = grown((self.seeds[0].grid >= 0) | (self.seeds[1].grid >= 0), 5)
        rows = np.zeros((len(self.matches), ROW), np.float32)
        voters = _as_trajectories(self.matches, self.spans, references.fit.step.scale, rows)
        return references.changed(claims=Claims(maps, near), trajectories=rows[:voters])

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        (_, earlier, later, _), seeds = draft.references.erased, self.trusted
        if not len(seeds):
            return planes
        picture = reduced(replace(earlier.frame, planes=planes), earlier.levels.first)
        path, template = draft.references.fit.coefficients(draft.phase), make_template(colours_of(earlier))
        maps, offsets = np.zeros(picture.shape, np.uint8), np.empty((len(seeds), 2, 2), np.float32)
        if splat(seeds, path, template, colours_of(later), picture, maps, offsets):
            composite(planes, maps, offsets, draft.phase, (earlier, later))
        return planes


@brief_kernel
def _as_trajectories(matches: Any, spans: tuple[float, float], scale: int, rows: Floats) -> int:
    """Fill a row for each match that has a vote, and return how many there are."""
    count = 0
    for seed in matches:
        if seed.vote > 0:
            row, count = rows[count], count + 1
            for axis in range(2):
                chord, before, after = (
                    seed.shift[axis] * scale,
                    seed.swerves[0, axis] * scale,
                    seed.swerves[1, axis] * scale,
                )
                row[START + axis], row[CHORD + axis] = ((seed.y if axis else seed.x) - MARGIN) * scale, chord
                row[BEFORE + axis], row[AFTER + axis] = before - spans[0] * chord, after + (1 + spans[1]) * chord
                row[BEND_BEFORE + axis], row[BEND_AFTER + axis] = before, after
            row[UNIT], row[TRUST] = 1, seed.vote * (VOTE + TRUSTED_VOTE * seed.trust)
    return count


def _span(by_latent: float, by_time: float) -> float:
    return float(min(max(by_latent, by_time / UNEVEN), by_time * UNEVEN))
