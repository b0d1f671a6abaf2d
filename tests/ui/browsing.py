"""What a user does on the page."""

import base64

import cv2
import numpy as np
from playwright.sync_api import expect

import framefill


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(page, label):
    return page.get_by_label(label, exact=True)


def choose(page, client, *files):
    """The server was started on the files' folder, so the page begins with its listing."""
    page.goto(client.addresses.page)
    for file in files:
        page.locator("#files").get_by_text(file.name, exact=True).click()
    page.click("#chooser-done")


def begin_with(page, client, *files):
    """Open the page with these in its list."""
    client.call("add", paths=[*map(str, files)])
    page.goto(client.addresses.page)
    page.wait_for_selector("#timeline")


def pick(page, number):
    page.locator(".video [data-part=select]").nth(number).click()


def job_in(page, state):
    job = page.locator(f".job[data-state={state}]")
    expect(job.first).to_be_visible()
    return job


def point_in(page, area, across, down=0.5):
    box = page.locator(area).bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def drag(page, handle, across, down=0):
    """Grab it off its middle, and move it by so many pixels."""
    box = handle.bounding_box()
    x, y = box["x"] + box["width"] - 2, box["y"] + 3
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + across, y + down, steps=2)
    page.mouse.up()


def track_width(page):
    return page.locator("#track").bounding_box()["width"]


def picture_on(page, canvas):
    png = base64.b64decode(page.locator(canvas).evaluate("canvas => canvas.toDataURL()").partition(",")[2])
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]


def check_result(output, source, **options):
    wanted = framefill.interpolate(source, source.with_name("wanted.y4m"), overwrite=True, **options).output
    assert output.read_bytes() == wanted.read_bytes()
