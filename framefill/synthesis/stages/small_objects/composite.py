"""Draw small fast things on their own paths, over the background that the other frame shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from framefill.frame import Frame, Plane, Planes
from framefill.jit.simd import PATCH
from framefill.motion.blend_weights import AnalysisFrames
from framefill.motion.candidates import PathCoefficients
from framefill.motion.estimation import FlowPair, FramePyramid
from framefill.motion.pyramid import Floats, unpad
from framefill.pixels.regions import assign, shrink_of, square
from framefill.synthesis.stages.background_motion import scene_motion
from framefill.synthesis.stages.small_objects import detect as s
from framefill.synthesis.stages.stage import Draft, References, Stage, log

MOST_SPRITES = 6
DOUBT, LONE_DOUBT = 0.52, 0.82  # the highest score of a match, with outer frames and without
CLUTTER = 0.3  # With only two frames there may be more, since the place that a thing goes to counts too.
SLOWEST = 5  # in analysis pixels against the scene. The draft follows what is slower.
LONE_CLUTTER, LONE_AREA = 0.05, 8  # the most clutter around a thing that has no match, and its fewest pixels
MISSING = 0.4  # The draft stands if it lacks less than this fraction of a thing.
MOVING = 1.0  # pixels in a step. The latents of a stiller scene are mostly noise.
RIM = 4  # in analysis pixels

Reading = tuple[Frame, Floats, float]  # a frame, the corner (x, y) of a box in it, and its weight


@dataclass(frozen=True)
class SmallObject:
    """A thing in a box, which starts at `corner` in its `home` frame. Vectors are (x, y), towards the `away` frame.

    Attributes:
        cover, around: How much of each pixel of the box it covers, and the same with a rim.
        scene: How the background moves.
        chord: How it moves, or None if it is not in the other frame.
        bends: How far from its line it is in the frame behind, and in the frame beyond.
        backward: Whether its home is the later frame.
    """

    home: Frame
    away: Frame
    corner: Floats
    cover: Plane
    around: Plane
    scene: Floats
    chord: Floats | None
    bends: Floats
    backward: bool

    def draw(self, planes: Planes, coefficients: PathCoefficients) -> None:
        home, away, start, scene = self.home, self.away, self.corner, self.scene
        phase, bends = float(coefficients.phase), np.array(coefficients[1:])
        phase, bends = (1 - phase, bends[::-1]) if self.backward else (phase, bends)
        if self.chord is None:
            _lay(planes, self.around, start + phase * scene, [(away, start + scene, 1)])
            _lay(planes, self.cover * (1 - phase), start + phase * scene, [(home, start, 1)])
            return
        end, now = start + self.chord, start + phase * self.chord + bends @ self.bends
        if self._is_drawn(planes, now, phase):
            return
        ground = [(home, now - phase * scene, 1 - phase), (away, now + (1 - phase) * scene, phase)]
        _lay(planes, self.around, now, ground)
        _lay(planes, self.around, start + phase * scene, [(away, start + scene, 1)])
        _lay(planes, self.around, end - (1 - phase) * scene, [(home, end - scene, 1)])
        _lay(planes, self.cover, now, [(home, start, 1 - phase), (away, end, phase)])

    def _is_drawn(self, planes: Planes, now: Floats, phase: float) -> bool:
        """Whether the draft has most of it there already."""
        lead, shape = int(self.home.layout.family == "rgb"), self.cover.shape
        own = _read(self.home.planes[lead], self.corner, shape)
        drawn = _read(planes[lead], now, shape)
        ground = _read(self.home.planes[lead], now - phase * self.scene, shape)
        missing, whole = ((np.abs(other - own) * self.cover).sum() for other in (drawn, ground))
        return bool(missing < MISSING * whole)


@dataclass(frozen=True)
class SmallObjects(Stage):
    objects: list[SmallObject]

    @classmethod
    def analyse(cls, references: References) -> Self | None:
        interval, (_, earlier, later, _) = references.interval, references.frames
        for one in (found := _find(references.analysis, interval.steps, interval.left, (earlier, later))):
            log(references, "small-objects: one at %s moves by %s", one.corner, one.chord)
        return cls(found) if found else None

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        fit = draft.references.fit
        coefficients = (fit.coefficients if fit.step.distance > MOVING else fit.clock_coefficients)(draft.phase)
        for one in self.objects:
            one.draw(planes, coefficients)
        return planes


def _find(
    analysis: AnalysisFrames, steps: Sequence[FlowPair], left: int, ends: tuple[FramePyramid, FramePyramid]
) -> list[SmallObject]:
    if (found := s.find_strays(analysis, steps, left)) is None:
        return []
    has_outer = left > 0 or left + 1 < len(steps)
    cells = [side // PATCH for side in unpad(analysis.clear).shape[::-1]]
    motion = scene_motion(steps[left], ends[0].frame.planes[0].shape)
    scenery = cv2.resize(motion, cells, interpolation=cv2.INTER_NEAREST) / analysis.scale
    chosen = sorted(_believed(found, scenery, has_outer), key=lambda choice: -choice[0])[:MOST_SPRITES]
    return [
        _cut_out(analysis, found[side], number, ends[:: 1 - 2 * side], bool(side)) for _, side, number in chosen[::-1]
    ]


def _believed(
    found: tuple[s.Detections, s.Detections], scenery: Plane, has_outer: bool
) -> Iterator[tuple[float, int, int]]:
    """The weight, side and number of each thing that is worth drawing, once."""
    taken: list[tuple[int, complex, float]] = []
    rows = [(side, number, row) for side in (0, 1) for number, row in enumerate(found[side].rows.tolist())]
    for side, number, row in sorted(rows, key=lambda entry: (entry[2][s.COST] > s.UNLIKE, -entry[2][s.AREA])):
        centre, chord, scene = (complex(*row[field : field + 2]) for field in (s.CENTRE, s.CHORD, s.SCENE))
        is_matched, radius = bool(row[s.COST] <= s.UNLIKE), row[s.AREA] ** 0.5 + 2
        places = [(side, centre), *[(1 - side, centre + chord)] * is_matched]
        if any(where == there and abs(place - other) < size for where, place in places for there, other, size in taken):
            continue
        taken += [(where, place, radius) for where, place in places]
        wider = (1 - 2 * side) * complex(*scenery[int(centre.imag) // PATCH, int(centre.real) // PATCH])
        if is_matched:
            is_fast = min(abs(chord - scene), abs(chord - wider) if wider else SLOWEST) >= SLOWEST
            is_believed = (
                is_fast
                and row[s.SCORE] < (DOUBT if has_outer else LONE_DOUBT)
                and (row[s.CLUTTER] < CLUTTER or not has_outer)
            )
        else:
            is_believed = has_outer and row[s.AREA] >= LONE_AREA and row[s.CLUTTER] < LONE_CLUTTER
        if is_believed:
            yield row[s.AREA] * row[s.STRENGTH], side, number


def _cut_out(
    analysis: AnalysisFrames, strays: s.Detections, number: int, ends: Sequence[FramePyramid], backward: bool
) -> SmallObject:
    row, scale, (home, away) = strays.rows[number], analysis.scale, ends
    marked = np.pad(s.mask_of(strays, number, unpad(analysis.clear).shape[1] // PATCH), 2 * RIM)
    reach = cv2.resize(cv2.dilate(marked, square(5)), None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    corner = (strays.boxes[number, :2] * PATCH - 2.0 * RIM) * scale - scale // 2
    scene, chord, behind, beyond = (row[field : field + 2] * scale for field in (s.SCENE, s.CHORD, s.BEHIND, s.BEYOND))

    def luma(end: FramePyramid, shift: Floats | float, border: int = 0) -> Floats:
        shape = len(reach) + 2 * border, reach.shape[1] + 2 * border
        return _read(unpad(end.luma), corner + shift - border, shape)

    strength, here = row[s.STRENGTH] * home.frame.layout.peak / 255, luma(home, 0)
    contrast, is_matched = np.abs(here - luma(away, scene)), row[s.COST] <= s.UNLIKE
    if is_matched:
        if scale > 1:
            inside = cv2.resize(marked, reach.shape[::-1], interpolation=cv2.INTER_NEAREST)
            costs = cv2.matchTemplate(luma(away, chord, scale), here, cv2.TM_SQDIFF, mask=inside.astype(np.float32))
            chord = chord + np.array(cv2.minMaxLoc(costs)[2]) - scale
        contrast = np.maximum(contrast, np.abs(luma(away, chord) - luma(home, chord - scene)))
    cover = np.clip(contrast / strength * 4 - 0.5, 0, 1) * reach
    cover = cv2.morphologyEx(cover.astype(np.float32), cv2.MORPH_CLOSE, square(4 * scale + 1))
    around = cv2.blur(cv2.dilate(cover, square(RIM * scale + 1)), (3, 3))
    is_seen = row[[s.BEHIND_COST, s.BEYOND_COST], None] < 0.99 * s.UNLIKE
    bends = np.array([behind + chord, beyond - 2 * chord]) * is_seen
    return SmallObject(
        home.frame, away.frame, corner, cover, around, scene, chord if is_matched else None, bends, backward
    )


def _read(plane: Plane, corner: Floats, shape: tuple[int, ...]) -> Floats:
    matrix, how = np.array([[1, 0, corner[0]], [0, 1, corner[1]]], float), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    read = cv2.warpAffine(plane, matrix, shape[::-1], flags=how, borderMode=cv2.BORDER_REPLICATE)
    return read.astype(np.float32, copy=False)


def _lay(planes: Planes, cover: Plane, corner: Floats, readings: Sequence[Reading]) -> None:
    """Put the mix of the readings into the box at `corner`."""
    for index, plane in enumerate(planes):
        shrink = np.array(shrink_of(plane.shape, planes[0].shape)[::-1])
        first = np.maximum(np.floor(corner / shrink), 0).astype(int)
        end = np.maximum(np.ceil((corner + cover.shape[::-1]) / shrink), 0).astype(int)
        if not (part := plane[first[1] : end[1], first[0] : end[0]]).size:
            continue
        x, y = first * shrink + (shrink - 1) / 2 - corner
        matrix, how = np.array([[shrink[0], 0, x], [0, shrink[1], y]]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        # A thin thing has coloured all of each chroma sample that it touches.
        wide = cv2.dilate(cover, square(3)) if shrink.max() > 1 else cover
        phase = cv2.warpAffine(wide, matrix, part.shape[::-1], flags=how)
        mix = sum(
            np.float32(weight) * _read(frame.planes[index], first + (place - corner) / shrink, part.shape)
            for frame, place, weight in readings
        )
        assign(part, part + phase * (mix - part), readings[0][0].layout.peak)
