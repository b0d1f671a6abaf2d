from fractions import Fraction

import numpy as np
import pytest
from clips import moving_luma

from framefill.frame import Frame, Layout
from framefill.motion.estimation import prepare
from framefill.motion.presets import PRESETS
from framefill.synthesis.blend import BlendCurve
from framefill.synthesis.interval import Interval
from framefill.synthesis.lqr import LinearCurve, LqrCurve


def halfway(curve_type, planes, bits=8):
    frames = [Frame((plane,), Layout("grey", bits), Fraction(n), Fraction(1)) for n, plane in enumerate(planes)]
    curve = curve_type(Interval(tuple(prepare(frame, PRESETS["fast"]) for frame in frames), (), 3))
    return curve.picture(curve.phase_at(Fraction(7, 2)))[0]


def test_lqr_beats_the_linear_baseline():
    truth = moving_luma(15, 96, 128, step=0.5)
    lqr, linear = (
        np.mean((halfway(curve, truth[::2]) - truth[7].astype(float)) ** 2) for curve in (LqrCurve, LinearCurve)
    )
    assert lqr < linear / 2


@pytest.mark.parametrize("curve", [BlendCurve, LinearCurve, LqrCurve])
def test_an_even_fade_is_followed_at_full_depth(curve):
    planes = [np.full((48, 64), 100 + 102 * n, np.uint16) for n in range(8)]
    result = halfway(curve, planes, bits=10)
    assert result.dtype == np.uint16
    assert np.all(result == 457)
