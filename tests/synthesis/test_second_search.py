"""What both frames show is in every new frame between them, however thin or fast it is."""

from fractions import Fraction
from itertools import pairwise, starmap

import cv2
import numpy as np
import pytest
from textures import HEIGHT, WIDTH, filled, lettering, scene

from framefill.frame import Frame, Layout
from framefill.motion.estimation import estimate_flow, prepare
from framefill.motion.presets import PRESETS
from framefill.synthesis.interval import Interval
from framefill.synthesis.stages.second_search.stage import SecondSearch
from framefill.synthesis.stages.stage import Draft, References
from framefill.synthesis.trajectory_fit import TrajectoryFit


def strokes(segments, width):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    for ends in segments:
        cv2.line(mask, *np.rint(np.multiply(ends, 16)).astype(int).tolist(), 255, width, cv2.LINE_AA, 4)
    return mask / 255


def flakes(rng):
    starts, speeds = rng.uniform(0, (WIDTH, HEIGHT - 60), (25, 2)), rng.uniform((-2, 3), (2, 6), (25, 2))
    return lambda time: strokes([(at, at) for at in starts + speeds * time], 4)


def spokes(rng):
    hub, angles = np.array([130, 88]), np.arange(4) * np.pi / 2 + rng.random()
    tips = lambda time: 70 * np.column_stack([np.cos(angles + 0.1 * time), np.sin(angles + 0.1 * time)])  # noqa: E731
    return lambda time: strokes([(hub, hub + tip) for tip in tips(time)], 4)


def rods(rng):
    rods = [(rng.uniform(-9, 9, (2, 2)) + [(x, 30), (x, 150)], (speed, 0)) for x, speed in ((40, 6), (270, -7))]  # noqa: RUF005
    return lambda time: strokes([ends + np.multiply(speed, time) for ends, speed in rods], 2)


def rolling_words(rng):
    return lambda time: np.roll(lettering("Second unit"), -3 * time, 0) * 1.0


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", [flakes, spokes, rods, rolling_words])
def test_thin_things_are_not_outvoted_by_their_background(kind, seed):
    masks = np.array(list(map(kind(np.random.default_rng(seed)), range(11))))
    truth = np.array([scene(2 * i, seed) for i in range(11)]) * (1 - masks) + 250 * masks

    def lost(**options):
        wrong = np.abs(filled(truth[::2], **options)[:11] - truth) > 50
        return wrong[3:8:2][masks[3:8:2] > 0.9].mean()

    assert lost() < min(0.12, lost(skip_stages=["second-search"]) / 2)


def test_a_ball_that_differs_only_in_colour_is_followed():
    truth = np.array([np.dstack([scene(0) / 4 + 90] * 3) for _ in range(11)])
    for number, frame in enumerate(truth):
        cv2.circle(frame, (60 + 14 * number, 80), 5, (240, 70, 60), -1)
    result = filled(truth[::2])
    assert min(result[number, 80, 60 + 14 * number, 0] for number in range(1, 10, 2)) > 220


@pytest.mark.parametrize("quality", ["balanced", "best"])
@pytest.mark.parametrize(("radius", "speed", "pan"), [(5, 11, 0), (3, 14, 0), (7, -12, 2)])
def test_a_small_fast_ball_is_drawn_on_its_path_and_nowhere_else(radius, speed, pan, quality):
    places = [(160 + speed * (i - 6), 40 + round((i - 6) ** 2 * 0.8)) for i in range(13)]
    truth = np.array([cv2.circle(scene(100 + pan * i), at, radius, 250, -1) for i, at in enumerate(places)])
    result = filled(truth[::2], quality=quality)
    for number in range(3, 10, 2):
        assert result[number][places[number][::-1]] > 235
        assert np.count_nonzero(np.abs(result[number] - truth[number]) > 50) < 7 * radius  # it may be a pixel off


@pytest.mark.parametrize("seed", range(3))
def test_a_faint_match_is_drawn_where_it_is_lacking_but_not_over_something_far_bolder(seed):
    """Such a match may be a spot of the ground, and would then show through a dark leg that passes it."""
    ground = np.rint(scene(0, seed) / 8 + 170).astype(np.uint8)
    pictures = [cv2.circle(ground.copy(), (100 + 20 * i, 80), 4, 225, -1) for i in range(4)]
    frames = [
        prepare(Frame((picture,), Layout("grey"), Fraction(number), Fraction(1)), PRESETS["balanced"])
        for number, picture in enumerate(pictures)
    ]
    interval = Interval(tuple(frames), tuple(starmap(estimate_flow, pairwise(frames))), 1)
    search = SecondSearch.analyse(references := References.of(interval, TrajectoryFit(interval)))

    def drawn_over(picture):
        return search.apply((picture.copy(),), Draft(search.amend(references), np.empty(0, np.float32), 0.5))[0]

    assert drawn_over(ground)[80, 130] > 215
    assert drawn_over(np.full_like(ground, 10)).max() == 10


def test_still_ground_hardly_shows_through_a_leg_that_passes_it():
    legs = np.array([strokes([((40 + 11 * i, 20), (20 + 13 * i, 150))], 22) for i in range(13)])
    inside = np.array([cv2.erode(leg, np.ones((7, 7))) for leg in legs])[3:10] > 0.99
    truths = [(scene(0, seed) + 60) * (1 - legs) + 10 * legs for seed in range(12)]
    assert np.mean([filled(truth[::2], fallback=0)[3:10][inside] > 110 for truth in truths]) < 0.005


@pytest.mark.parametrize("quality", ["fast", "balanced", "best"])
def test_a_repeated_neighbour_is_no_evidence(quality):
    """It would confirm any match, and bend every trajectory as if the picture had come to rest."""
    masks = map(spokes(np.random.default_rng(0)), (0, 5))
    one, other = (scene(7 * i) * (1 - mask) + 250 * mask for i, mask in enumerate(masks))
    paused = filled([one] * 6 + [other] * 6, quality=quality)[11]
    assert np.array_equal(paused, filled([one, other], quality=quality)[1])


@pytest.mark.parametrize("heights", [(105, 123, 141, 141, 123, 105), (114, 132, 114, 132, 114, 132)])
def test_a_ball_that_bounces_is_not_lost_for_its_neighbours(heights):
    frames = [cv2.circle(scene(0), (20 + 22 * i, y), 4, 250, -1) for i, y in enumerate(heights)]
    assert np.count_nonzero(filled(frames)[5] > 225) > 0.6 * np.count_nonzero(frames[0] > 225)


@pytest.mark.parametrize("quality", ["balanced", "best"])
@pytest.mark.parametrize(("period", "speed", "pan"), [(8, 6, 0), (12, 9, 0), (16, 12, 0)])
def test_a_grid_stays_whole_beside_a_moving_hand(period, speed, pan, quality):
    y, x = np.mgrid[:HEIGHT, : WIDTH + 20]
    grid = cv2.GaussianBlur(np.where((x % period < 2) | (y % period < 2), 40.0, 200.0), (0, 0), 0.6)
    hands = [np.hypot((x - 70 - speed * i) / 32, (y - 110) / 60)[:, :WIDTH] for i in range(9)]
    truth = [
        np.where(hands[i] < 1, np.roll(scene(0, 3), speed * i, 1), grid[:, pan * i :][:, :WIDTH]) for i in range(9)
    ]
    noisy = truth + np.random.default_rng(0).normal(0, 1, (9, HEIGHT, WIDTH))
    wrong = np.abs(filled(noisy[::2], quality=quality, fallback=0)[:9] - truth) > 50
    assert wrong[3:6:2][np.array(hands[3:6:2]) > 1.8].mean() < 0.01
