import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import read_luma, write_y4m
from shots import levels, shot

import framefill
from framefill.cli import run


@pytest.fixture
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_y4m(tmp_path / "clip.y4m", levels(shot(1, 7) + shot(2, 1) + shot(3, 6)))


def test_the_table_gives_frames_and_timecodes(clip, capsys):
    assert run(["scenes", "clip.y4m"]) == 0
    assert [line.split()[:5] for line in capsys.readouterr().out.splitlines()[1:]] == [
        ["1", "0", "7", "00:00:00.000", "00:00:00.291"],
        ["2", "7", "8", "00:00:00.291", "00:00:00.333"],
        ["3", "8", "14", "00:00:00.333", "00:00:00.583"],
    ]


def test_a_timecode_given_back_as_the_start_means_its_frame(clip, capsys):
    assert run(["scenes", "clip.y4m", "--start", "00:00:00.291", "--end", "00:00:00.333", "--json"]) == 0
    assert [(entry["start_frame"], entry["end_frame"]) for entry in json.loads(capsys.readouterr().out)] == [(7, 8)]


def test_the_json_of_a_pipe_serves_as_a_list_of_cuts(clip, piped):
    Path("cuts.json").write_bytes(piped("scenes", "-", "--json", input=clip.read_bytes()).stdout)
    assert run(["clip.y4m", "-o", "found.y4m"]) == 0
    assert run(["clip.y4m", "--scenes", "none", "--cuts", "cuts.json", "-o", "listed.y4m"]) == 0
    assert np.array_equal(read_luma("found.y4m"), read_luma("listed.y4m"))


def test_the_plot_shows_each_shots_coordinate(clip):
    strip, chart = framefill.find_scenes(clip).plot().axes
    first, second, third = (line.get_ydata() for line in chart.lines if line.get_transform() == chart.transData)
    assert (len(first), len(second), len(third)) == (7, 1, 6)
    assert third[0] == 0
    assert np.diff(third) == pytest.approx(2.5, abs=0.2)  # Two pixels a frame, and the embedding's quarter more.
    assert strip.images[0].get_array().std() > 20


def test_a_plot_replaces_a_file_only_when_asked(clip, capsys):
    Path("plot.png").write_text("mine")
    assert run(["scenes", "clip.y4m", "--plot", "plot.png"]) == 1
    assert Path("plot.png").read_text() == "mine"
    assert run(["scenes", "clip.y4m", "--plot", "plot.png", "-y"]) == 0
    assert cv2.imread("plot.png").shape[1] > 1000


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["scenes", "missing.mp4"], "missing.mp4"),
        (["scenes", "clip.y4m", "--plot", "plot.txt"], ".png"),
        (["scenes", "clip.y4m", "--plot", "nowhere/plot.png"], "nowhere"),
        (["clip.y4m", "--cuts", "missing.csv"], "missing.csv"),
        (["clip.y4m", "--cuts", "clip.y4m"], "neither JSON"),
    ],
)
def test_a_mistake_gets_one_line_and_no_file(clip, capsys, arguments, named):
    assert run(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert list(clip.parent.iterdir()) == [clip]
