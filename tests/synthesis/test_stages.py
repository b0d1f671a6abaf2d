"""The stages keep overlays, grain and exposure steady, and leave other footage alone."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from clips import read_luma, write_y4m
from textures import HEIGHT, WIDTH, filled, lettering, scene

import framefill
from framefill.cli import run
from framefill.synthesis.stages.grain_loss import Synthesis, measure_loss


def detail(frames):
    return np.array([np.abs(frame - cv2.GaussianBlur(frame, (0, 0), 1.5)).mean() for frame in frames])


@pytest.mark.parametrize("quality", ["fast", "balanced"])
def test_a_caption_switches_whole(quality):
    lines = [lettering("Not here, not now")] * 4 + [lettering("Then say where")] * 4
    result = filled([np.where(line, 255, scene(18 * i)) for i, line in enumerate(lines)], 3, quality=quality)
    for number, frame in enumerate(result):
        line = lines[min((number + 1) // 3, 7)]
        assert np.mean(frame[line] > 225) > 0.98
        assert np.count_nonzero(frame[~line] > 225) < 0.05 * line.sum()


def test_a_caption_stays_over_a_sharp_and_noisy_scene_between_wide_bars():
    rng, words = np.random.default_rng(0), lettering("Not here, not now")
    ground = rng.normal(0, 25, (HEIGHT, 2 * WIDTH))
    frames = np.array(
        [scene(20 * i) + ground[:, 20 * i :][:, :WIDTH] + rng.normal(0, 10, words.shape) for i in range(6)]
    )
    frames[:, words], frames[:, :36], frames[:, -36:] = 235, 16, 16
    assert np.mean(np.abs(filled(frames.clip(0, 255), grain=False)[:, words] - 235) > 12) < 0.002


@pytest.mark.parametrize(("ink", "opacity"), [(255, 0.5), (0, 0.6)])
def test_a_translucent_logo_stays_put_and_sheer(ink, opacity):
    cover = opacity * lettering("NEWS 24")
    truth = np.array([scene(9 * i) * (1 - cover) + ink * cover for i in range(13)])
    errors = np.abs(filled(truth[::2])[:13] - truth)[:, 90:130, 20:180]
    assert errors.mean((1, 2)).max() < 2


@pytest.mark.parametrize(("width", "quality"), [(1, "balanced"), (6, "balanced"), (6, "best")])
def test_posts_stay_whole_while_the_scene_passes_behind(width, quality):
    truth = np.array([scene(11 * i) for i in range(13)])
    posts = np.zeros((HEIGHT, WIDTH), bool)
    posts[40:140] = (np.arange(WIDTH) + 45) % 75 < width
    truth[:, posts] = 240
    assert np.mean(filled(truth[::2], quality=quality)[:, posts] > 220, 1).min() > 0.98


@pytest.mark.parametrize("speed", [0.5, 1.5, 2])
def test_a_slow_dark_leg_is_not_lifted_off_as_a_caption(speed):
    leg = np.zeros((HEIGHT, WIDTH), np.float32)
    leg[30:150, 150:170] = 1
    shifted = (cv2.warpAffine(leg, np.float32([[1, 0.15, speed * i], [0, 1, 0]]), (WIDTH, HEIGHT)) for i in range(13))
    covers = np.array([cv2.GaussianBlur(cover, (0, 0), 0.7) for cover in shifted])
    truth = np.array([scene(6 * i) + 50 for i in range(13)]) * (1 - covers) + 10 * covers
    assert np.count_nonzero((filled(truth[::2])[:13] - truth)[covers > 0.9] > 40) < 40


def test_a_pole_that_crosses_a_plain_sky_is_not_held_out():
    truth = np.array([scene(8 * i) for i in range(13)])
    truth[:, :60] = 200
    for number, frame in enumerate(truth):
        frame[:, 250 - 8 * number :][:, :4] = 10
    result = filled(truth[::2])
    assert max(result[number, 30:60, 251 - 8 * number].mean() for number in range(3, 10)) < 60


@pytest.mark.parametrize("quality", ["fast", "balanced", "best"])
@pytest.mark.parametrize("channels", [1, 3])
def test_black_bars_leave_no_block_in_a_corner(quality, channels):
    frames = np.array([np.roll(scene(14 * i), 10 * i, 0) // 2 + 100 for i in range(5)])
    frames[:, :6] = frames[:, -6:] = frames[:, :, :8] = frames[:, :, -8:] = 16
    result = filled(frames[..., None].repeat(channels, 3), 4, quality=quality)
    assert result[:, 6:-6, 8:-8].min() > 90
    assert result[:, :6].max() == result[:, :, -8:].max() == 16


@pytest.mark.parametrize(("factor", "quality"), [(2, "balanced"), (8, "balanced"), (2, "best")])
def test_grain_does_not_pulse(factor, quality):
    rng = np.random.default_rng(1)
    frames = [cv2.GaussianBlur(scene(4 * i), (0, 0), 2) + rng.normal(0, 5, (HEIGHT, WIDTH)) for i in range(5)]
    matched, plain = (
        detail(filled(frames, factor, grain=grain, quality=quality))[: 4 * factor] for grain in (True, False)
    )
    assert plain.min() < 0.8 * plain[0]
    assert matched == pytest.approx(matched[0], rel=0.1)


def grain_of(tiles, synthesis):
    return loss.grain if (loss := measure_loss(tiles, synthesis)) else 0


def test_detail_lost_to_missed_motion_is_not_taken_for_grain():
    own = np.linspace(3, 12, 300, dtype=np.float32)

    def added(wanted):
        return grain_of(np.array([own, wanted, own, own, own]), Synthesis(0.5, 1.0, is_slow=False, is_refined=False))

    assert added(np.hypot(own, 4)) == pytest.approx(4, rel=0.2)
    assert added(np.where(own < 5, 1.6 * own, own)) == 0


def test_a_stage_says_what_it_did_and_can_be_left_out(tmp_path, capsys):
    cover = 0.5 * lettering("NEWS 24")
    clip = write_y4m(tmp_path / "in.y4m", np.array([scene(18 * i) * (1 - cover) + 255 * cover for i in range(6)]))
    assert run([str(clip), "--debug", "-o", str(tmp_path / "all.y4m")]) == 0
    assert "0.083 s, translucent: holds a logo in" in capsys.readouterr().err
    assert run([str(clip), "--debug", "--skip-stage", "translucent", "-o", str(tmp_path / "less.y4m")]) == 0
    assert "translucent" not in capsys.readouterr().err
    assert not np.array_equal(read_luma(tmp_path / "all.y4m"), read_luma(tmp_path / "less.y4m"))
    assert run([str(clip), "--skip-stage", "logos"]) == 1
    assert "must be one of grain, letterbox" in capsys.readouterr().err


def test_clean_footage_gets_no_grain():
    frames = [scene(4 * i) for i in range(5)]
    assert np.array_equal(filled(frames), filled(frames, grain=False))


@pytest.mark.parametrize("seed", range(4))
def test_all_stages_give_the_same_frames_on_any_threads_in_any_type(seed):
    rng, kind = np.random.default_rng(seed), [np.uint8, np.uint16, np.float32, np.uint8][seed]
    frames = np.array([scene(14 * i, seed) + rng.normal(0, 3, (HEIGHT, WIDTH)) for i in range(8)])
    frames[:, lettering("Look")] = 250
    frames[:, np.roll(lettering("TV"), (-80, 180), (0, 1))] *= 0.4
    for number, frame in enumerate(frames):
        cv2.circle(frame, (20 + 40 * number, 160 - 3 * number), 4, 250, -1)
    frames = (frames.clip(0, 255) * (257 if kind == np.uint16 else 1)).astype(kind)[:, : 171 + seed, : 301 + seed]
    frames = np.stack([frames] * 3, -1) if seed % 2 else frames
    one, other = (list(framefill.interpolate_frames(frames, 3, workers=workers)) for workers in (1, 3))
    assert np.array_equal(one, other)
    assert all(np.isfinite(a).all() and not np.array_equal(a, b) for a, b in pairwise(one[:-2]))


@pytest.mark.parametrize(("dtype", "scale"), [(np.uint8, 1), (np.uint16, 257), (np.float32, 1 / 255)])
@pytest.mark.parametrize("channels", [1, 3])
def test_flicker_leaves_no_band_where_one_frame_alone_shows_the_scene(dtype, scale, channels):
    gains = np.interp(np.arange(11), np.arange(0, 11, 2), [1, 0.7, 0.9, 0.75, 1, 0.7])
    truth = np.array([scene(7 * i) * gain for i, gain in enumerate(gains)])[..., None].repeat(channels, 3)
    given = (np.rint(truth[::2]) * scale).astype(dtype)
    result = np.array(list(framefill.interpolate_frames(given, scenes="none")))[:11] / scale
    assert np.abs((result - truth).mean((1, 3))).max() < 4


def test_a_clipped_sky_stays_white_under_flicker():
    frames = np.array([scene(8 * i) * gain for i, gain in enumerate([1, 0.7, 1, 0.7, 1])])
    frames[:, :50] = 255
    assert filled(frames, 4)[:, :40].min() > 250


def test_the_last_step_of_a_fade_keeps_its_contrast():
    frames = [scene(0), scene(0), np.zeros((HEIGHT, WIDTH)), np.zeros((HEIGHT, WIDTH))]
    assert filled(frames)[3].std() == pytest.approx(scene(0).std() / 2, rel=0.25)
