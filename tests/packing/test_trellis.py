from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from framefill.packing.first_pass import FirstPass
from framefill.packing.trellis import splice
from framefill.packing.trials import Trial


def outline(frames, cuts=(), borders=()):
    return FirstPass([Fraction(n, 24) for n in range(frames + 1)], set(cuts), set(borders))


def trial(kept, rebuilt):
    """Kept frames score 40 dB and take 100 bytes."""
    luma, sizes = np.array(rebuilt, float), np.zeros(len(rebuilt))
    luma[kept], sizes[kept] = 40, 100
    return Trial(kept, Path(), b"", luma, luma, sizes)


def test_strides_start_again_in_each_scene():
    assert outline(14, cuts=[6], borders=[8]).every(3).tolist() == [0, 3, 5, 6, 8, 11, 13]
    assert outline(1).every(3).tolist() == [0]


def test_frames_are_dropped_only_where_they_rebuild_well():
    trials = [trial(outline(41).every(stride), [39.5] * 20 + [30] * 21) for stride in (1, 2, 4)]
    assert splice(trials, np.zeros(41), price=0.05).kept.tolist() == [0, 4, 8, 12, 16, *range(20, 41)]
    assert len(splice(trials, np.zeros(41), price=0).kept) == 41


@pytest.mark.parametrize("seed", range(20))
def test_no_splice_crosses_a_cut_or_a_floor(seed):
    rng = np.random.default_rng(seed)
    frames = int(rng.integers(2, 80))
    cuts = rng.integers(1, frames, 3).tolist()
    trials = [trial(outline(frames, cuts).every(stride), rng.uniform(28, 40, frames)) for stride in (1, 2, 3, 6)]
    kept, taken_from = splice(trials, np.full(frames, 30.0), 0.05, toll=rng.uniform(0, 50))
    assert {0, frames - 1, *cuts, *(cut - 1 for cut in cuts)} <= set(kept.tolist())
    for number, row in enumerate(taken_from):
        assert trials[row].worst[number] >= 30 and trials[row].dropped[number] == (number not in kept)
