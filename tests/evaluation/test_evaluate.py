import shutil
from fractions import Fraction

import numpy as np
import pytest
from clips import ffmpeg, moving_luma, write_y4m

import framefill
from framefill.evaluation import evaluate as evaluating


def blend(clip, **options):
    return framefill.evaluate(clip, methods=["blend"], scenes="none", **options)


@pytest.mark.parametrize(("factor", "scored"), [(2, [3, 5, 7, 9, 11]), (3, [4, 5, 7, 8])])
def test_each_hidden_frame_is_compared_with_its_own_rebuild(tmp_path, factor, scored):
    luma = np.random.default_rng(factor).integers(0, 256, (17, 16, 24), np.uint8)
    evaluation = blend(write_y4m(tmp_path / "noise.y4m", luma), factor=factor)
    expected = []
    for number in scored:
        step = number % factor
        fade = np.average(luma[[number - step, number - step + factor]], axis=0, weights=[factor - step, step])
        expected.append(10 * np.log10(255**2 / np.mean((fade - luma[number]) ** 2)))
    (score,) = evaluation.scores
    assert score.psnr == pytest.approx(expected, abs=0.01)
    assert evaluation.times == [Fraction(number, 24) for number in scored]
    assert evaluation.notes == ["minterpolate is left out: it needs 32 pixels a side"]


def test_following_the_motion_beats_mixing_frames(tmp_path):
    clip = write_y4m(tmp_path / "pan.y4m", moving_luma(11, 96, 128))
    scores = {score.name: score for score in framefill.evaluate(clip, qualities=["fast"]).scores}
    assert list(scores) == ["motion fast", "blend", "minterpolate"]
    for name in "motion fast", "minterpolate":
        assert scores[name].mean_psnr > scores["blend"].mean_psnr + 3
        assert scores[name].mean_ssim > scores["blend"].mean_ssim


def test_a_long_clip_is_sampled_from_its_middle_unless_a_part_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluating, "MOST_SAMPLE_FRAMES", 21)
    clip = write_y4m(tmp_path / "long.y4m", moving_luma(61, 16, 16), rate=10)
    parts = [blend(clip, **part) for part in ({}, {"start": 1}, {"start": 1, "end": 5.1})]
    assert [(part.start, part.end) for part in parts] == [(2, 4), (1, 3), (1, 5)]
    assert [any("sample" in note for note in part.notes) for part in parts] == [True, True, False]


@pytest.mark.parametrize(
    ("pixels", "span"), [("yuv422p10le", 219), ("gbrp12le", 219), ("yuva444p", 219), ("gray16le", 255)]
)
def test_any_planes_are_scored_as_8_bit_luma(tmp_path, pixels, span):
    clip = tmp_path / "flicker.mkv"
    flicker = f"color=black:s=30x22,format=gbrp,negate=enable='mod(n,2)',scale=29:21,format={pixels}"
    ffmpeg("-f", "lavfi", "-i", flicker, "-frames:v", 9, "-c:v", "ffv1", clip)
    assert blend(clip).scores[0].psnr == pytest.approx([20 * np.log10(255 / span)], abs=0.05)


def test_a_part_that_would_fill_the_disk_is_refused(tmp_path, monkeypatch):
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: nearly_full)
    with pytest.raises(framefill.FramefillError, match="earlier --end"):
        blend(write_y4m(tmp_path / "clip.y4m", moving_luma(9)))


def test_evaluate_leaves_repeats_out(tmp_path):
    clip = write_y4m(tmp_path / "in.y4m", moving_luma(12).repeat(2, 0)[:-1])
    evaluation = framefill.evaluate(clip, methods=["blend"])
    assert evaluation.notes == ["11 repeated frames were left out, since any method would score well on them"]
    assert max(evaluation.scores[0].psnr) < 50
