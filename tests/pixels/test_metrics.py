import numpy as np
import pytest
from clips import moving_luma
from scipy.ndimage import gaussian_filter

from framefill.errors import FramefillError
from framefill.pixels.metrics import psnr, ssim


@pytest.mark.parametrize(("dtype", "peak"), [(np.uint8, 255), (np.uint16, 1023), (np.uint16, 65535)])
def test_psnr_follows_the_depth(dtype, peak):
    truth = np.full((9, 14), peak, dtype)[:, :11]
    assert psnr(truth, truth - 2, peak) == pytest.approx(20 * np.log10(peak / 2))
    assert psnr(truth, truth * 0, peak) == pytest.approx(0, abs=1e-9)
    assert psnr(truth, truth, peak) == 100


def test_ssim_is_the_published_formula():
    truth, other = moving_luma(2, step=1)
    x, y = truth.astype(float), other.astype(float)
    mx, my, xx, yy, xy = (gaussian_filter(a, 1.5, radius=5)[5:-5, 5:-5] for a in (x, y, x * x, y * y, x * y))
    c1, c2 = 2.55**2, 7.65**2
    top = (2 * mx * my + c1) * (2 * (xy - mx * my) + c2)
    expected = (top / ((mx**2 + my**2 + c1) * (xx - mx**2 + yy - my**2 + c2))).mean()
    assert ssim(truth, other, 255) == pytest.approx(expected, abs=1e-5)
    assert ssim(truth * np.uint16(257), other * np.uint16(257), 65535) == pytest.approx(expected, abs=1e-5)


def test_ssim_of_a_plane_smaller_than_its_window():
    tiny = moving_luma(1, 2, 3)[0]
    assert ssim(tiny, tiny, 255) == pytest.approx(1)


@pytest.mark.parametrize("metric", [psnr, ssim])
@pytest.mark.parametrize("dtype", [np.uint16, np.int64, np.float16, np.float32, np.float64, ">u2"])
def test_types_may_be_mixed_but_not_shapes(metric, dtype):
    truth, other = np.random.default_rng(0).integers(0, 256, (2, 20, 24), np.uint8)
    assert metric(truth, other.astype(dtype), np.uint8(255)) == pytest.approx(metric(truth, other, 255), abs=1e-5)
    with pytest.raises(FramefillError, match="one shape"):
        metric(truth, other[:1].astype(dtype), 255)
