from datetime import datetime, timedelta
from itertools import count, islice

import cv2
import numpy as np
import pytest
from clips import moving_luma, read_luma, write_y4m

import framefill
from framefill import FramefillError, between, interpolate_frames
from framefill.pipeline.rate_plan import RatePlan
from framefill.settings.timeline import plan_timeline

TRUTH = moving_luma(13, 64, 96)


def filled(frames, *factor, **options):
    return np.stack(list(interpolate_frames(frames, *factor, **options)))


def error(one, other):
    return np.abs(one.astype(float) - other)[..., 8:-8, 8:-8].mean()


@pytest.mark.parametrize("options", [{}, {"factor": 2.5, "loop": True}, {"repair": True}, {"method": "lqr"}], ids=str)
def test_arrays_give_the_frames_of_a_file(tmp_path, options):
    edited = np.concatenate([TRUTH[[0, 1, 2, 2, 4, 5, 6]], moving_luma(6, 64, 96, seed=5)])
    report = framefill.interpolate(write_y4m(tmp_path / "in.y4m", edited, 24), **options)
    assert np.array_equal(filled(edited, workers=2, **options), read_luma(report.output))


@pytest.mark.parametrize("channels", [(), (1,), (3,), (4,)])
@pytest.mark.parametrize(
    ("dtype", "gain", "offset"),
    [("u1", 1, 0), ("u2", 257, 0), ("u2", 4, 900), ("f4", 1e-9, -1e-7), ("f2", 0.004, 0), ("f8", 0.1, 0)],
)
def test_shape_type_and_source_frames_come_back(dtype, gain, offset, channels):
    grey = TRUTH.astype(float) * gain + offset
    truth = (grey[..., None].repeat(channels[0], 3) if channels else grey).astype(dtype)
    if channels == (4,) and dtype[0] == "u":
        truth[..., 3] = np.iinfo(dtype).max
    result = filled(truth[::2])
    assert (result.dtype, result.shape) == (truth.dtype, (14, *truth.shape[1:]))
    assert np.array_equal(result[::2], truth[::2])
    inner = np.s_[8:-8, 8:-8]
    faded = (truth[4].astype(float) + truth[6]) / 2
    assert np.abs(result[5].astype(float) - truth[5])[inner].mean() < 0.3 * np.abs(faded - truth[5])[inner].mean()


@pytest.mark.parametrize(
    ("options", "frames"),
    [
        ({}, 25),
        ({"factor": 1}, 13),
        ({"factor": 0.5}, 7),
        ({"factor": 0.1}, 2),
        ({"input_fps": 24, "fps": 25}, 14),
        ({"slow": 3}, 37),
        ({"factor": 4, "workers": 3}, 49),
    ],
    ids=str,
)
def test_the_result_can_end_on_the_last_source_frame(options, frames):
    result = filled(iter(TRUTH), method="blend", end_on_last=True, **options)
    assert len(result) == frames and np.array_equal(result[[0, -1]], TRUTH[[0, -1]])
    assert not np.array_equal(result[-2], result[-1])
    assert np.array_equal(filled(TRUTH[:1], method="blend", end_on_last=True, **options), TRUTH[:1])


@pytest.mark.parametrize("noise", [0, 2])
def test_a_loop_that_ends_on_its_first_frame_does_not_stall(noise):
    there_and_back = TRUTH[[0, 1, 2, 3, 2, 1, 0]].clip(2, 253)
    there_and_back[-1] += np.random.default_rng(0).integers(0, noise + 1, TRUTH[0].shape, "u1")
    assert np.array_equal(filled(there_and_back, loop=True), filled(there_and_back[:-1], loop=True))


def test_a_loop_keeps_a_pause_at_its_seam():
    assert len(filled(TRUTH[[0, 1, 2, 1, 0, 0]], loop=True, method="blend")) == 12


def test_a_stated_range_keeps_a_dark_shot_dark():
    """Measured against their own range, two unrelated patterns of faint noise are two shots."""
    faint = np.concatenate([TRUTH[:4], moving_luma(4, 64, 96, seed=5)]) / np.float32(255 * 200)
    measured, stated = filled(faint, method="blend"), filled(faint, method="blend", value_range=(0, 1))
    assert np.array_equal(measured[7], faint[3]) and np.allclose(stated[7], faint[3:5].mean(0), atol=1e-6)


def test_an_open_generator_leaves_opencv_its_threads():
    threads = cv2.getNumThreads()
    cv2.setNumThreads(3)
    try:
        next(frames := interpolate_frames(TRUTH, method="blend", workers=2))
        assert cv2.getNumThreads() == 3
        frames.close()
    finally:
        cv2.setNumThreads(threads)


def test_a_highlight_keeps_its_strength_and_casts_no_dark_ring():
    frames = [cv2.circle(TRUTH[n] / np.float32(255), (30 + 3 * n, 30), 4, 5000, -1) for n in range(4)]
    new = filled(frames)[3]
    assert new.max() == pytest.approx(5000, rel=0.05) and new.min() >= 0


def test_uneven_samples_are_met_at_their_times():
    taken = [0, 2, 3, 7, 8, 12]
    result = filled(TRUTH[taken], times=np.array(taken) * 0.1, at=np.linspace(0, 1.2, 13))
    assert np.array_equal(result[taken], TRUTH[taken])
    assert error(result, TRUTH) < 0.2 * error(TRUTH[1:], TRUTH[:-1])
    dates = [datetime(2020, 1, 1) + timedelta(hours=6 * n) for n in range(13)]
    assert np.array_equal(filled(TRUTH[taken], times=[dates[n] for n in taken], at=dates), result)
    assert np.array_equal(filled(TRUTH[taken], times=np.array(taken) / 50, fps=50)[:13], result)


def test_rates_count_frames():
    assert len(filled(TRUTH[:12], fps=60, input_fps=24, method="blend")) == 30
    assert list(interpolate_frames([])) == []
    assert len(filled(TRUTH[:1], 3)) == 3


def test_nothing_is_mixed_across_a_listed_cut():
    result = filled(TRUTH[:5], cuts=[2])
    assert [n for n in range(1, 9, 2) if np.array_equal(result[n], result[n - 1])] == [3]


def test_buffers_may_be_reused_and_results_changed():
    def camera():
        buffer = np.empty_like(TRUTH[0])
        for picture in TRUTH:
            buffer[:] = picture
            yield buffer

    for frame, expected in zip(interpolate_frames(camera()), filled(TRUTH), strict=True):
        assert np.array_equal(frame, expected)
        frame[:] = 0


@pytest.mark.parametrize("options", [{}, {"repair": True, "factor": 2}, {"scenes": "mlbf"}], ids=str)
def test_an_endless_stream_is_read_no_further_than_the_plan_states(options):
    settings, read = framefill.Settings.parse(**options), count()
    camera = (np.roll(TRUTH[0], 2 * n, 1) for n in read)
    assert len(list(islice(interpolate_frames(camera, workers=1, **options), 20))) == 20
    assert next(read) <= 12 + RatePlan(settings, plan_timeline(settings, 24, True)).look_ahead


def test_streams_that_end_out_of_order_give_opencv_its_threads_back():
    before = cv2.getNumThreads()
    streams = [interpolate_frames(TRUTH, method="blend") for _ in range(2)]
    for act in next, list:
        for stream in streams:
            act(stream)
    assert cv2.getNumThreads() == before


@pytest.mark.parametrize("form", [list, iter])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replace": "2,4"}, "replace lists frame 4"),
        ({"cuts": [2, 9]}, "cuts lists frame 9"),
        ({"cuts": [-1]}, "frame numbers from 0"),
        ({"cuts": [1.5]}, "frame numbers from 0"),
        ({"cuts": "2"}, "frame numbers from 0"),
        ({"times": range(5)}, "5 entries, but there are 4"),
    ],
)
def test_nothing_that_is_listed_is_passed_over(form, options, message):
    with pytest.raises(FramefillError, match=message):
        filled(form(TRUTH[:4]), **options)


def test_times_may_be_endless():
    assert len(filled(TRUTH[:4], times=count(5, 2), cuts=[])) == 8


def test_a_time_given_twice_gets_two_arrays():
    one, other = between(TRUTH[0], TRUTH[1], [0.5, 0.5])
    assert np.array_equal(one, other) and not np.shares_memory(one, other)


def test_between_takes_times_in_any_order():
    a, b = TRUTH[0], TRUTH[4]
    assert np.array_equal(between(a, b, [0.75, 0, 0.25]), [between(a, b, 0.75), a, between(a, b, 0.25)])


@pytest.mark.parametrize(
    ("frames", "options", "message"),
    [
        ([TRUTH[0], TRUTH[1, :32]], {}, r"frame 1 is uint8 \(32, 96\)"),
        ([TRUTH[0], TRUTH[1].astype("u2")], {}, "frame 1 is uint16"),
        (TRUTH.astype("i4"), {}, "not int32"),
        (TRUTH * 1e40, {}, "float32 cannot hold"),
        (TRUTH, {"value_range": (0, 1)}, "for floats"),
        (TRUTH / 255, {"value_range": (1, 0)}, "higher white"),
        (TRUTH, {"end_on_last": True, "loop": True}, "only one"),
        ([TRUTH[:3]], {}, "1, 3 or 4 channels"),
        ([np.ones((8, 8), "f4"), np.full((8, 8), np.nan, "f4")], {}, "frame 1 holds NaN"),
        (TRUTH, {"times": range(5)}, "5 entries"),
        (TRUTH, {"times": [*range(11), 10, 12]}, "frame 11"),
        (TRUTH, {"times": [0, np.nan]}, "must rise"),
        (TRUTH, {"times": ["a", "b"]}, "numbers or dates"),
        (iter(TRUTH), {"at": [1, 0.5]}, "back to 0.5"),
        (TRUTH, {"at": [-1]}, "-1, which is before"),
        (TRUTH, {"at": [12.5]}, "after the last"),
        (TRUTH, {"at": [np.inf]}, "finite"),
        (TRUTH, {"at": [1], "factor": 2}, "only one"),
        (TRUTH, {"fps": 60}, "input_fps or times"),
        (TRUTH, {"workers": 0}, "at least 1"),
    ],
)
def test_bad_input_is_named(frames, options, message):
    with pytest.raises(FramefillError, match=message):
        filled(frames, method="blend", **options)
