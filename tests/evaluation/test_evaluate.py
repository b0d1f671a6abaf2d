import shutil
from fractions import Fraction

import numpy as np
import pytest
from clips import ffmpeg, moving_luma, read_luma, write_y4m

import framefill
from framefill.evaluation import evaluate as evaluating
from framefill.evaluation.contenders import Contender
from framefill.evaluation.debris import debris
from framefill.evaluation.holdout import hold_out
from framefill.media import open_source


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


def test_a_job_meets_the_repeats_and_is_scored_on_the_hidden_pictures(tmp_path):
    luma = moving_luma(12, 24, 32, step=1)
    clip, distinct = write_y4m(tmp_path / "twos.y4m", luma.repeat(2, 0)[:-1]), write_y4m(tmp_path / "ones.y4m", luma)
    with hold_out(open_source(clip), 2) as holdout:
        assert np.array_equal(read_luma(holdout.shown), luma[::2].repeat(2, 0))
        frozen = holdout.score(Contender("", lambda shown, out, rate: write_y4m(out, read_luma(shown).repeat(2, 0))))
    assert frozen.psnr == pytest.approx([framefill.psnr(luma[n], luma[n - 1], 255) for n in (3, 5)])
    assert blend(clip, keep_holds=True).scores[0].psnr == frozen.psnr
    assert blend(clip).scores[0].mean_psnr > frozen.mean_psnr + 5
    repaired = blend(clip, repair=True)
    assert repaired.times == [Fraction(6, 24), Fraction(10, 24)]
    assert repaired.notes[-1].startswith("11 frames are repeats")
    assert repaired.scores[0].psnr == pytest.approx(blend(distinct).scores[0].psnr, abs=0.01)


def test_debris_is_found_beside_a_repeat_where_no_truth_is(tmp_path):
    def spoiling(shown, result, rate):
        luma = read_luma(shown).repeat(2, 0)
        luma[11:12, 12:24, 12:24] = 255
        write_y4m(result, luma)

    with hold_out(open_source(write_y4m(tmp_path / "in.y4m", moving_luma(12).repeat(2, 0))), 2) as holdout:
        assert holdout.score(Contender("", spoiling)).debris == [0, 100 / 20, 0]


@pytest.mark.parametrize("zoom", [1, 2])
def test_a_thing_out_of_place_is_no_debris_but_a_thing_of_its_own_is(zoom):
    first, moved, last = moving_luma(3, 360, 360, step=30).repeat(zoom, 1).repeat(zoom, 2)
    strange = last.copy()
    strange[120 * zoom : 144 * zoom, 60 * zoom : 120 * zoom] = 250
    assert debris(moved, [first, last]) == 0
    assert debris(strange, [last]) == pytest.approx(100 * 10 / 900)


def test_dim_deep_video_is_analysed_and_scored_in_its_own_range(tmp_path):
    luma = moving_luma(12, 24, 32, step=1).repeat(2, 0)[:-1]
    header = b"YUV4MPEG2 W32 H24 F24:1 Ip Cmono16\n"
    (clip := tmp_path / "dim.y4m").write_bytes(header + b"".join(b"FRAME\n" + p.astype("<u2").tobytes() for p in luma))
    evaluation = blend(clip, repair=True)
    assert evaluation.notes[-1].startswith("11 frames are repeats")
    assert 35 < evaluation.scores[0].mean_psnr < 50


def test_the_options_reach_the_jobs(tmp_path):
    clip = write_y4m(tmp_path / "in.y4m", luma := moving_luma(9, 24, 30, step=0.3))
    options = {"methods": ["linear", "blend"], "scenes": "none"}
    nearest, _ = framefill.evaluate(clip, lqr={"k_linear": 1}, **options).scores
    assert nearest.psnr[0] in [framefill.psnr(luma[3], luma[n], 255) for n in (2, 4)]
    with pytest.raises(TypeError, match="slow"):
        blend(clip, slow=2)
