"""The kernel that weighs and warps, against a plain statement of its formula, on candidates that cross the borders."""

from fractions import Fraction

import numpy as np
import pytest
from clips import moving_luma
from scipy.ndimage import convolve, map_coordinates

from framefill.frame import Frame, Layout
from framefill.motion import blend_weights as w
from framefill.motion.compensate import compensate
from framefill.motion.estimation import prepare
from framefill.motion.layers import FAINTEST
from framefill.motion.masks import clear_view
from framefill.motion.presets import PRESETS
from framefill.motion.pyramid import MARGIN, build_pyramid, unpad
from framefill.motion.subpixel import FILTERS, PHASES

HEIGHT, WIDTH, PHASE = 37, 45, 0.3
BLUR = np.outer([1, 2, 3, 2, 1], [1, 2, 3, 2, 1]) / 81


def weights_of(analysis, row, column, candidate):
    """The weights of a candidate's two ends on its tile, with a last row and column of zeros."""
    corners = np.array([row - 1, column - 1]) * 8 + candidate[:8].reshape(4, 2)[:, ::-1] / analysis.scale
    grids = np.mgrid[:16, :16] + corners[:, :, None, None]
    pairs = zip(analysis.lumas, grids, strict=True)
    tiles = np.array([map_coordinates(unpad(level), grid, float, order=1, mode="nearest") for level, grid in pairs])
    before, mismatch, after = (convolve(gap, BLUR, mode="reflect") for gap in np.abs(np.diff(tiles, axis=0)))
    clear = np.array([map_coordinates(analysis.clear, grid + MARGIN, order=0) for grid in grids[1:3]]).clip(min=1e-3)
    ends, lone = clear * np.reshape([1 - PHASE, PHASE], (2, 1, 1)), 0
    occlusion = analysis.occlusion and mismatch.mean() > w.CALM
    mismatch -= (1 - clear.prod(axis=0)) * (mismatch - w.COVERED_MISMATCH).clip(min=0)
    if occlusion:
        lone = ends * w.ONE_SIDED / (np.array([before, after]) + w.OUTER_NOISE) ** 2
        lean = (after - before) / (before + after + w.LEANING_NOISE) * mismatch / (mismatch + w.LEANING_ONSET)
        ends = ends * [1 + w.LEANING * lean, 1 - w.LEANING * lean]
    window = np.outer(w.WINDOW, w.WINDOW) * np.sqrt(candidate[8])
    return np.pad((ends / ends.sum(axis=0) / (mismatch + w.NOISE) ** 2 + lone) * window, ((0, 0), (0, 1), (0, 1)))


def layers_of(candidates, weights, row, column, tolerance):
    """A block's layers: the frame that each reads, its shift and its shares."""
    merged = []
    for rank, down, across in np.ndindex(candidates.shape[2], 2, 2):
        tile = weights.get((row + down, column + across, rank))
        if tile is not None:
            shifts, quarter = (
                candidates[row + down, column + across, rank, 2:6],
                tile[:, 8 - 8 * down :, 8 - 8 * across :],
            )
            alike = [group for group in merged if np.abs(group[0] / group[1] - shifts).sum() < tolerance]
            if not alike:
                merged += (alike := [[0, 0, 0]])
            for index, part in enumerate((shifts * tile.sum(), tile.sum(), quarter[:, :9, :9])):
                alike[0][index] = alike[0][index] + part
    shifts = np.concatenate([(summed / mass).reshape(2, 2) for summed, mass, _ in merged])
    parts = np.concatenate([group[2] for group in merged]) + 1e-20
    parts /= parts.sum(axis=0)
    kept = (parts[:, :8, :8].mean(axis=(1, 2)) * len(parts) >= FAINTEST) | (len(parts) == 2)
    parts = parts[kept] + 1e-20
    return list(zip(np.flatnonzero(kept) % 2, shifts[kept], parts / parts.sum(axis=0), strict=True))


def read(plane, rows, columns, dx, dy):
    for places, shift in ((rows, dy), (columns, dx)):
        sources = (places[:, None] + int(np.floor(shift)) + np.arange(-2, 4)).clip(0, len(plane) - 1)
        plane = (FILTERS[int(shift % 1 * PHASES + 0.5)] @ plane[sources]).T
    return plane


def warped(frames, analysis, candidates, tolerance):
    used = [index for index in np.ndindex(candidates.shape[:3]) if candidates[index][8]]
    weights = {index: weights_of(analysis, *index[:2], candidates[index]) for index in used}
    blocks = {
        block: layers_of(candidates, weights, *block, tolerance) for block in np.ndindex(candidates[1:, 1:].shape[:2])
    }
    for ends in zip(*(frame.planes for frame in frames), strict=True):
        shrink = np.round(np.divide((HEIGHT, WIDTH), ends[0].shape)).astype(int)
        size = 8 * analysis.scale // shrink
        picture = np.zeros(size * candidates[1:, 1:].shape[:2])
        places = (np.indices(size).T * shrink + (shrink - 1) / 2).T / analysis.scale
        for block, layers in blocks.items():
            rows, columns = (np.arange(side) + index * side for index, side in zip(block, size, strict=True))
            for end, shift, parts in layers:
                samples = read(ends[end], rows, columns, *(shift / shrink[::-1]))
                picture[np.ix_(rows, columns)] += samples * map_coordinates(parts, places, order=1)
        yield picture[: ends[0].shape[0], : ends[0].shape[1]].clip(0, frames[0].layout.peak)


@pytest.mark.parametrize(
    ("layout", "chroma", "halvings", "occlusion"),
    [
        (Layout("yuv"), (2, 2), 0, True),
        (Layout("yuv", 16), (2, 2), 1, True),
        (Layout("yuv", 10, alpha=True), (1, 2), 2, False),
        (Layout("yuv"), (1, 4), 0, False),
        (Layout("rgb", 16), (1, 1), 0, True),
        (Layout("grey"), None, 1, True),
    ],
)
def test_a_picture_is_painted_as_stated(layout, chroma, halvings, occlusion):
    rng, scale, dtype = np.random.default_rng(halvings), 1 << halvings, np.uint8 if layout.bits == 8 else np.uint16
    steps = [(1, 1)] + [chroma] * 2 * bool(chroma) + [(1, 1)] * layout.alpha
    clips = [moving_luma(4, HEIGHT, WIDTH, 0.5, seed)[:, ::down, ::across] for seed, (down, across) in enumerate(steps)]
    clips = [((clip * 2.0 - 126).clip(0, 255) * layout.peak / 255).astype(dtype) for clip in clips]
    frames = [Frame(planes, layout, Fraction(0), Fraction(1)) for planes in zip(*clips, strict=True)]
    levels = tuple(build_pyramid(luma, layout.peak, halvings).largest for luma in clips[0])
    analysis = w.AnalysisFrames(levels, clear_view(None, levels[0].shape, scale), scale, occlusion)
    tiles = [-(-side // 8) + 1 for side in unpad(levels[0]).shape]
    candidates = rng.normal(size=(*tiles, 3, 9)).astype(np.float32) * np.float32([[0.25], [3], [30]]).clip(
        max=2 * scale
    )
    candidates[..., 8] = rng.uniform(0.1, 1, candidates.shape[:3]) * (np.arange(3) < rng.integers(1, 4, (*tiles, 1)))
    earlier, later = (prepare(frame, PRESETS["balanced"]) for frame in frames[1:3])

    planes = compensate(earlier, later, analysis, candidates, PHASE)

    expected = warped(frames[1:3], analysis, candidates, earlier.preset.merged * scale**0.5)
    for plane, stated in zip(planes, expected, strict=True):
        assert plane.dtype == dtype
        np.testing.assert_allclose(plane, stated, atol=0.5 + layout.peak * 1e-4)


@pytest.mark.parametrize("shift", [(-500, 0), (500, 500), (0, -500)])
def test_a_path_far_off_the_picture_repeats_its_edge(shift):
    planes = tuple(moving_luma(1, HEIGHT, WIDTH, seed=seed)[0] for seed in range(3))
    frame = prepare(Frame(planes, Layout("rgb"), Fraction(0), Fraction(1)), PRESETS["balanced"])
    analysis = w.AnalysisFrames((frame.pyramid.largest,) * 4, clear_view(None, frame.pyramid.largest.shape, 1), 1, True)

    warped = compensate(frame, frame, analysis, np.tile(np.float32([*shift * 4, 1]), (6, 7, 1, 1)), PHASE)

    for plane, source in zip(warped, planes, strict=True):
        np.testing.assert_array_equal(plane, np.rint(read(source, np.arange(HEIGHT), np.arange(WIDTH), *shift)))


def test_filters_keep_brightness_and_copy_whole_pixels():
    np.testing.assert_allclose(FILTERS.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(FILTERS[[0, -1]], np.eye(6)[2:4], atol=1e-6)
