"""What the analysis does to whole jobs, and to their chunks."""

import json
import pickle

import numpy as np
import pytest
from clips import ffmpeg, make_clip, moving_luma, read_luma, write_y4m
from filling import run
from PIL import Image
from shots import levels, pan, shot, view

import framefill
from framefill.jobs.chunked.chunks import plan_chunks
from framefill.jobs.chunked.fingerprint import fingerprint
from framefill.jobs.job import plan_job
from framefill.jobs.source import fill, plan_of
from framefill.settings.methods import METHODS

SMALL = {"width": 96, "height": 64}
HOLDING = {"skip_stages": ["extrapolation"]}
UNEVEN = ["-vf", "setpts='(N+floor(N/4))/24/TB'", "-fps_mode", "passthrough"]


def doubled(source, **options):
    """Without extrapolation, a held frame shows where a cut was seen."""
    output = source.with_name("out.y4m")
    return read_luma(framefill.interpolate(source, output, overwrite=True, **HOLDING, **options).output)


def held(frames):
    """The source frames that were shown twice, though another followed."""
    return [n for n in range(len(frames) // 2 - 1) if np.array_equal(frames[2 * n], frames[2 * n + 1])]


def listing(folder, content):
    (folder / "cuts").write_text(content if isinstance(content, str) else json.dumps(content))
    return folder / "cuts"


def made(job, *chunk):
    with fill(job, 1, *chunk) as frames:
        return [(frame.time, frame.planes[0].tobytes()) for frame, _, _ in frames]


@pytest.fixture
def two_shots(tmp_path):
    return write_y4m(tmp_path / "in.y4m", levels(shot(1) + shot(2)))


@pytest.mark.parametrize("method", METHODS)
def test_each_shot_is_filled_as_if_it_were_alone(tmp_path, two_shots, method):
    alone = [doubled(write_y4m(tmp_path / "shot.y4m", levels(shot(seed))), method=method) for seed in (1, 2)]
    assert np.array_equal(doubled(two_shots, method=method), np.concatenate(alone))


def test_without_scenes_nothing_is_held(two_shots):
    assert held(doubled(two_shots, scenes="none")) == []


@pytest.mark.parametrize("scenes", ["auto", "mlbf", "none"])
def test_listed_cuts_replace_those_found(tmp_path, two_shots, scenes):
    assert held(doubled(two_shots, cuts=listing(tmp_path, [3, 9]), scenes=scenes)) == [2, 8]


@pytest.mark.parametrize(("making", "start"), [([], "5/24"), (UNEVEN, "6/24")], ids=["constant", "variable"])
def test_listed_frames_count_from_the_start_of_the_file(tmp_path, two_shots, making, start):
    source = tmp_path / "in.mov"
    ffmpeg("-i", two_shots, *making, "-qp", 0, source)
    done = framefill.interpolate(source, start=start, cuts=listing(tmp_path, [3, 9]), lossless=True, **HOLDING)
    assert held(read_luma(done.output)) == [9 - 5 - 1]
    found = framefill.find_scenes(source, start=start).segments
    assert [(segment.start_frame, segment.end_frame) for segment in found] == [(5, 6), (6, 12)]


@pytest.mark.parametrize("content", ["[8]", "Start Frame\n1\n5\n"], ids=["our fields", "PySceneDetect's frames"])
def test_listed_cuts_in_interlaced_video(tmp_path, content):
    whole, source = write_y4m(tmp_path / "in.y4m", levels(shot(1, 16)), 50), tmp_path / "in.mkv"
    ffmpeg("-i", whole, "-vf", "interlace=lowpass=0", "-c:v", "ffv1", source)
    assert held(doubled(source, fps=100, cuts=listing(tmp_path, content))) == [7]


def test_a_list_for_a_longer_video_is_refused(tmp_path, two_shots):
    with pytest.raises(framefill.FramefillError, match=r"frame 500, but in\.y4m has only 12"):
        doubled(two_shots, cuts=listing(tmp_path, [6, 500]))


def test_a_job_carries_its_cuts_and_is_named_by_them(tmp_path, two_shots):
    def plan(cuts):
        return plan_job(two_shots, None, framefill.Settings(cuts=listing(tmp_path, cuts)), overwrite=False)

    job, other = plan([3]), plan([4])
    expected = made(job)
    (tmp_path / "cuts").unlink()
    assert made(pickle.loads(pickle.dumps(job))) == expected != made(other)
    assert fingerprint(job) != fingerprint(other)


@pytest.mark.parametrize("held_for", [1, 2])
def test_a_loop_is_closed_along_its_motion(tmp_path, held_for):
    truth = levels(pan(1, [0, 2, 4, 6, 8, 10, 12, 10, 8, 6, 4, 2]))
    source = write_y4m(tmp_path / "in.y4m", np.repeat(truth[::2], held_for, axis=0))
    result = doubled(source, loop=True, repair=held_for > 1).astype(int)
    assert len(result) == len(truth)
    assert np.abs(result[-1] - truth[-1]).mean() < 0.6 * np.abs(result[-2] - truth[-1]).mean()


@pytest.mark.parametrize("cuts", [None, [6]])
def test_a_loop_does_not_mix_two_shots(tmp_path, two_shots, cuts):
    result = doubled(two_shots, loop=True, cuts=cuts and listing(tmp_path, cuts))
    assert np.array_equal(result[-1], result[-2])


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    """400 frames at 20 fps, with cuts, flashes, stalls, pauses and long pans all through."""
    rng, pictures = np.random.default_rng(0), []
    for length in (45, 1, 70, 5, 3, 150, 12, 120):
        steps = np.concatenate([[3] + [0] * rng.choice([0, 0, 0, 0, 1, 2, 5, 7]) for _ in range(length)])[:length]
        pictures += pan(rng.integers(1e6), np.cumsum(steps).tolist(), **SMALL)
    for number in rng.integers(400, size=6):
        pictures[number] = pictures[number] + 90
    pictures[360] = view(1, **SMALL)
    return write_y4m(tmp_path_factory.mktemp("eventful") / "in.y4m", levels(pictures[:400]), 20)


@pytest.mark.parametrize(
    "options",
    [{}, {"repair": True, "factor": 2, "loop": True}, {"scenes": "mlbf"}, {"cuts": [59, 60, 241], "start": 1}],
    ids=str,
)
def test_chunks_give_the_frames_of_an_unbroken_run(eventful, tmp_path, monkeypatch, options):
    monkeypatch.setattr("framefill.jobs.chunked.chunks.CHUNK_SECONDS", 3)
    cuts = options.get("cuts") and listing(tmp_path, options["cuts"])
    settings = framefill.Settings.parse(**{**options, "cuts": cuts, "quality": "fast"})
    job = plan_job(eventful, tmp_path / "out.y4m", settings, overwrite=False)
    chunks = plan_chunks(job, plan_of(job).look_back)
    assert sum(chunk.read_from > 0 for chunk in chunks) >= 3
    assert [frame for chunk in chunks for frame in made(job, chunk)] == made(job)


def test_a_border_changes_only_the_frames_beside_it_and_freezes_none(tmp_path):
    offsets = np.cumsum([1] * 30 + [5] * 30 + [1] * 30).tolist()
    source = write_y4m(tmp_path / "in.y4m", levels(pan(4, offsets, **SMALL)))
    borders = [segment.start_frame for segment in framefill.find_scenes(source, "mlbf").segments[1:]]
    plain, split = doubled(source), doubled(source, scenes="mlbf")
    changed = set(np.flatnonzero((plain != split).any(axis=(1, 2))))
    assert changed and changed <= {2 * border + side for border in borders for side in (-1, 1)}
    assert held(split) == []


@pytest.fixture(scope="module")
def slow_then_fast(tmp_path_factory):
    """120 frames in 6 s. Frames 20 and 70 are shown at 2 s and 4 s."""
    path = tmp_path_factory.mktemp("uneven") / "in.mp4"
    return make_clip(path, "-vf", "select='gt(n,40)+not(mod(n,4))'", "-fps_mode", "vfr", frames=150, rate=25)


HEADINGS = "Start Frame,Start Time (seconds),End Frame,End Time (seconds)\n"


@pytest.mark.parametrize("end", [None, 3])
@pytest.mark.parametrize(
    "content",
    [
        pytest.param(HEADINGS + "1,0.000,38,2.000\n39,2.000,77,4.000\n78,4.000,116,6.012", id="0.7, mean rate"),
        pytest.param(HEADINGS + "1,0.000,50,2.000\n51,2.000,100,4.000\n101,4.000,150,6.000", id="0.7, stated rate"),
        pytest.param(HEADINGS + "1,0.000,20,1.040\n21,1.040,70,3.640\n71,3.640,120,6.240", id="0.6, mean rate"),
        pytest.param(HEADINGS + "1,0.000,20,0.800\n21,0.800,70,2.800\n71,2.800,120,4.800", id="0.6, stated rate"),
        pytest.param("Start Frame;Start Time (seconds)\r\n1;0\r\n39;2,0\r\n78;4,00E+00\r\n", id="spreadsheet"),
        pytest.param("Start Frame\n1\n21\n71", id="frames alone"),
    ],
)
def test_pyscenedetect_s_cuts_in_video_of_a_variable_rate(tmp_path, slow_then_fast, content, end):
    settings = framefill.Settings.parse(cuts=listing(tmp_path, content), end=end)
    assert plan_job(slow_then_fast, tmp_path / "out.mkv", settings, overwrite=False).cuts == (2, 4)


def test_a_list_whose_columns_both_miss_is_refused(tmp_path, slow_then_fast):
    with pytest.raises(framefill.FramefillError, match="Start Time"):
        doubled(slow_then_fast, cuts=listing(tmp_path, HEADINGS + "1,0,20,1.04\n25,1.04,120,6.24"))


def test_a_list_may_reach_past_the_end_option(tmp_path):
    source = make_clip(tmp_path / "in.mp4", frames=240)
    settings = framefill.Settings.parse(cuts=listing(tmp_path, [12, 216]), end=1)
    assert plan_job(source, None, settings, overwrite=False).cuts == (0.5, 9)


def test_stills_that_are_held_as_cuts_get_a_warning(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for number in range(3):
        Image.fromarray(moving_luma(3, seed=number // 2)[number]).save(folder / f"{number}.png")
    assert "--scenes none morphs" in run(folder, factor=12).warnings[-1]
    assert run(folder, factor=12, scenes="none").warnings == []
