"""The shipped network, in the best preset."""

import cv2
import numpy as np
import pytest
from clips import make_clip, moving_luma, read_luma

import framefill
from framefill.synthesis.refiner import inference, runtime


def limbs(count=9):
    """A textured bar that swings in front of a moving scene."""
    frames, cloth = moving_luma(count, 96, 128, step=1), moving_luma(1, 96, 128, seed=5)[0] // 2
    for number, frame in enumerate(frames):
        turn = cv2.getRotationMatrix2D((64, 10), 7 * number - 30, 1)
        bar = cv2.warpAffine(cv2.line(np.zeros_like(frame), (64, 10), (64, 80), 255, 11), turn, (128, 96)) > 127
        frame[bar] = cv2.warpAffine(cloth, turn, (128, 96))[bar]
    return frames


def best(frames, **options):
    return np.array(list(framefill.interpolate_frames(frames, quality="best", grain=False, scenes="none", **options)))


def test_it_mends_a_swinging_limb():
    truth = limbs()
    refined = best(truth[::2])
    draft = best(truth[::2], skip_stages=["refiner"])
    assert framefill.psnr(truth[3:6:2], refined[3:6:2], 255) > framefill.psnr(truth[3:6:2], draft[3:6:2], 255) + 0.2


def test_what_is_still_stays_exact():
    frames = np.array([moving_luma(1, 96, 128, seed=2)[0]] * 4)
    frames[:, :32, :40] = moving_luma(4, 32, 40)
    assert np.array_equal(best(frames, factor=3)[4, 56:], frames[0, 56:])


def test_a_pan_that_the_flow_follows_is_left_alone(monkeypatch):
    frames = moving_luma(4, 160, 256, step=2)
    inside = 3, slice(48, -48), slice(64, -64)
    draft = best(frames, skip_stages=["refiner"])
    monkeypatch.setattr(inference, "run_network", lambda inputs: [part + 0.1 for part in runtime.run_network(inputs)])
    assert np.array_equal(best(frames)[inside], draft[inside])
    monkeypatch.setattr(inference, "SOUND", 0)
    assert not np.array_equal(best(frames)[inside], draft[inside])


def test_every_type_and_number_of_threads_gets_the_same_picture():
    frames = limbs()[::2, :91, :123]
    plain = best(frames, workers=1)
    assert np.array_equal(plain, best(frames, workers=3))
    assert np.abs(best(frames.astype(np.uint16) * 257) / 257 - plain).mean() < 0.5
    assert np.abs(best(np.stack([frames] * 3, -1))[..., 1] - plain.astype(int)).mean() < 0.5


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv411p", "yuva422p"])
def test_chroma_follows(tmp_path, pixels):
    clip = make_clip(tmp_path / "in.mkv", "-pix_fmt", pixels, "-c:v", "ffv1", frames=4, size=(70, 50))
    done = [framefill.interpolate(clip, tmp_path / f"{q}.mkv", quality=q, lossless=True) for q in ("balanced", "best")]
    one, other = (np.array(list(framefill.read_frames(report.output)), int) for report in done)
    assert 0 < np.abs(one - other).mean() < 2
    assert np.array_equal(read_luma(done[1].output)[::2], read_luma(clip))


@pytest.mark.skipif(cv2.__version__ < "5", reason="older OpenCV cannot run a network on pictures of any size")
def test_opencv_runs_it_as_onnx_runtime_does(monkeypatch):
    usual = best(limbs()[::2])
    monkeypatch.setattr(runtime, "HAS_ONNX_RUNTIME", False)
    monkeypatch.delattr(runtime, "_session")
    assert np.abs(best(limbs()[::2], workers=3) - usual.astype(int)).mean() < 0.01


def test_the_weights_are_small():
    assert runtime.WEIGHTS.stat().st_size < 5e6
