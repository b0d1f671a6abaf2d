"""Where no motion fits, a new frame shows the nearer source frame, and says so."""

import json

import cv2
import numpy as np
import pytest
from clips import write_y4m
from textures import filled, scene

import framefill
from framefill.cli.summary import record
from framefill.synthesis.stages.fallback.regions import _minimum_cut

WINDOW = np.s_[32:144, 80:240]
INNER = np.s_[48:128, 96:224]


def with_a_cut_in_a_window(pan=0):
    """Between frames 2 and 3, a window cuts from one pan to another."""
    frames = np.array([scene(pan * i) for i in range(6)])
    for i, frame in enumerate(frames):
        frame[WINDOW] = (2 * scene(3 * i, 1 + (i > 2)) - 100).clip(0, 255)[WINDOW]
    return np.rint(frames)


def distance(one, other):
    return np.abs(one - other).mean()


@pytest.mark.parametrize("quality", ["fast", "balanced", "best"])
def test_a_cut_in_a_window_is_not_mixed_at_any_time_of_its_gap(quality):
    frames = with_a_cut_in_a_window()
    result = filled(frames, 4, quality=quality)
    assert max(distance(result[n][INNER], frames[2 + (n > 10)][INNER]) for n in (9, 10, 11)) < 3
    assert distance(filled(frames, 4, quality=quality, fallback=0)[10][INNER], frames[2][INNER]) > 15


def test_the_region_moves_with_its_surroundings_and_the_rest_is_left_alone():
    frames = with_a_cut_in_a_window(pan=6)
    result, never = filled(frames), filled(frames, fallback=0)
    assert distance(result[5][INNER], np.roll(frames[2], -3, 1)[INNER]) < 3
    assert distance(result[5][:, :40], never[5][:, :40]) < 0.5
    assert np.array_equal(np.delete(result, 5, 0), np.delete(never, 5, 0))


@pytest.mark.parametrize(("dtype", "scale"), [(np.uint16, 257), (np.float32, 1 / 50)])
def test_deep_colour_falls_back_too(dtype, scale):
    frames = with_a_cut_in_a_window()[..., None] * [1, 0.8, 0.6]
    result = list(framefill.interpolate_frames((frames * scale).astype(dtype)))[5]
    assert result.dtype == dtype and distance(result[INNER] / scale, frames[2][INNER]) < 3


def test_a_mouth_that_opens_stays_solid():
    frames = np.full((6, 176, 320), 210, np.uint8)
    for frame, opening in zip(frames, [0, 12] * 3, strict=True):
        cv2.ellipse(frame, (160, 90), (14, opening), 0, 0, 360, 80, -1, cv2.LINE_AA)
        cv2.ellipse(frame, (160, 90), (14, opening), 0, 0, 360, 30, 2, cv2.LINE_AA)
    assert filled(frames, 4)[:20, 90, 154:166].max() < 100 < filled(frames, 4, fallback=0)[:20, 90, 154:166].max()


def test_detail_that_only_blends_is_no_debris():
    """Like water, it moves with the scene, and half of it is new in every frame."""
    frames = [scene(4 * i) * 0.8 + scene(0, 5 + i) * 0.2 for i in range(6)]
    assert np.array_equal(filled(frames), filled(frames, fallback=0))


def test_unrelated_pictures_still_morph_when_cuts_are_off():
    frames = [2 * scene(0, seed).clip(50, 170) - 100 for seed in (0, 1)]
    assert np.array_equal(filled(frames), filled(frames, fallback=0))


def test_the_report_lists_the_frames_on_both_clocks(tmp_path):
    clip = write_y4m(tmp_path / "in.y4m", with_a_cut_in_a_window().astype(np.uint8))
    period = float(1 / framefill.describe(clip).rate)
    report = framefill.interpolate(clip, tmp_path / "out.y4m", slow=2, start="1f")
    ((time, source_time, area),) = report.lost_motion
    assert (time, source_time) == pytest.approx((3 * period, 2.5 * period)) and 0.3 < area < 0.5
    assert json.loads(json.dumps(record(report)))["lost_motion"][0]["area"] == round(area, 4)


@pytest.mark.parametrize("value", [-0.1, 1.5, "often", float("nan")])
def test_a_strength_beyond_its_range_is_refused(value):
    with pytest.raises(framefill.FramefillError, match="--fallback must be a number from 0 to 1"):
        framefill.interpolate_frames([], fallback=value)


@pytest.mark.parametrize("seed", range(5))
def test_the_cut_is_the_best_of_all_regions(seed):
    rng = np.random.default_rng(seed)
    gains, seams = rng.normal(0, 1, (3, 4)), rng.uniform(0, 0.6, (3, 4))
    regions = np.array([*np.ndindex((2,) * 12)]).reshape(-1, 3, 4)

    def worth(masks):
        across, down = (seams[:, 1:] + seams[:, :-1]) / 2, (seams[1:] + seams[:-1]) / 2
        cost = (abs(np.diff(masks, axis=2)) * across).sum((1, 2)) + (abs(np.diff(masks, axis=1)) * down).sum((1, 2))
        return (masks * gains).sum((1, 2)) - cost

    assert worth(_minimum_cut(gains, seams)[None].astype(int))[0] == pytest.approx(worth(regions).max(), abs=0.02)


def test_what_happens_to_match_across_a_jump_cut_is_held_too():
    """A body sways slowly, and is then further on. The hand on it is somewhere else."""
    frames = np.array([scene(0)] * 6)
    for i, frame in enumerate(frames):
        frame[30:150, 100:220] = (2 * scene(60 - i - 6 * (i > 2), 1) - 100).clip(0, 255)[30:150, 100:220]
        frame[100:150, 100:150] = (2 * scene(0, 2 + (i > 2)) - 100).clip(0, 255)[100:150, 100:150]
    assert distance(filled(frames)[5, 30:150, 100:220], frames[2, 30:150, 100:220]) < 2
