"""What belongs to the server, to one video or to one field stays there, as a real browser shows it."""

import os
import re
import shutil

import numpy as np
import pytest
from clips import make_clip, moving_luma, read_luma, write_y4m
from playwright.sync_api import expect

from framefill.errors import FramefillError
from framefill.jobs.describe import Description

from .browsing import begin_with, button, field, job_in, pick, picture_on


def test_convert_all_outlasts_a_reload_and_replacing_gives_no_two_videos_one_file(page, client, tmp_path):
    videos = [tmp_path / f"Day{day}" / "C0001.y4m" for day in (1, 2, 3)]
    for frames, video in enumerate(videos, 3):
        video.parent.mkdir()
        write_y4m(video, moving_luma(frames))
    results = [tmp_path / name for name in ("C0001_48fps.y4m", "C0001.y4m_48fps.y4m", "C0001_48fps (2).y4m")]
    for result in results[:2]:
        result.write_bytes(b"old")
    begin_with(page, client, *videos)
    expect(page.locator(".video [data-part=folder]")).to_have_text(["In Day1", "In Day2", "In Day3"])
    page.get_by_text("Name and folder").click()
    button(page, "Change…").click()
    expect(page.locator("#chooser-message")).to_have_text("No folders in here.")
    page.fill("#path", f'"{tmp_path}" ')
    button(page, "Save here").click()
    expect(page.locator("#folder")).to_have_text(str(tmp_path))
    with page.expect_response("**/api/convert"):
        button(page, "Convert all 3").click()
    page.reload()
    page.get_by_label("Do the same for the rest").check()
    button(page, "Replace").click()
    expect(job_in(page, "done")).to_have_count(3)
    assert [len(read_luma(result)) for result in results] == [6, 8, 10]

    button(page, "Clear list").click()
    button(page, "Choose videos…").click()
    expect(page.locator("#files li")).to_contain_text(["made by framefill"] * 3)
    write_y4m(tmp_path / "new.y4m", moving_luma(2))
    page.press("#path", "Enter")
    button(page, "Select all").click()
    expect(page.locator("#chooser-done")).to_have_text("Add 1 video")


def test_resume_is_not_hidden_by_the_chooser(page, serve, brake, clip):
    with serve() as client:
        client.convert(clip)
        assert brake.reached.wait(300)
    brake.released.set()
    with serve() as client:
        page.goto(client.addresses.page)
        button(page, "Resume").click()
        job_in(page, "done")


def test_a_remedy_sets_the_rate_of_its_own_video_and_odd_rates_are_pointed_out(page, client, tmp_path):
    uneven = ["-vf", "select='not(eq(mod(n,5),3))'", "-fps_mode", "passthrough"]
    quick = write_y4m(tmp_path / "quick.y4m", moving_luma(6), rate=60)
    begin_with(page, client, make_clip(tmp_path / "uneven.mkv", *uneven), quick)
    button(page, "Use a steady 48 fps").click()
    expect(page.locator("#outcome-facts")).to_contain_text("48 fps")
    expect(page.locator("#own-rate")).to_be_visible()
    pick(page, 1)
    expect(page.locator("#outcome-facts")).to_contain_text("120 fps")
    field(page, "Unit").select_option("fps")
    expect(field(page, "Rate or factor")).to_have_value("120")
    for rate, warning in {"30": "lower than this video's 60 fps", "1800": "more than most screens show"}.items():
        field(page, "Rate or factor").fill(rate)
        expect(page.locator("#rate-warning")).to_contain_text(warning)
        expect(page.locator(".video").last).to_contain_text(warning)
    button(page, "60 fps").click()
    pick(page, 0)
    expect(field(page, "Rate or factor")).to_have_value("48")
    button(page, "Use the rate of the others").click()
    expect(field(page, "Rate or factor")).to_have_value("60")


def test_a_replaced_file_gets_new_pictures_and_cuts(page, client, clip):
    begin_with(page, client, clip)
    expect(page.locator("#cut-count")).to_have_text("1 cut")
    write_y4m(clip, np.full((24, 48, 96), 235))
    expect(page.locator("#cut-count")).to_have_text("No cuts")
    for picture in (".video img", "#strip img >> nth=0"):
        expect(page.locator(picture)).to_have_js_property("naturalWidth", 96)
    assert picture_on(page, "#after").min() > 250


def test_the_timeline_follows_the_rate_of_images_a_file_of_cuts_and_a_timecode(page, client, tmp_path):
    (tmp_path / "shots").mkdir()
    make_clip(tmp_path / "shots" / "%02d.png", frames=12)
    (tmp_path / "cuts.json").write_text("[3, 9]")
    begin_with(page, client, tmp_path / "shots")
    page.get_by_text("More options").click()
    field(page, "Rate of the images").fill("6")
    field(page, "File of cuts").fill("cuts.json")
    field(page, "Start").fill("00:00:00:03")
    expect(field(page, "End handle")).to_have_attribute("aria-valuetext", "0:02")
    expect(field(page, "Start handle")).to_have_attribute("aria-valuetext", "0:00.5")
    expect(page.locator("#cuts i")).to_have_count(2)
    assert page.locator("#cuts i").evaluate_all("cuts => cuts.map((cut) => cut.style.left)") == ["25%", "75%"]


def test_an_error_stands_beside_its_field_and_on_its_video(page, client, clip):
    begin_with(page, client, clip)
    page.get_by_text("More options").click()
    for label, bad, words, good in [
        ("Rate or factor", "0", "The factor must be a positive number", "2,5 "),
        ("Motion blur", "999", "“Motion blur” must be from 1 to 360", ""),
        ("Start", "7", "The start (0:07", ""),
    ]:
        (control := field(page, label)).fill(bad)
        expect(control).to_have_attribute("aria-invalid", "true")
        expect(page.locator("#problem")).to_contain_text(words)
        expect(page.locator(".video.invalid")).to_contain_text(words)
        expect(button(page, "Convert")).to_be_disabled()
        assert 0 < page.locator("#problem").bounding_box()["y"] - control.bounding_box()["y"] < 60
        control.fill(good)
    expect(page.locator("#outcome-name")).to_have_text("clip_60fps.y4m")
    expect(page.locator("[aria-invalid], .invalid")).to_have_count(0)


@pytest.mark.skipif(not shutil.which("xdg-open"), reason="stands in for that launcher")
def test_no_failure_passes_in_silence(page, client, clip, tmp_path, home, monkeypatch):
    def failing(*_):
        raise FramefillError("the disk is asleep")

    with monkeypatch.context() as patch:
        for name in ("scan", "thumbnails"):
            patch.setattr(Description, name, failing)
        begin_with(page, client, clip)
        expect(page.locator("#timeline-failures li")).to_have_text([re.compile("The disk is asleep")] * 2)
    for _ in range(2):
        button(page, "Try again").first.click()
    expect(page.locator("#cut-count")).to_have_text("1 cut")
    expect(page.locator("#strip img").first).to_be_visible()

    with monkeypatch.context() as patch:
        patch.setattr("framefill.ui.conversion.run_job", failing)
        button(page, "Convert").click()
        expect(page.locator("#toast")).to_have_text("clip_48fps.y4m failed. The disk is asleep.")
    expect(page.locator(".video")).to_contain_text("Its conversion failed")
    expect(page).to_have_title("1 failed · framefill")
    button(page, "Try again").click()
    (home / "xdg-open").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    button(page, "Show in folder").click()
    expect(job_in(page, "done")).to_contain_text("No file manager could be opened")
