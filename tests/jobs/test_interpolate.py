import tracemalloc
from fractions import Fraction as F

import numpy as np
import pytest
from clips import ffmpeg, make_clip, moving_luma, read_luma, read_times, write_y4m

import framefill
from framefill.settings.methods import METHODS


@pytest.fixture
def fill(tmp_path):
    def fill(luma, **options):
        source = write_y4m(tmp_path / "in.y4m", luma)
        return read_luma(framefill.interpolate(source, tmp_path / "out.y4m", overwrite=True, **options).output)

    return fill


def error(a, b):
    return np.abs(a.astype(float) - b)[..., 8:-8, 8:-8].mean()


@pytest.mark.parametrize("method", METHODS)
def test_source_frames_are_kept_and_new_ones_beat_holding_them(fill, method):
    truth = moving_luma(24, step=0.25)  # Slow enough for the methods that only mix frames.
    result = fill(truth[::2], method=method)
    assert np.array_equal(result[::2], truth[::2])
    assert error(result[1:-1:2], truth[1:-1:2]) < error(truth[:-2:2], truth[1:-1:2]) / 2
    assert np.array_equal(result[-1], truth[-2]) == (method != "motion")


@pytest.mark.parametrize("method", METHODS)
def test_any_number_of_threads_gives_the_same_frames(fill, method):
    source = moving_luma(20)
    assert np.array_equal(*(fill(source, factor=2.5, method=method, workers=workers) for workers in (1, 3)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("order", [[0], [0, 1], [0, 0, 0], [0, 1, 0, 1], [0, 0, 1, 1, 2]], ids=str)
def test_very_short_clips_and_repeats(fill, method, order):
    source = moving_luma(3)[order]
    result = fill(source, method=method, keep_holds=order == [0, 0, 1, 1, 2])  # or they would be drawings on twos
    assert np.array_equal(result[::2], source)
    for number in np.flatnonzero(np.diff(order) == 0):
        assert np.array_equal(result[2 * number + 1], source[number])


def test_a_lower_rate_picks_source_frames(fill):
    source = moving_luma(12)
    assert np.array_equal(fill(source, fps=8), source[::3])


def test_start_and_end_choose_the_frames(fill):
    source = moving_luma(24)
    assert np.array_equal(fill(source, start=0.25, end="0:00.75")[::2], source[6:18])


def test_slow_motion_has_the_frames_of_a_higher_rate_at_the_old_one(fill, tmp_path):
    source = moving_luma(6)
    assert np.array_equal(fill(source, factor=3), fill(source, slow=3))
    assert read_times(tmp_path / "out.y4m") == [F(n, 24) for n in range(18)]


def test_a_loop_leads_back_to_its_first_frame(fill):
    wide = moving_luma(1, width=100)[0]
    truth = np.stack([wide[:, x : x + 64] for x in (4, 6, 8, 10, 12, 10, 8, 6, 4, 2, 0, 2)])
    result = fill(truth[::2], loop=True)
    assert len(result) == 12
    assert error(result[-1], truth[-1]) < error(truth[-2], truth[-1]) / 2


@pytest.fixture
def with_frames_missing(tmp_path):
    """A clip that lacks frames 4 and 5, and pauses at frame 9 for two seconds."""
    truth = moving_luma(12, step=1)
    timing = "setpts='PTS+48*gt(N,9)',select='not(between(n,4,5))'"
    source = tmp_path / "uneven.mov"
    ffmpeg("-i", write_y4m(tmp_path / "even.y4m", truth), "-vf", timing, "-fps_mode", "passthrough", "-qp", 0, source)
    return source, truth


def test_a_factor_subdivides_real_intervals_and_holds_a_pause(with_frames_missing, tmp_path):
    source, truth = with_frames_missing
    result = framefill.interpolate(source, tmp_path / "out.mov", lossless=True).output
    old, new = read_times(source), read_times(result)
    assert np.allclose(
        np.array(new[:-1], float), np.interp(np.arange(19) / 2, range(10), np.array(old, float)), atol=1e-3
    )
    assert np.array_equal(read_luma(result)[15], truth[9])


def test_repair_rebuilds_frames_missing_from_the_timestamps(with_frames_missing, tmp_path):
    source, truth = with_frames_missing
    result = read_luma(framefill.interpolate(source, tmp_path / "out.mov", repair=True, lossless=True).output)
    assert np.array_equal(np.delete(result, [4, 5], axis=0), np.delete(truth, [4, 5], axis=0))
    assert error(result[4:6], truth[4:6]) < error(truth[[3, 6]], truth[4:6]) / 2


@pytest.mark.parametrize("method", METHODS)
def test_transparent_edges_get_no_dark_fringe(tmp_path, method):
    disc = "lt(hypot(X-20-3*N,Y-24),12)"
    white_disc = f"format=rgba,geq=r='255*{disc}':g='255*{disc}':b='255*{disc}':a='255*{disc}'"
    source = make_clip(tmp_path / "disc.mov", "-vf", white_disc, "-c:v", "png", frames=6)
    result = framefill.interpolate(source, tmp_path / "out.mkv", method=method, lossless=True).output
    pixels = np.frombuffer(ffmpeg("-i", result, "-f", "rawvideo", "-pix_fmt", "rgba", "-"), np.uint8).reshape(-1, 4)
    assert pixels[pixels[:, 3] > 16, :3].min() >= 250


def test_a_high_factor_piles_up_no_frames(tmp_path):
    source = write_y4m(tmp_path / "in.y4m", moving_luma(2, 240, 320))
    framefill.interpolate(source, tmp_path / "warm.y4m", method="blend")
    tracemalloc.start()
    report = framefill.interpolate(source, tmp_path / "out.y4m", factor=500, method="blend", workers=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    report.output.unlink()
    assert (report.tally.kept, report.tally.new, report.tally.held) == (2, 499, 499)
    assert peak < 200 * 240 * 320 * 1.5
