"""Take screenshot.webp, the README's picture of `framefill ui`: a ramp on sample.mp4, paused at a new frame.

Run it with `python samples/make_screenshot.py`. It needs the `test` extra and Chromium, and looks best with the font
Inter installed.
"""

import shutil
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import ViewportSize, sync_playwright

from framefill.ui.server import serving

SAMPLES = Path(__file__).parent
WINDOW, SCALE = ViewportSize(width=1360, height=864), 1.5


def main() -> None:
    with serving(SAMPLES / "sample.mp4") as addresses, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(
            viewport=WINDOW, device_scale_factor=SCALE, color_scheme="dark", reduced_motion="reduce"
        )
        page.set_default_timeout(0)  # The first run compiles the kernels.
        page.goto(addresses.page)
        page.get_by_label("Slow motion").check()
        page.get_by_label("Ramp the speed").check()
        page.locator("[name=fps]").fill("30")
        for settled in ("#stage[data-state=ready]", "#go:not(.pending)", "#cut-count:text('No cuts')"):
            page.wait_for_selector(settled)
        page.get_by_label("Divide before from after").fill("25")
        page.get_by_label("Frame of the preview").fill("48")
        page.get_by_label("Frame of the preview").blur()
        Image.open(BytesIO(page.screenshot())).save(SAMPLES / "screenshot.webp", quality=88, method=6)


if __name__ == "__main__":
    main()
