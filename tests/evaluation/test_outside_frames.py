"""The recipes of docs/evaluating.md. Frames that are off by 5 levels everywhere have a known PSNR."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pytest
from clips import ffmpeg, moving_luma, write_y4m
from PIL import Image

import framefill
from framefill.cli import run

OFF_BY_5 = 20 * np.log10(255 / 5)
LUMA = moving_luma(19, 24, 32).clip(16, 200)
BLEND = {"methods": ["blend"], "scenes": "none"}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def theirs(factor=2, off=5):
    return LUMA + off * (np.arange(len(LUMA)) % factor > 0)[:, None, None]


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(name)


@pytest.mark.parametrize("factor", [2, 3])
@pytest.mark.parametrize("start", [None, "1f"])
@pytest.mark.parametrize("form", ["all", "without the tail", "new"])
def test_a_video_of_another_method_is_scored(factor, start, form):
    frames = {"all": theirs(factor), "without the tail": theirs(factor)[:-factor]}
    result = write_y4m("theirs.y4m", frames.get(form, theirs(factor)[np.arange(19) % factor > 0]), rate=7)
    found = framefill.evaluate(write_y4m("clip.y4m", LUMA), against=[result], factor=factor, start=start, **BLEND)
    assert ([score.name for score in found.scores], found.warnings) == (["blend", "theirs.y4m"], [])
    assert found.scores[1].psnr == pytest.approx([OFF_BY_5] * len(found.times))


def test_images_are_scored_upright_in_the_colours_of_the_clip():
    ffmpeg("-i", write_y4m("flat.y4m", LUMA), "-qp", 0, "flat.mp4")
    ffmpeg("-display_rotation", 90, "-i", "flat.mp4", "-c", "copy", "clip.mp4")
    Path("frames").mkdir()
    turning = "transpose=cclock,scale=flags=accurate_rnd+full_chroma_int"
    ffmpeg("-i", write_y4m("theirs.y4m", theirs()), "-vf", turning, "frames/%d.png")
    found = framefill.evaluate("clip.mp4", against=["frames"], **BLEND)
    assert (found.scores[1].mean_psnr, found.warnings) == (pytest.approx(OFF_BY_5, abs=0.3), [])


def test_frames_that_do_not_fit_the_clip_are_not_scored_in_silence():
    def score(luma):
        return framefill.evaluate(write_y4m("clip.y4m", LUMA), against=[write_y4m("theirs.y4m", luma)], **BLEND)

    assert "a shift in time" in score(LUMA[1:]).warnings[0]
    for luma, cause in (LUMA[:13], "has 13 frames, but needs about the 19 .* or only the 9"), (LUMA[:, :16], "32x16"):
        with pytest.raises(framefill.FramefillError, match=cause):
            score(luma)


def test_several_clips_give_one_table_and_one_page(capsys):
    name = "<b>&$\\x$" if Path("a\\b").name == "a\\b" else "&$x"
    for folder in "clips", name:
        Path(folder).mkdir()
    for clip, off in ("a", 5), ("b", 50):
        write_y4m(f"clips/{clip}.y4m", LUMA)
        write_y4m(f"{name}/{clip}.y4m", theirs(off=off))
    command = ["evaluate", "clips", "--against", name, "--method", "blend"]
    assert run([*command, "--html", "page.html"]) == 0
    table, worst = capsys.readouterr().out.split("\n\n")[1:]
    rows = {tuple(row[:2]): row[2] for row in map(str.split, table.splitlines())}
    assert [rows[clip, name] for clip in ("a.y4m", "b.y4m", "all")] == ["34.15", "14.15", "24.15"]
    assert f"b.y4m: {name}: 0:00.12 (100.00%)" in worst and f"a.y4m: {name}" not in worst
    page = Path("page.html").read_text(encoding="utf-8")
    assert re.findall("<h2>(.*)</h2>", page) == ["a.y4m", "b.y4m"]
    assert name not in page and f"<td>all</td><td>{html.escape(name)}</td><td>24.15</td>" in page
    assert run([*command, "--json"]) == 0
    assert [Path(record["input"]).name for record in json.loads(capsys.readouterr().out)] == ["a.y4m", "b.y4m"]


@pytest.mark.parametrize(
    ("files", "result"),
    [
        (["{}/frame_00", "{}/frame_01_gt", "{}/frame_02"], "set/{}/frame_01_ours"),
        (["sequences/{}/im1", "sequences/{}/im2", "sequences/{}/im3"], "theirs/{}/im2"),
        (["other-data/{}/frame10", "other-gt-interp/{}/frame10i11", "other-data/{}/frame11"], "theirs/{}"),
        (["{}/frame10", "{}/frame10i11", "{}/frame11"], "theirs/{}/made"),
    ],
    ids=["UCF101", "Vimeo-90K", "Middlebury", "Middlebury in one folder"],
)
def test_triplets_are_scored_in_rgb(files, result, capsys):
    colours = np.random.default_rng(0).integers(0, 200, (2, 3, 17, 23, 3), np.uint8) // 2 * 2
    for name, triplet in zip(("2", "10"), colours, strict=True):
        for file, pixels in zip(files, triplet, strict=True):
            save(f"set/{file.format(name)}.png", pixels)
        save(f"{result.format(name)}.png", triplet[1] + np.uint8([5, 5, 5]))
    options = ["--method", "blend", "--scenes", "none", "--json"]
    assert run(["evaluate", "set", "--against", result.split("/")[0], *options]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["triplets"], record["warnings"]) == (["2", "10"], [])
    fades = [10 * np.log10(255**2 / np.mean((a / 2 + b / 2 - truth) ** 2)) for a, truth, b in colours]
    scores = [one["frame_psnr"] for one in record["results"]]
    assert scores == [pytest.approx(fades, abs=0.001), pytest.approx([OFF_BY_5] * 2, abs=0.001)]


def test_vimeos_list_chooses_the_triplets_and_what_is_missing_is_named():
    for name in "00001/0001", "00001/0002":
        for number, luma in enumerate(LUMA[:3], 1):
            save(f"vimeo/sequences/{name}/im{number}.png", luma)
    Path("vimeo/tri_testlist.txt").write_bytes(b"00001/0002\r\n00009/0009\r\n\r\n")
    found = framefill.evaluate("vimeo", html="page.html", **BLEND)
    assert found.triplets == ["00001/0002"] and found.warnings[0].endswith("not scored: 00009/0009")
    assert "<figcaption>At 00001/0002," in Path("page.html").read_text(encoding="utf-8")
    for options, cause in ({"against": ["none"]}, "no image for 00001/0002"), ({"factor": 3}, "do not apply"):
        with pytest.raises(framefill.FramefillError, match=cause):
            framefill.evaluate("vimeo", **options)


def test_a_sequence_that_starts_like_a_triplet_is_a_clip():
    for number, luma in enumerate(LUMA[:9], 1):
        save(f"frames/im{number}.png", luma)
    assert framefill.evaluate("frames", **BLEND).triplets == []
