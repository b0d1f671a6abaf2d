"""The page's main path, in a real browser."""

import os
import re
import shlex
import sys

import numpy as np
import pytest
from clips import ffmpeg, make_clip, moving_luma, read_luma, write_y4m
from long_clips import long_clip
from playwright.sync_api import expect

import framefill
from framefill.cli import run

from .browsing import begin_with, button, check_result, choose, drag, field, job_in, picture_on, track_width

MARKUP = "&lt;b&gt; $x 'é' #1 %20" if os.name == "nt" else "<img src=x onerror=alert(1)> $(x) 'é\" #1 %20"


def run_copied_command(page, job):
    job.get_by_text("Command line").click()
    button(job, "Copy").click()
    expect(page.locator("#toast")).to_contain_text("Copied")
    assert run(shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:]) == 0


def test_from_choosing_to_the_result_and_replacing_only_after_asking(page, client, clip, tmp_path):
    choose(page, client, clip)
    expect(page.locator(".video")).to_contain_text("64 \u00d7 48 · 24 fps")
    expect(page.locator("#cut-count")).to_have_text("1 cut")
    drag(page, page.get_by_label("Start handle"), 0.503 * track_width(page))  # It snaps to the cut.
    page.get_by_label("End handle").press("ArrowLeft")
    button(page, "60 fps").click()
    page.get_by_label("Fast", exact=True).check()
    button(page, "Convert").click()
    expect(job_in(page, "done")).to_contain_text(re.compile(rf"kB, from .*Saved in {re.escape(str(tmp_path))}", re.S))
    check_result(output := tmp_path / "clip_60fps.y4m", clip, fps=60, quality="fast", start="12f", end="23f")

    result = output.read_bytes()
    output.write_bytes(b"mine")
    for answer, done, content in [("Skip", 1, b"mine"), ("Keep both", 2, b"mine"), ("Replace", 3, result)]:
        button(page, "Convert").click()
        button(page, answer).click()
        expect(page.locator(".job[data-state=done]")).to_have_count(done)
        assert output.read_bytes() == content
    assert (tmp_path / "clip_60fps (2).y4m").read_bytes() == result


def test_the_preview_shows_the_frames_of_the_command(page, client, tmp_path):
    """Browsers cannot play FFV1."""
    source = tmp_path / "in.mkv"
    ffmpeg("-i", write_y4m(tmp_path / "in.y4m", moving_luma(6, step=4)), "-c:v", "ffv1", source)
    assert run([str(source), "--factor", "4", "--lossless", "-o", str(tmp_path / "out.mkv")]) == 0
    wanted = np.array(list(framefill.read_frames(tmp_path / "out.mkv")), float)

    def number_on_show(side):
        errors = abs(wanted - picture_on(page, side)).mean((1, 2, 3))
        assert errors.min() < 1.5  # what JPEG costs
        return errors.argmin()

    begin_with(page, client, source)
    expect(page.locator("#ticks i")).to_have_count(12)
    button(page, "4\u00d7").click()
    expect(page.locator("#ticks i")).to_have_count(24)
    page.get_by_label("Frame of the preview").fill("7")
    for number in range(8, 13):
        page.keyboard.press(".")
        expect(page.locator("#after-label")).to_contain_text("New frame" if number % 4 else "Original frame")
        assert (number_on_show("#before"), number_on_show("#after")) == (number // 4 * 4, number)
    page.keyboard.press("Space")
    expect(page.locator("#ticks i").first).to_have_class(re.compile("current"))  # It loops.


def test_the_file_size_is_the_option_of_the_command_and_only_a_change_of_frames_previews_again(page, client, tmp_path):
    source, previews = make_clip(tmp_path / "in.mp4"), []
    page.on("request", lambda request: request.url.endswith("/preview") and previews.append(request.post_data_json))
    begin_with(page, client, source)
    expect(page.locator("#stage")).to_have_attribute("data-state", "ready")
    page.get_by_label("Small", exact=True).check()
    page.get_by_text("Name and folder").click()
    field(page, "Name").fill("small.wmv")
    expect(page.locator("#problem")).to_contain_text("Unknown output format")
    assert len(previews) == 1
    page.get_by_label("Name", exact=True).fill("small.mkv")
    button(page, "Convert").click()
    expect(job_in(page, "done").locator("code")).to_contain_text("--size small")
    assert b" crf=26.0 " in (tmp_path / "small.mkv").read_bytes()  # x264 records its settings.
    assert [preview["form"]["ending"] for preview in previews] == [None, ".mkv"]


def test_a_ramp_is_dragged_on_the_timeline(page, client, clip, tmp_path):
    begin_with(page, client, clip)
    page.get_by_label("Slow motion").check()
    page.get_by_label("Ramp the speed").check()
    drag(page, page.get_by_label("Ramp point 2"), -track_width(page) / 15, -17)
    page.get_by_label("Ramp point 3").press("ArrowDown")
    page.get_by_label("Ramp point 1").press("Home")
    button(page, "Convert").click()
    job_in(page, "done")
    check_result(tmp_path / "clip_24fps_ramp.y4m", clip, ramp="0=1,0.333=8,0.6=3,0.75=1")


def test_a_cancel_leaves_no_partial_file(page, client, brake, tmp_path):
    source, brake.at = long_clip(tmp_path / "long.mkv"), 50
    begin_with(page, client, source)
    button(page, "Convert").click()
    expect(job_in(page, "running")).to_contain_text("62%")
    assert any(tmp_path.glob("*.framefill/*.done"))
    button(page, "Cancel").click()
    job_in(page, "cancelled")
    assert list(tmp_path.iterdir()) == [source]


def test_a_reload_during_a_job_loses_nothing(page, client, brake, clip, tmp_path):
    begin_with(page, client, clip)
    page.get_by_label("Rate or factor").fill("3")
    page.get_by_label("End", exact=True).fill("20f")
    button(page, "Convert").click()
    expect(job_in(page, "running")).to_contain_text("16%")
    page.reload()
    expect(job_in(page, "running")).to_contain_text("16%")
    expect(page.get_by_label("Rate or factor")).to_have_value("3")
    expect(page.get_by_label("End", exact=True)).to_have_value("20f")
    brake.released.set()
    job_in(page, "done")
    check_result(tmp_path / "clip_72fps.y4m", clip, factor=3, end="20f")


def test_damaged_files_do_not_stop_the_rest(page, client, clip, tmp_path):
    (broken := tmp_path / "a.mp4").write_bytes(b"not a video")
    (cut_off := tmp_path / "b.y4m").write_bytes(clip.read_bytes()[:-9000])
    choose(page, client, broken, cut_off, clip)
    expect(page.locator("#stage")).to_contain_text("cannot be read")
    button(page, "Convert all 3").click()
    expect(job_in(page, "done")).to_have_count(2)
    expect(job_in(page, "failed")).to_contain_text("Not a video")
    expect(job_in(page, "done").first).to_contain_text("ends early")
    check_result(tmp_path / "clip_48fps.y4m", clip)


def test_repeats_are_noticed_and_remedied(page, client, tmp_path):
    twos = write_y4m(tmp_path / "twos.y4m", moving_luma(10, step=3).repeat(2, axis=0))
    begin_with(page, client, twos)
    button(page, "Repair them").click()
    expect(page.locator("#command")).to_contain_text("--factor 2 --repair")


@pytest.mark.skipif(os.name == "nt", reason="the command is for PowerShell there")
def test_awkward_names_stay_text_in_the_page_and_the_command(page, client, clip, tmp_path):
    source = clip.rename(tmp_path / f"-{MARKUP}.y4m")
    choose(page, client, source)
    expect(page.locator(".video strong")).to_have_text(source.name)
    expect(page.locator(".video img")).to_have_js_property("naturalWidth", 64)
    button(page, "Convert").click()
    expect(job_in(page, "done").locator("strong")).to_have_text(name := f"-{MARKUP}_48fps.y4m")
    result = (tmp_path / name).rename(tmp_path / "first")
    run_copied_command(page, job_in(page, "done"))
    assert (tmp_path / name).read_bytes() == result.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_unicode(page, client, clip, tmp_path):
    clip.rename(tmp_path / os.fsdecode(b"caf\xe9.y4m"))
    page.goto(client.addresses.page)
    page.locator("#files input").press("Enter")
    button(page, "Convert").click()
    job_in(page, "done")
    assert b"caf\xe9_48fps.y4m" in os.listdir(bytes(tmp_path))  # noqa: PTH208


def test_a_dropped_file_gives_a_result_in_downloads_and_its_copy_goes(page, client, clip, home):
    page.goto(client.addresses.page)
    button(page, "Close").click()
    carried = {"items": [], "files": [str(clip)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": carried})
    button(page, "Convert").click()
    job_in(page, "done")
    assert len(read_luma(home / "Downloads" / "clip_48fps.y4m")) == 48
    assert any(home.glob("tmp/**/clip.y4m"))
    with page.expect_response("**/api/remove"):
        button(page, "Remove clip.y4m from the list").click()
    expect(page.get_by_text("Drop videos here")).to_be_visible()
    assert not any(home.glob("tmp/**/clip.y4m"))


def test_another_page_can_do_nothing_even_with_the_token(tab, client, serve, clip):
    adding = "([to, body]) => fetch(to, {method: 'POST', mode: 'no-cors', body: JSON.stringify(body)}).catch(() => {})"
    request = [f"{client.addresses.page}api/add", {"paths": [str(clip)]}]
    with serve() as other, tab.context.new_page() as page:
        assert page.goto(client.addresses.page.rsplit("/", 2)[0]).status == 403
        elsewhere = other.addresses.page.rsplit("/", 2)[0]
        page.route(f"{elsewhere}/", lambda route: route.fulfill(content_type="text/html"))  # without our own policy
        page.goto(elsewhere)
        page.evaluate(adding, request)
        assert client.call("state")["videos"] == []
        page.goto(client.addresses.page)
        page.evaluate(adding, request)
        assert len(client.call("state")["videos"]) == 1


def test_a_moment_of_lost_motion_leads_to_its_preview_and_the_fallback_can_be_turned_off(page, client, tmp_path):
    """In a window on a still page, one pan cuts to another."""
    luma = moving_luma(1, 144, 256, seed=2).repeat(12, axis=0)
    luma[:, 24:120, 64:192] = np.concatenate([moving_luma(6, 96, 128, step=3, seed=seed) for seed in (0, 1)])
    begin_with(page, client, write_y4m(tmp_path / "in.y4m", luma))
    field(page, "Start").fill("0.125")
    button(page, "Convert").click()
    moment = job_in(page, "done").locator("[data-part=moments] button")
    expect(moment).to_have_text(["0:00.1"])
    button(page, "Remove in.y4m from the list").click()
    page.wait_for_selector("#welcome")
    moment.click()
    expect(page.locator("#after-label")).to_have_text("New frame at 0:00.229")
    field(page, "Fallback").fill("0")
    button(page, "Convert").click()
    button(page, "Keep both").click()
    expect(job_in(page, "done")).to_have_count(2)
    expect(job_in(page, "done").last.locator("code")).to_contain_text("--fallback 0")
    expect(moment).to_have_count(1)
