import numpy as np
import pytest
from clips import moving_luma, read_luma, write_y4m

import framefill

LUMA = moving_luma(8, 24, 32, step=1)


@pytest.fixture
def clip(tmp_path):
    return write_y4m(tmp_path / "in.y4m", LUMA)


@pytest.mark.parametrize(
    ("method", "given"),
    [
        ("lqr", {"k_tangent": 6, "k_linear": 2, "n_normal": 1, "reg_quadratic": 0.01}),
        ("lqr", {"k_tangent": 4, "k_linear": 6, "energy": 0.5, "reg_linear": 0.5}),
        ("linear", {"k_linear": 2, "reg_linear": 1}),
    ],
)
def test_a_job_draws_what_the_estimator_with_those_parameters_predicts(clip, method, given):
    def middle(lqr):
        options = {"method": method, "lqr": lqr, "scenes": "none", "quality": "fast", "overwrite": True}
        return read_luma(framefill.interpolate(clip, clip.with_name("out.y4m"), **options).output)[7].ravel()

    estimator = (framefill.LQR if method == "lqr" else framefill.LinearReconstruction)(**given)
    points = LUMA.reshape(8, -1) / 255
    latents = framefill.IsomapLQR(n_neighbors=4, n_components=1).fit(points).embedding_
    expected = 255 * estimator.fit(latents, points).predict([latents[3:5].mean(axis=0)])[0]
    text = ", ".join(f"{name}={value}" for name, value in given.items())
    assert np.array_equal(middle(given), middle(text))
    assert abs(middle(given) - expected).mean() < 0.5 < abs(middle(None) - expected).mean()


def test_roundtrip_rebuilds_with_them(clip):
    def even(lqr):
        return framefill.roundtrip(clip, crfs=[10], methods=["lqr"], lqr=lqr, scenes="none").curves[1].points[0].psnr

    assert even("k_linear=1,n_normal=0") < even(None) - 3


@pytest.mark.parametrize(
    ("method", "text", "cause"),
    [
        ("lqr", "k=4", "with the names k_tangent, .* not 'k'"),
        ("lqr", "k_tangent=9", "k_tangent must be a whole number from 2 to 8, not '9'"),
        ("lqr", "k_linear=2.5", "whole number"),
        ("lqr", "energy", "energy must be a number from 0 to 1"),
        ("lqr", "reg_linear=inf", "of at least 0"),
        ("motion", "k_linear=2", "needs --method lqr"),
    ],
)
def test_a_bad_parameter_is_named(method, text, cause):
    with pytest.raises(framefill.FramefillError, match=cause):
        framefill.Settings.parse(method=method, lqr=text)
