"""How far each tile of a new picture can be trusted.

Two signs must agree. The source frames have patches that the optical flow matches in neither direction, and the new
picture has tiles that resemble neither frame. Occlusion shows only the first, and detail that blends only the second.
"""

from math import hypot, sqrt
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy import float32

from framefill.frame import Plane
from framefill.jit.kernels import borrowed, kernel
from framefill.jit.simd import PATCH, clamp, load_patch, total
from framefill.motion.blend_weights import TAKEN
from framefill.motion.candidates import EARLIER, STRIDE, SUPPORT, TILE
from framefill.motion.estimation import FlowPair
from framefill.motion.patch_matching import look_up, sample_patch
from framefill.motion.pyramid import MARGIN, Floats, unpad
from framefill.synthesis.stages.stage import Draft, References

# Each is a number of 8-bit levels, and a fraction of the local contrast that is added to it.
MATCHED = float32(3), float32(0.5)  # the optical flow's mismatch at which a patch is half unmatched
ALIKE = 7, 0.4  # how far a tile may differ from a frame
AGREEING = 27, 1.7  # and how far its two reference samples differ when they vouch for nothing
OCCLUDED = 0.4  # A patch that an outer frame has may be only occluded, so it is at most this far unmatched.
PLAIN = 0.3  # A plain patch matches anywhere, so one that changes and fails its round trip is this far unmatched.
ROUND_TRIP = float32(1), float32(5)  # in analysis pixels: there and back may miss by the one, and fails by the other
JUMP = 1.8  # times the motion and the mismatch of the gaps on both sides
FADE = 2.5  # A frame with this many times the other's contrast fades to it, and is rightly mixed with it.
JERK = 0.5, 0.6  # by which a motion may change from gap to gap: in analysis pixels, and a fraction of its length
ONSET = 0.7  # of ALIKE, from which a tile counts as debris
FORGIVEN = float32(0.5)  # of the power of a change in brightness

CHANGED = 4  # in 8-bit levels
# Where less than this share of the surroundings changes, a small fault is the whole event, and counts for more.
SMALL, SMALL_GAIN = 0.25, 2.2
USUAL_TILES = 800, 4000  # With fewer or more, windows have half or twice the side, to cover about as much.


class Suspicion(NamedTuple):
    """From 0 to 1 for each tile: how `unmatched` its surroundings are in the frames, and how far round trips `fail`.

    A fault there counts `gain` times. The gap `is_jump` if it moves and changes far more than those on both sides.
    """

    unmatched: Floats
    failed: Floats
    gain: Floats
    is_jump: bool

    @property
    def highest(self) -> float:
        return float((self.unmatched * self.gain).max())


class Confidence(NamedTuple):
    """For each tile.

    Attributes:
        debris: From 0 to 1, how far it resembles neither frame.
        loss: How far the motion round it is lost. About 0.4 is plain to see.
        trust: From 0 to 1, how far the two frames agree along its motion, whatever the loss.
        continued: From 0 to 1, how far that motion goes on in an outer frame. A match by chance does not.
        contrast: Its standard deviation.
        offsets: The (dx, dy) of its best candidate to each of the two frames, in analysis pixels.
    """

    debris: Floats
    loss: Floats
    trust: Floats
    continued: Floats
    contrast: Floats
    offsets: Floats
    is_jump: bool


def tile_means(values: Plane) -> Plane:
    """Of an unpadded picture on the analysis level, over the square that is centred on each tile."""
    (height, width), half = values.shape, STRIDE // 2
    padded = cv2.copyMakeBorder(
        values, half, half + -height % STRIDE, half, half + -width % STRIDE, cv2.BORDER_REPLICATE
    )
    return cv2.resize(padded, None, fx=1 / STRIDE, fy=1 / STRIDE, interpolation=cv2.INTER_AREA)


def _nearby(values: Plane, side: int) -> Plane:
    side = side // 2 | 1 if values.size < USUAL_TILES[0] else 2 * side - 1 if values.size > USUAL_TILES[1] else side
    return cv2.blur(values, (side, side))


def suspect(references: References) -> Suspicion:
    """What can be told before anything is drawn."""
    flow, (_, earlier, later, _), maps = references.fit.flow, references.analysis.lumas, references.claims.maps
    rows, columns = (-(-side // STRIDE) + 1 for side in unpad(earlier).shape)
    signs = np.zeros((*flow.forward.shape[:2], 3), float32)
    flows, has_outer = (flow.forward, flow.backward), references.fit.has_outer
    outward = references.fit.flows[0].backward, references.fit.flows[-1].forward
    for side, own in enumerate((earlier, later)):
        taken = maps[side, TAKEN] if len(maps) else np.zeros(own.shape, np.uint8)
        beyond = outward[side] if has_outer[side] else flows[side]
        _add_signs((own, (earlier, later), taken, flows[side], flows[1 - side], beyond, signs), flow.cell)
    unmatched, failed, changed = cv2.split(cv2.resize(signs, (columns, rows), interpolation=cv2.INTER_AREA))
    gain = 1 + SMALL_GAIN * (1 - _nearby(changed, 11) / SMALL).clip(0)
    is_jump = all(has_outer) and all(_leaps(flow, other) for other in references.fit.flows[::2])
    faintest, boldest = sorted(source.contrast for source in references.fit.references[1:3])
    gain *= (1 + is_jump) * (boldest <= FADE * faintest)
    return Suspicion(_nearby(unmatched, 5), _nearby(failed, 3), gain, is_jump)


def _leaps(flow: FlowPair, beside: FlowPair) -> bool:
    return flow.distance > JUMP * beside.distance and flow.mismatch > JUMP * beside.mismatch


@kernel
def _add_signs(arrays: Any, cell: int) -> None:
    """For one frame's patches. Those that a second search has `taken` are matched, and so are those that leave."""
    own, (earlier, later), taken, flow, opposite, outward, signs = borrowed(arrays)
    (rows, columns, _), area, zero, one = flow.shape, float32(PATCH * PATCH), float32(0), float32(1)
    for row in range(rows):
        for column in range(columns):
            y, x = MARGIN + cell * row - (PATCH - cell) // 2, MARGIN + cell * column - (PATCH - cell) // 2
            change = load_patch(earlier, y, x) - load_patch(later, y, x)
            signs[row, column, 2] = total(change * change) > CHANGED * CHANGED * area
            dx, dy, mismatch = flow[row, column, 0], flow[row, column, 1], flow[row, column, 2]
            down, across = float32(row) + dy / float32(cell), float32(column) + dx / float32(cell)
            back_x, back_y, _ = look_up(opposite, down, across)
            missed = hypot(dx + back_x, dy + back_y)
            failed = clamp((missed - ROUND_TRIP[0]) / (ROUND_TRIP[1] - ROUND_TRIP[0]), zero, one)
            if failed and -0.5 < down < rows - 0.5 and -0.5 < across < columns - 0.5:
                patch = load_patch(own, y, x)
                contrast = sqrt(max(total(patch * patch) / area - (total(patch) / area) ** 2, zero))
                allowed = MATCHED[0] + MATCHED[1] * contrast
                unmatched = clamp(mismatch / allowed - 0.5, PLAIN * signs[row, column, 2], one)
                unmatched = min(unmatched, max(outward[row, column, 2] / allowed - 0.5, OCCLUDED))
                free = max(one - total(load_patch(taken, y, x)) / (area * float32(64)), zero)
                signs[row, column, 0] += failed * unmatched * free / 2
                signs[row, column, 1] = max(signs[row, column, 1], failed)


def judge(picture: Floats, draft: Draft, suspicion: Suspicion) -> Confidence:
    """`picture` is the padded analysis level of what was drawn."""
    analysis, found = draft.references.analysis, np.full((3, *draft.candidates.shape[:2]), 1e9, float32)
    softened = tuple(cv2.GaussianBlur(luma, (3, 3), 0) for luma in (picture, *analysis.lumas[1:3]))
    offsets = np.empty((*found.shape[1:], SUPPORT), float32)
    _compare((softened, draft.candidates, found, offsets), float32(analysis.scale))
    unlikeness, mismatch, contrast = np.sqrt(found.clip(0))
    is_clear = cv2.erode(tile_means(unpad(analysis.clear)), np.ones((3, 3)), borderValue=0) > 0.95
    debris = (unlikeness / (ALIKE[0] + ALIKE[1] * contrast) - ONSET).clip(0, 1) * is_clear
    loss = np.sqrt((_nearby(debris, 3) * suspicion.unmatched).clip(0)) * suspicion.gain
    trust = 1 - np.maximum(mismatch / (AGREEING[0] + AGREEING[1] * contrast), suspicion.failed).clip(0, 1)
    continued = _continued(offsets, draft.references.fit.time_spans, 1 + 2 * suspicion.is_jump)
    return Confidence(debris, loss, trust, continued, contrast, offsets[..., EARLIER : EARLIER + 4], suspicion.is_jump)


def _continued(offsets: Floats, spans: tuple[float, float], strictness: int) -> Floats:
    before, chord, after = np.moveaxis(np.diff(offsets.reshape(*offsets.shape[:2], 4, 2), axis=2), 2, 0)
    jerks = [
        np.linalg.norm(outer / span - chord, axis=2) for outer, span in zip((before, after), spans, strict=True) if span
    ]
    return (
        1 / (1 + (strictness * np.min(jerks, 0) / (JERK[0] + JERK[1] * np.linalg.norm(chord, axis=2))) ** 4)
        if jerks
        else np.ones(chord.shape[:2], float32)
    )


@kernel
def _compare(arrays: Any, scale: float32) -> None:
    """Find each tile's least mean squares over its candidates: from a frame, between the frames, and from its mean.

    The `offsets` are those of the candidate along which the frames agree best.
    """
    (picture, earlier, later), candidates, found, offsets = borrowed(arrays)
    area, sums = float32(TILE * TILE), np.empty((2, 4), float32)
    for row, column in np.ndindex(candidates.shape[:2]):
        for rank in range(candidates.shape[2]):
            if not candidates[row, column, rank, SUPPORT]:
                break
            shift = candidates[row, column, rank, EARLIER:]
            sums[:] = 0
            for corner in range(4):
                y, x = MARGIN + STRIDE * (row - 1 + corner // 2), MARGIN + STRIDE * (column - 1 + corner % 2)
                own = load_patch(picture, y, x)
                first = sample_patch(earlier, float32(y) + shift[1] / scale, float32(x) + shift[0] / scale)
                second = sample_patch(later, float32(y) + shift[3] / scale, float32(x) + shift[2] / scale)
                for index, values in enumerate((first - own, second - own, first - second, own)):
                    sums[0, index] += total(values) / area
                    sums[1, index] += total(values * values) / area
            for index in range(4):
                power = sums[1, index] - (FORGIVEN if index < 3 else float32(1)) * sums[0, index] * sums[0, index]
                if power < found[max(index - 1, 0), row, column]:
                    found[max(index - 1, 0), row, column] = power
                    for axis in range(SUPPORT if index == 2 else 0):
                        offsets[row, column, axis] = candidates[row, column, rank, axis] / scale
