"""The stage. Matches are offered to the draft as motion candidates, and drawn over it where it still lacks them."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Planes
from framefill.jit.simd import ROW
from framefill.motion.blend_weights import UNEXPLAINED, Claims
from framefill.motion.pyramid import MARGIN, Floats
from framefill.motion.trajectories import TRUST, UNIT
from framefill.pixels.regions import grown, square
from framefill.synthesis.stages.colours import colours_of, reduced
from framefill.synthesis.stages.scene_flow import ALIKE, scene_flow, vote
from framefill.synthesis.stages.second_search.drawing import claim, composite, splat
from framefill.synthesis.stages.second_search.matching import match
from framefill.synthesis.stages.second_search.seeds import find_seeds
from framefill.synthesis.stages.stage import Draft, References, Stage, log

VOTE, TRUSTED_VOTE = 0.05, 0.15  # of a match, and what trust adds, against 1 for a patch of the optical flow
NEAR = 2  # squares round a seed in which its claim can matter
MANY, MISTAKEN = 100, 0.25  # If this fraction of so many trusted seeds turn out to be the scene, the search is redone.
UNEVEN = 1.3  # Thin things can capture the flow, and so the latents. Those may depart from the times by this factor.


@dataclass(frozen=True)
class SecondSearch(Stage):
    """The `trusted` seeds, the `trajectories` of all matches that have a vote, and their `claims`."""

    trusted: NDArray[np.void]
    trajectories: Floats
    claims: Claims

    @classmethod
    def analyse(cls, references: References) -> Self | None:
        fit = references.fit
        scenes = [flow.plain for flow in map(scene_flow, fit.flows, fit.frames, fit.frames[1:])]
        found = cls._search(references, scenes[0], scenes[int(fit.has_outer[0])], scenes[-1])
        if found and len(trusted := found.trusted) >= MANY:
            # Thin things may have captured all of the flow, so that the scene's motion was not even on offer.
            other = vote(fit.flow, fit.earlier, fit.later, trusted["shift"]).plain
            there = other[(trusted["y"] - MARGIN) // 8, (trusted["x"] - MARGIN) // 8]
            to_new, to_old = (np.abs(there - trusted[name]).sum(1) for name in ("shift", "scene"))
            if np.count_nonzero((to_new < ALIKE) & (to_old > 2 * ALIKE)) > MISTAKEN * len(trusted):
                found = cls._search(references, scenes[0], other, scenes[-1])
        if found:
            counts = len(found.trajectories), len(found.trusted)
            log(references, "second-search: %d seeds vote, and %d are trusted", *counts)
        return found

    @classmethod
    def _search(cls, references: References, leading: Floats, scene: Floats, trailing: Floats) -> Self | None:
        """It is given the scene's motion before the gap, in it and after it."""
        fit, masks = references.fit, (references.fit.inside(references.bars), references.clear)
        back, beyond = map(_span, fit.spans, fit.time_spans)
        before, earlier, later, after = frames = tuple(map(colours_of, references.sources))
        # Without the outer frame on its side, the other one tells what is only hidden for a moment.
        flows = fit.flow.forward, scene, -leading
        own = find_seeds((earlier, later, before if back else after), flows, back or -1 - beyond, masks)
        if not own.used:
            return None
        flows = fit.flow.backward, -scene, trailing
        others = find_seeds((later, earlier, after if beyond else before), flows, beyond or -1 - back, masks)
        matched = own.seeds[: match(frames, (back, beyond), own, others)]
        trusted, maps = matched[matched["trust"] > 0], np.zeros((2, 4, *masks[0].shape), np.uint8)
        for side, seeds in enumerate((own, others)):
            cv2.blur(cv2.dilate(seeds.unexplained, square(3)), (3, 3), maps[side, UNEXPLAINED])
        claim(trusted, earlier, later, maps)
        claims = Claims(maps, grown((own.grid >= 0) | (others.grid >= 0), 2 * NEAR + 1))
        return cls(trusted, _trajectories(matched[matched["vote"] > 0], back, beyond, fit.flow.scale), claims)

    def amend(self, references: References) -> References:
        return replace(references, claims=self.claims, trajectories=(*references.trajectories, self.trajectories))

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        (_, earlier, later, _), seeds = draft.references.sources, self.trusted
        if not len(seeds):
            return planes
        picture = reduced(replace(earlier.frame, planes=planes), earlier.pyramid.first)
        maps, offsets = np.zeros(picture.shape, np.uint8), np.empty((len(seeds), 2, 2), np.float32)
        path = draft.references.fit.coefficients(draft.phase)
        if splat(seeds, path, colours_of(earlier), colours_of(later), picture, maps, offsets):
            composite(planes, maps, offsets, draft.phase, earlier, later)
        return planes


def _trajectories(seeds: NDArray[np.void], back: float, beyond: float, scale: int) -> Floats:
    rows, start = np.zeros((len(seeds), ROW), np.float32), np.column_stack([seeds["x"], seeds["y"]]) - MARGIN
    chord, before, after = seeds["shift"], seeds["bends"][:, 0], seeds["bends"][:, 1]
    rows[:, :UNIT] = scale * np.hstack(
        [start, before - back * chord, chord, after + (1 + beyond) * chord, before, after]
    )
    rows[:, UNIT], rows[:, TRUST] = 1, seeds["vote"] * (VOTE + TRUSTED_VOTE * seeds["trust"])
    return rows


def _span(by_latent: float, by_time: float) -> float:
    return float(min(max(by_latent, by_time / UNEVEN), by_time * UNEVEN))
