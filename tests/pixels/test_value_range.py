"""Floats, and deep pictures that use little of their range."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from clips import moving_luma
from PIL import Image

import framefill
from framefill.frame import Frame, Layout
from framefill.pixels.normalise import from_working, to_working
from framefill.pixels.value_range import measure_range, with_value_range


def grey(plane, bits=32):
    return Frame((plane,), Layout("grey", bits), Fraction(0), Fraction(1))


@pytest.mark.parametrize("seed", range(8))
def test_any_range_comes_back(seed):
    rng = np.random.default_rng(seed)
    scale = 10.0 ** rng.uniform(-20, 20)
    plane = (scale * (rng.standard_cauchy((40, 40)) + rng.uniform(-50, 50))).astype(np.float32)
    frame = replace(grey(plane), value_range=measure_range([grey(plane)]))
    working = to_working(frame).planes
    assert 20 < np.subtract(*np.percentile(working[0], [90, 10])) < 255
    assert from_working(working, frame, frame)[0] == pytest.approx(plane, rel=1e-4, abs=1e-4 * scale)


def test_pictures_that_fill_their_range_are_left_alone():
    assert measure_range([grey(moving_luma(1, 32, 48)[0].astype(np.uint16) * 257, bits=16)]) is None


def test_a_blank_opening_does_not_set_the_exposure():
    pictures = [np.zeros((32, 48))] * 9 + list(moving_luma(6, 32, 48) * 1e-9)
    last = list(with_value_range(grey(picture.astype(np.float32)) for picture in pictures))[-1]
    assert to_working(last).planes[0].std() > 20


@pytest.mark.parametrize(("dtype", "white"), [(np.float32, 1e-3), (np.uint16, 65535), (np.uint16, 4000)])
@pytest.mark.parametrize("order", [1, -1], ids=["in", "out"])
def test_the_range_follows_a_fade(dtype, white, order):
    gains = np.linspace(0.01, 2, 49).clip(max=1)[::order, None, None]
    truth = moving_luma(49, 64, 96, step=3) / 255 * gains
    errors = []
    for kind, peak in ((dtype, white), (np.uint8, 255)):
        given = (truth[::2] * peak + 0.5 * (kind != np.float32)).astype(kind)
        made = np.array(list(framefill.interpolate_frames(iter(given), grain=False)))
        assert np.array_equal(made[::2], given)
        errors.append(np.abs(made[1:-1:2] / peak - truth[1::2]).mean())
    assert errors[0] < errors[1]


def test_a_steady_range_keeps_one_exposure():
    assert len({frame.value_range for frame in with_value_range(map(grey, moving_luma(30).astype(np.float32)))}) == 1


def test_dim_sixteen_bit_pictures_are_followed_like_bright_ones(tmp_path):
    truth, errors = moving_luma(9, 64, 96).astype(np.uint16), {}
    for gain in (250, 2):
        (folder := tmp_path / str(gain)).mkdir()
        for number, picture in enumerate(truth[::2]):
            Image.fromarray(picture * gain + 100).save(folder / f"{number}.png")
        written = sorted(framefill.interpolate(folder).output.iterdir(), key=lambda path: int(path.stem))
        result = np.stack([np.asarray(Image.open(path), float) for path in written])
        errors[gain] = np.abs((result[1:8:2] - 100) / gain - truth[1::2]).mean()
    assert errors[2] < 1.15 * errors[250] + 0.15  # rounding to half a level
