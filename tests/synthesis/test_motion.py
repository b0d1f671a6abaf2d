"""The pictures that the motion method makes of scenes whose truth is known."""

from fractions import Fraction
from itertools import pairwise

import cv2
import numpy as np
import pytest

import framefill
from framefill.frame import Frame, Layout
from framefill.motion.estimation import estimate_flow, prepare
from framefill.motion.presets import PRESETS
from framefill.packformat import v1
from framefill.synthesis.interval import Interval
from framefill.synthesis.methods import METHODS

HEIGHT, WIDTH = 144, 192


def texture(seed, shape=(400, 700)):
    """Detail at every scale, as in a photograph."""
    rng = np.random.default_rng(seed)
    layers = [cv2.GaussianBlur(rng.normal(size=shape), (0, 0), sigma) * sigma for sigma in (1, 2, 4, 8, 16)]
    return np.rint(120 + 45 * sum(layers)).clip(16, 235).astype(np.uint8)


SCENE, OBJECT = texture(0), texture(1)


def view(x, y=0):
    return SCENE[100 + y : 100 + y + HEIGHT, 200 + x : 200 + x + WIDTH].copy()


def middle(lumas, quality="balanced", phase=0.5):
    """The picture that the main command draws or, for the quality "packed", that unpacking starts from."""
    methods, preset = (v1.METHODS, v1.PRESET) if quality == "packed" else (METHODS, PRESETS[quality])
    frames = [prepare(Frame((luma,), Layout("grey"), Fraction(i), Fraction(1)), preset) for i, luma in enumerate(lumas)]
    steps = tuple(estimate_flow(*pair) for pair in pairwise(frames))
    return methods["motion"].fit(Interval(tuple(frames), steps, (len(frames) - 1) // 2)).picture(phase)[0].copy()


every_path = pytest.mark.parametrize("quality", [*PRESETS, "packed"])


@every_path
@pytest.mark.parametrize("speed", [(2, 0), (6, -4), (32, 0)])
def test_a_pan_stays_sharp_up_to_the_edge(quality, speed):
    made = middle([view(speed[0] * i, speed[1] * i) for i in range(4)], quality)
    assert cv2.PSNR(made, view(speed[0] * 3 // 2, speed[1] * 3 // 2)) > 38


@pytest.mark.parametrize("quality", ["balanced", "packed"])
def test_the_quadratic_term_follows_a_curved_path(quality):
    # The camera goes round a bend at about the same speed, so the embedding alone cannot tell.
    lumas = [view(16 * i, 4 * (i - 1) * (i - 2)) for i in range(4)]
    truth, inner = view(24, -1), np.s_[16:-16, 32:-32]
    curved, straight = (cv2.PSNR(middle(some, quality)[inner], truth[inner]) for some in (lumas, lumas[1:3]))
    assert curved > straight + 8


@pytest.mark.parametrize("quality", ["balanced", "packed"])
def test_an_object_moves_over_a_background_that_moves_the_other_way(quality):
    def scene(time):
        picture = view(2 * time)
        picture[40:100, 30 + 6 * time : 90 + 6 * time] = OBJECT[:60, :60] // 2 + 120
        return picture

    made, truth = middle([scene(time) for time in (0, 2, 4, 6)], quality), scene(3)
    error = cv2.absdiff(made, truth)
    assert error[42:98, 50:106].max() <= 12
    error[28:112, 34:122] = 0  # Beside the object lies background that only one of the two frames shows.
    assert error.max() <= 12


@every_path
def test_a_noisy_caption_and_bars_stay_put(quality):
    rng, caption = np.random.default_rng(0), np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.putText(caption, "HP 87/100", (20, 80), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255, 1, cv2.LINE_AA)
    lumas = [view(10 * i) + caption / 255 * (235.0 - view(10 * i)) + rng.normal(0, 2, caption.shape) for i in range(4)]
    for luma in lumas:
        luma[:14] = luma[-14:] = 16
    made = middle([luma.astype(np.uint8) for luma in lumas], quality)
    assert np.mean(made[caption > 230] < 210) < 0.03
    assert (made[:14] == 16).all() and (made[-14:] == 16).all()


def test_a_still_background_is_untouched():
    lumas = [view(0) for _ in range(4)]
    for index, luma in enumerate(lumas):
        luma[10:40, 10 + 6 * index : 40 + 6 * index] = OBJECT[:30, :30]
    np.testing.assert_array_equal(middle(lumas)[80:], lumas[0][80:])


@pytest.mark.parametrize(("phase", "nearest"), [(0.001, 1), (0.999, 2)])
def test_the_curve_starts_and_ends_at_its_frames(phase, nearest):
    lumas = [view(i * i * 2, i) for i in range(4)]
    assert cv2.PSNR(middle(lumas, phase=phase), lumas[nearest]) > 45


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_between_moves_a_picture_part_of_the_way(dtype):
    def rgb(x):
        return np.dstack([view(x), view(x, 50), 255 - view(x)]).astype(dtype) * (np.iinfo(dtype).max // 255)

    made = framefill.between(rgb(0), rgb(12), 0.25)
    assert made.dtype == dtype
    assert cv2.PSNR(made, rgb(3), np.iinfo(dtype).max) > 40


@pytest.mark.parametrize("seed", range(20))
def test_between_stays_in_range_on_noise_of_any_size(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(100, 150, (2, *np.rint(2 ** rng.uniform(0, 7, 2)).astype(int), 3), np.uint8)
    made = framefill.between(a, b, rng.random(), quality=rng.choice(list(PRESETS)))
    assert made.shape == a.shape
    assert made.min() > 70 and made.max() < 180


@pytest.mark.parametrize(
    ("b", "options", "message"),
    [
        (np.zeros((8, 8, 2), np.uint8), {}, "shaped"),
        (np.zeros((8, 8, 3), np.int32), {}, "not int32"),
        (np.zeros((8, 9, 3), np.uint8), {}, "alike"),
        (np.zeros((8, 8, 3), np.uint8), {"t": float("nan")}, "from 0 to 1"),
        (np.zeros((8, 8, 3), np.uint8), {"quality": "fine"}, "fast, balanced, best"),
    ],
)
def test_between_names_bad_input(b, options, message):
    with pytest.raises(framefill.FramefillError, match=message):
        framefill.between(np.zeros((8, 8, 3), np.uint8), b, **options)
