"""How long the page of `framefill ui` takes to show a preview: `python benchmarks/ui_preview.py VIDEO`.

It needs the `test` extra and Chromium. Each run moves the end, so the job is planned and drawn anew.
"""

import shutil
import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from framefill.ui.server import serving

RUNS = 5
WATCHING_MS = 3000  # between one preview and the next change
TIMING = """end => new Promise((resolve) => {
  const stage = document.getElementById("stage"), field = document.getElementById("end"), reached = {};
  const began = performance.now();
  new MutationObserver(() => {
    reached[stage.dataset.state] ??= (performance.now() - began) / 1000;
    if (stage.dataset.state === "ready") resolve([reached.drawing, reached.ready]);
  }).observe(stage, { attributeFilter: ["data-state"] });
  field.value = end;
  field.dispatchEvent(new Event("input"));
})"""


def main(video: Path) -> None:
    with serving(video) as addresses, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(addresses.page)
        page.wait_for_selector("#stage[data-state=ready]", timeout=0)
        runs = []
        for run in range(RUNS):
            page.wait_for_timeout(WATCHING_MS)
            runs.append(page.evaluate(TIMING, str(10_000 + run)))
    for name, seconds in zip(("First frame", "Looping"), zip(*runs, strict=True), strict=True):
        print(f"{name}: median {median(seconds):.2f} s, from {min(seconds):.2f} to {max(seconds):.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
