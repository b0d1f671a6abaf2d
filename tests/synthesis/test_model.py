from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from clips import decoded, ffmpeg, moving_luma, read_luma, write_y4m
from networks import steady_weights

import framefill
from framefill import FramefillError, Settings, between, interpolate_frames
from framefill.jobs.chunked.fingerprint import fingerprint
from framefill.jobs.job import plan_job
from framefill.jobs.manifest import settings_digest
from framefill.synthesis.model import stage
from framefill.synthesis.model.runner import Runner

PAN = moving_luma(9, 96, 128)
INSIDE = np.s_[12:-12, 12:-12]


@pytest.fixture
def shown(monkeypatch):
    """The size of each picture that the network is shown, and the time."""
    calls, motion = [], Runner.motion
    monkeypatch.setattr(
        Runner, "motion", lambda *given: calls.append((given[1].shape[1:3], given[2])) or motion(*given)
    )
    return calls


@pytest.mark.parametrize(("form", "bits"), [("yuv420p", 8), ("yuv422p10le", 10), ("yuva444p", 8), ("gray16le", 16)])
def test_our_own_planes_are_warped_at_their_depth(tmp_path, form, bits):
    source = tmp_path / "in.mkv"
    ffmpeg("-f", "lavfi", "-i", f"testsrc2=s=96x64,format={form}", "-frames:v", 2, "-c:v", "ffv1", source)
    model = steady_weights(tmp_path / "weights", to_first=4, share=1 - 1e-7)
    options = {"model": model, "model_everywhere": True, "skip_stages": ["static"], "quality": "fast"}
    first, new, *_ = decoded(framefill.interpolate(source, tmp_path / "out.mkv", lossless=True, **options).output)
    for given, made in zip(first.planes, new.planes, strict=True):
        rows = (
            np.frombuffer(each, f"u{(bits + 7) // 8}").reshape(each.height, -1)[:, : each.width]
            for each in (given, made)
        )
        before, after, shift = *rows, 4 * given.width // 96
        assert np.array_equal(after[:, :-shift], before[:, shift:])


def test_a_large_picture_is_halved_for_the_network(tmp_path, monkeypatch, shown):
    monkeypatch.setattr(stage, "WHOLE_PIXELS", 5000)
    model = steady_weights(tmp_path / "weights", to_first=3, share=1 - 1e-7)
    new = between(PAN[0], PAN[2], 0.25, model=model, model_everywhere=True, quality="fast")
    assert shown == [((48, 64), pytest.approx(0.25))] and np.array_equal(new[:, :-6], PAN[0][:, 6:])


def test_straight_motion_is_bent_along_our_trajectories(tmp_path, shown):
    """The pan speeds up. In the middle gap it moves 8 pixels, of which 3.5 by half the time."""
    wide = moving_luma(1, 96, 200)[0].astype("f4")
    frames = [wide[:, place : place + 128].astype("u1") for place in (0, 4, 12, 24)]
    model = steady_weights(tmp_path / "weights", to_first=4, to_second=-4)
    [new] = interpolate_frames(frames, at=[1.5], model=model, model_everywhere=True, grain=False)
    bent, straight = (wide[:, 7:135] + wide[:, 8:136]) / 2, wide[:, 8:136]
    assert shown[0][1] == pytest.approx(0.5, abs=0.01)
    assert abs(new - bent)[INSIDE].mean() < 0.5 * abs(new - straight)[INSIDE].mean()


def test_sound_motion_never_reaches_the_network(tmp_path, shown):
    model = steady_weights(tmp_path / "weights")
    assert np.array_equal(list(interpolate_frames(PAN, model=model)), list(interpolate_frames(PAN))) and not shown


def window_on_anything():
    """A still scene with a window, in which no frame resembles another."""
    frames = np.repeat(moving_luma(1, 240, 400), 4, 0)
    for number, frame in enumerate(frames):
        frame[24:120, 24:120] = (moving_luma(1, 96, 96, seed=number + 1)[0] > 128) * 200 + 20
    return frames


@pytest.mark.parametrize(
    ("share", "options", "earlier"),
    [(1e-7, {}, 0), (0.5, {}, 1), (0.5, {"fallback": 0}, 0.5)],
    ids=["the network draws it", "a double image gives way to the source", "unless that is forbidden"],
)
def test_where_motion_is_lost(tmp_path, shown, share, options, earlier):
    frames, model = window_on_anything(), steady_weights(tmp_path / "weights", share=share)
    [new] = interpolate_frames(frames, at=[1.4], cuts=[], model=model, grain=False, **options)
    wanted = earlier * frames[1].astype(float) + (1 - earlier) * frames[2]
    assert abs(new - wanted).mean() < 1
    assert shown and all(height * width < new.size * 0.6 for (height, width), _ in shown)


def test_frames_are_the_same_on_any_number_of_threads(tmp_path):
    options = {"factor": 3, "cuts": [], "model": steady_weights(tmp_path / "weights", 1, -2, 0.99)}
    one, several = (list(interpolate_frames(window_on_anything(), workers=workers, **options)) for workers in (1, 3))
    assert np.array_equal(one, several)


def test_the_weights_count_in_fingerprints_and_the_device_does_not(tmp_path):
    source, model = write_y4m(tmp_path / "in.y4m", PAN), steady_weights(tmp_path / "weights")
    job = plan_job(source, tmp_path / "out.y4m", Settings.parse(model=model), overwrite=False)
    before = fingerprint(job), settings_digest(job.settings)
    moved = replace(job, settings=replace(job.settings, device="cpu"))
    assert (fingerprint(moved), settings_digest(moved.settings)) == before
    steady_weights(model, share=0.6)
    assert fingerprint(job) != before[0] and settings_digest(job.settings) != before[1]


def test_a_job_neither_overwrites_its_model_nor_starts_with_a_bad_one(tmp_path):
    source, model = write_y4m(tmp_path / "in.y4m", PAN), write_y4m(tmp_path / "model.y4m", PAN[:1])
    with pytest.raises(FramefillError, match="the model"):
        framefill.interpolate(source, model, model=model, overwrite=True)
    with pytest.raises(FramefillError, match="not a file of weights"):
        framefill.interpolate(source, model=model)
    assert len(read_luma(model)) == 1 and len(list(tmp_path.iterdir())) == 2


def test_evaluate_scores_with_and_without_the_model(tmp_path):
    source, model = write_y4m(tmp_path / "in.y4m", moving_luma(13, 30, 64)), steady_weights(tmp_path / "weights")
    ours, faded, _ = framefill.evaluate(source, qualities=["fast"], model=model, model_everywhere=True).scores
    assert faded.name == "motion fast + model" and faded.mean_psnr < ours.mean_psnr - 3


def test_a_cluster_must_see_the_same_model(tmp_path, monkeypatch):
    local_cluster = pytest.importorskip("distributed").LocalCluster
    source, model = write_y4m(tmp_path / "in.y4m", PAN[:2]), steady_weights(tmp_path / "weights", share=0.9999)
    options = {"model": model, "model_everywhere": True, "quality": "fast", "overwrite": True}
    with local_cluster(
        n_workers=1, processes=False, host="127.0.0.1", dashboard_address="127.0.0.1:0", protocol="tcp"
    ) as cluster:
        report = framefill.interpolate(source, scheduler=cluster.scheduler_address, **options)
        assert np.array_equal(read_luma(report.output)[1], PAN[0])
        digests = count()  # The job and its worker see different files.
        monkeypatch.setattr("framefill.jobs.chunked.cluster.model_content", lambda job: next(digests))
        with pytest.raises(FramefillError, match="does not see the same model"):
            framefill.interpolate(source, scheduler=cluster.scheduler_address, **options)
