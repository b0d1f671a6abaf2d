"""The kernels that find bars and captions."""

import numpy as np
import pytest
from clips import moving_luma

from framefill.motion.letterbox import Bars, find_bars
from framefill.motion.pyramid import pad
from framefill.packformat import v1_captions as o


def at_depth(luma, bits):
    return (luma * ((2**bits - 1) // 255)).astype(f"uint{bits}")


@pytest.mark.parametrize(("bits", "scale"), [(8, 1), (16, 1), (8, 2), (16, 4)])
def test_caption_edges_are_counted_as_stated(bits, scale):
    rng, level, gap = np.random.default_rng(scale), (2**bits - 1) // 255, 2 + scale // 2
    lumas = moving_luma(4, 41, 70, step=5).astype(int)
    lumas[:, rng.random((41, 70)) < 0.2] = 240
    lumas = at_depth(lumas + rng.integers(-9, 9, lumas.shape), bits)
    edges = np.zeros((-(-41 // (16 * scale)), -(-70 // (16 * scale)), 2), np.float32)

    o._count_edges(tuple(map(pad, lumas)), np.float32(level), scale, edges)

    padded, expected = np.pad(lumas.astype(float), ((0, 0), (0, 24), (0, 24)), "edge"), np.zeros_like(edges)
    rows, columns = np.mgrid[0 : 41 : 2 * scale, 0:80]
    for way, (down, across) in enumerate([(0, gap), (gap, 0)]):
        pair = np.array([padded[:, rows, columns], padded[:, rows + down, columns + across]])
        steps, apart = np.abs(np.diff(pair, axis=1)), pair[0] - pair[1]
        contrast, wildest = np.maximum(apart.min(axis=0), -apart.max(axis=0)), steps.max(axis=1)
        calm = o.STILL * level + o.SHOWING * contrast - wildest
        restless = steps.mean(axis=1)[::-1] - o.CALMER * wildest - o.RESTLESS * level
        found = np.minimum(np.minimum(calm, restless).max(axis=0), contrast - o.CONTRAST * level).clip(0, 1)
        np.add.at(expected[..., way], (rows // (16 * scale), columns // (16 * scale)), found)
    assert expected.sum() > 20
    np.testing.assert_allclose(edges, expected, atol=0.02)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("seed", range(6))
def test_bars_are_the_dark_flat_lines_at_each_side(bits, seed):
    rng = np.random.default_rng(seed)
    top, bottom, left, right = rng.integers(0, 12, 4) * (rng.random(4) < 0.7)
    luma = np.pad(rng.integers(100, 140, (60, 90)), ((top, bottom), (left, right)), constant_values=16)
    assert find_bars(pad(at_depth(luma, bits)), 2**bits - 1) == Bars(top, bottom, left, right)


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (40, 40)])
def test_a_black_frame_has_no_bars(shape):
    assert not any(find_bars(pad(np.zeros(shape, np.uint8)), 255))
