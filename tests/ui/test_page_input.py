"""The pointer, the keys and what is in sight, in a real browser."""

import shutil

import numpy as np
from clips import moving_luma, write_y4m
from PIL import Image
from playwright.sync_api import expect

from .browsing import begin_with, button, drag, field, job_in, picture_on, point_in, track_width


def ramp_on(page):
    field(page, "Slow motion").check()
    page.get_by_label("Ramp the speed").check()


def test_a_handle_moves_only_as_far_as_the_pointer_and_snaps_to_the_nearest_cut(page, client, tmp_path):
    source = write_y4m(tmp_path / "in.y4m", moving_luma(1, 16, 16).repeat(1000, 0), rate=100)
    (tmp_path / "cuts.json").write_text("[497, 503]")
    begin_with(page, client, source)
    page.get_by_text("More options").click()
    page.get_by_role("combobox", name="Method").select_option("blend")
    field(page, "File of cuts").fill("cuts.json")
    field(page, "Start").fill("1")
    expect(page.locator("#cut-count")).to_have_text("2 cuts")
    drag(page, field(page, "Start handle"), 1)
    expect(field(page, "Start")).to_have_value("1")
    drag(page, field(page, "Start handle"), 0.402 * track_width(page))
    expect(field(page, "Start")).to_have_value("0:05.03")

    button(page, "Zoom in").click()
    field(page, "Start").fill("1")
    field(page, "End").fill("2")
    expect(field(page, "Start handle")).to_be_visible()
    box = field(page, "End handle").bounding_box()
    page.mouse.click(box["x"] - 20, box["y"] + 20)
    assert 1.4 < float(field(page, "Playhead").get_attribute("aria-valuenow")) < 2


def test_a_paused_preview_shows_the_frame_of_the_playhead_or_handle_and_the_keys_stay_alive(page, client, clip):
    label = page.locator("#after-label")
    begin_with(page, client, clip)
    expect(label).to_have_text("Original frame at 0:00.5")
    page.mouse.click(*point_in(page, "#track", 0.25))
    expect(label).to_have_text("Original frame at 0:00.25")
    field(page, "Fast").click()
    page.keyboard.press(".")
    expect(label).to_have_text("New frame at 0:00.27")
    button(page, "4\u00d7").click()
    expect(page.locator("#ticks i")).to_have_count(96)
    expect(label).to_have_text("New frame at 0:00.27")
    page.keyboard.press("Space")
    expect(button(page, "Pause")).to_be_visible()
    page.keyboard.press("Space")
    drag(page, field(page, "End handle"), -track_width(page) / 4)
    expect(label).to_have_text("New frame at 0:00.739")


def test_ramp_points_stay_put_at_a_click_and_the_ramp_stays_in_the_range(page, client, clip):
    points = page.locator(".point")
    begin_with(page, client, clip)
    ramp_on(page)
    drag(page, points.nth(1), 1, -2)
    page.mouse.dblclick(*point_in(page, "#ramp-lane", 1 / 8, 0.2))
    expect(page.locator("#command")).to_contain_text("--ramp 0.125=8,0.25=1,0.4=4,0.6=4,0.75=1")
    points.last.press("Delete")
    expect(points.nth(3)).to_be_focused()
    field(page, "Start").fill("0.8")
    expect(page.locator("#command")).to_contain_text("--ramp 0.85=1,0.88=4,0.92=4,0.95=1")
    field(page, "Start").fill("")
    expect(points).to_have_text(["8\u00d7", "1\u00d7", "4\u00d7", "4\u00d7"])
    button(page, "Reset").click()
    expect(page.locator("#command")).to_contain_text("--ramp 0.25=1,0.4=4,0.6=4,0.75=1")
    for height in (1080, 940, 720):  # A browser's own bars take about 140.
        page.set_viewport_size({"width": 1920, "height": height})
        expect(field(page, "End")).to_be_in_viewport(ratio=1)


def test_the_chooser_keeps_ticks_ignores_a_second_click_and_makes_folders(page, client, clip, tmp_path):
    (inner := tmp_path / "outer" / "inner").mkdir(parents=True)
    shutil.copy(clip, inner.parent / "other.y4m")
    page.goto(client.addresses.page)
    page.locator("#files input").check()
    button(page, "outer").click()
    expect(button(page, "inner")).to_be_visible()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.locator("#files").get_by_text("other.y4m").click()
    expect(page.locator("#path")).to_have_value(str(inner.parent))
    button(page, "Add 2 videos").click()
    expect(page.locator(".video")).to_have_count(2)

    page.get_by_text("Name and folder").click()
    button(page, "Change…").click()
    button(page, "New folder").click()
    page.fill("#path", "nowhere")
    button(page, "Save here").click()
    expect(page.locator("#path")).to_have_attribute("aria-invalid", "true")
    field(page, "Name of the new folder").fill("Smooth ")
    button(page, "Save here").click()
    expect(page.locator("#folder")).to_have_text(str(tmp_path / "Smooth"))


def test_the_focus_moves_to_a_neighbour_of_what_goes_and_long_names_are_whole(page, client, brake, clip):
    names = [f"Screen Recording 2024-06-15 at 10.30.4{second}.y4m" for second in range(2)]
    begin_with(page, client, *(shutil.copy(clip, clip.with_name(name)) for name in names))
    is_whole = "name => name.scrollWidth <= name.clientWidth && name.scrollHeight <= name.clientHeight"
    assert page.locator(".video strong").first.evaluate(is_whole)
    button(page, f"Remove {names[0]} from the list").press("Enter")
    expect(page.locator(".video")).to_have_count(1)
    expect(page.locator(".video [data-part=select]")).to_be_focused()
    expect(button(page, "Convert")).to_be_enabled()
    button(page, "Convert").press("Space")
    button(page, "Cancel").press("Enter")
    expect(button(job_in(page, "cancelled"), "Try again")).to_be_focused()
    button(page, "Remove from the queue").press("Enter")
    expect(page.locator("#queue")).to_be_hidden()
    expect(page.locator("#app :focus")).to_be_visible()


def test_transparency_shows_as_a_chequerboard(page, client, tmp_path):
    pictures = np.zeros((3, 48, 64, 4), np.uint8)
    for number, picture in enumerate(pictures):
        picture[:, : 20 + number] = 255, 0, 0, 255
    first, *others = map(Image.fromarray, pictures)
    first.save(tmp_path / "logo.webp", save_all=True, append_images=others, duration=50, lossless=True)
    begin_with(page, client, tmp_path / "logo.webp")
    page.wait_for_selector("#stage[data-state=ready]")
    shown = picture_on(page, "#after").astype(int)
    assert abs(shown[:, :12] - (255, 0, 0)).max() < 12
    assert abs(shown[2, 34:64:8] - 204).max() < 12 > abs(shown[2, 38:64:8] - 153).max()
