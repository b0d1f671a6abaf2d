import numpy as np
import pytest
from clips import ffmpeg, moving_luma, write_y4m

import framefill

GOALS = [{}, {"min_psnr": 30}, {"keep": 0.5}]


def dropped(clip, **options):
    return framefill.pack(clip, clip.with_name("packed.mkv"), scenes="none", **options).dropped


@pytest.mark.parametrize("goal", GOALS, ids=str)
@pytest.mark.parametrize(("step", "method"), [(0, "blend"), (0.7, "motion")], ids=["still", "pan"])
def test_a_small_light_that_blinks_is_kept(tmp_path, step, method, goal):
    luma = moving_luma(25, 96, 128, step=step).astype(int)
    luma[7, 40:44, 60:64] += 70
    gone = dropped(write_y4m(tmp_path / "clip.y4m", luma.clip(0, 255)), crf=33, method=method, **goal)
    assert len(gone) >= 8 and 7 not in gone


@pytest.mark.parametrize("plane", ["lum", "cb", "cr", "a"])
@pytest.mark.parametrize("pixels", ["yuva444p", "yuva420p10le"])
def test_a_blink_in_any_plane_is_kept(tmp_path, plane, pixels):
    levels = {"lum": "128", "cb": "128", "cr": "128", "a": "255"}
    levels[plane] += "-90*eq(N,7)*between(X,40,43)*between(Y,40,43)"
    picture = "color=size=96x96,format=yuva444p,geq=" + ":".join(f"{name}='{level}'" for name, level in levels.items())
    ffmpeg("-f", "lavfi", "-i", picture, "-frames:v", 13, "-pix_fmt", pixels, "-c:v", "ffv1", tmp_path / "clip.mkv")
    gone = dropped(tmp_path / "clip.mkv", lossless=True, min_psnr=30, method="blend")
    assert len(gone) >= 6 and 7 not in gone


def test_a_blink_that_only_the_last_check_sees_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("framefill.packing.frame_selection._wary", lambda trial, is_strict: trial)
    luma = moving_luma(13, 96, 128, step=0)
    luma[7, 40:44, 60:64] = 255
    gone = dropped(write_y4m(tmp_path / "clip.y4m", luma), min_psnr=30, method="blend")
    assert len(gone) >= 6 and 7 not in gone


def test_grain_is_no_blink(tmp_path):
    luma = moving_luma(13, 96, 128, step=0) + np.random.default_rng(0).normal(0, 5, (13, 96, 128))
    assert len(dropped(write_y4m(tmp_path / "clip.y4m", luma.clip(0, 255)), min_psnr=28, method="blend")) == 11
