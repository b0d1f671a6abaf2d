import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from clips import moving_luma, write_y4m

import framefill

NAME = "&lt;b&gt; $table 'é'.y4m" if os.name == "nt" else '<img src=x onerror=alert(1)> &amp; $table "é".y4m'
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")

# Moves a slider and picks another method, as a user would, then replaces the page with what is on show.
VISIT = """<script>
onload = () => {
  const figure = document.querySelector("figure"), slider = figure.querySelector("input");
  const choice = document.querySelector("select"), seen = { heading: document.querySelector("h1").innerText };
  const look = () => ({
    caption: figure.querySelector("figcaption").innerText,
    rebuilds: [...figure.querySelectorAll(".rebuilt")].filter(image => image.offsetWidth)
      .map(image => [image.dataset.by, getComputedStyle(image).clipPath]),
  });
  seen.before = look();
  slider.value = 20, slider.dispatchEvent(new Event("input"));
  choice.value = "blend", choice.dispatchEvent(new Event("change"));
  seen.after = look();
  seen.broken = [...document.images].filter(image => !image.naturalWidth).length;
  document.body.innerText = JSON.stringify(seen);
};
</script>"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """Two pans at 10 fps. The cut between them is at 1.1 s, and the frame at 0.5 s has a blot that none can guess."""
    folder = tmp_path_factory.mktemp("page")
    luma = np.concatenate([moving_luma(11, 96, 128, step=1), moving_luma(14, 96, 128, step=1, seed=1)])
    luma[5, 40:56, 40:56] = 235
    clip = write_y4m(folder / NAME, luma, rate=10)
    framefill.evaluate(clip, qualities=["fast", "balanced"], html=folder / "page.html")
    return folder / "page.html"


def test_the_page_needs_no_other_file_and_the_name_stays_text(page):
    text = page.read_text(encoding="utf-8")
    assert NAME not in text
    assert html.unescape(re.search("<h1>(.*)</h1>", text)[1]) == NAME
    assert set(re.findall(r'(?:src|href)="([^/"]*)', text)) == {"data:image"}


def test_the_worst_frame_comes_first_and_the_cut_is_passed_over(page):
    times = re.findall(r"<figcaption>At 0:0([\d.]+), <span[^>]*>motion fast scores", page.read_text(encoding="utf-8"))
    assert (len(times), times[0]) == (4, "0.50")
    assert "1.10" not in times


def test_the_frames_with_most_debris_are_shown(tmp_path):
    clip = write_y4m(tmp_path / "in.y4m", luma := moving_luma(9, 24, 30), rate=10)
    luma[3, :12, :12] = 255
    framefill.evaluate(clip, methods=[], against=[write_y4m(tmp_path / "a.y4m", luma)], html=tmp_path / "page.html")
    gallery = (tmp_path / "page.html").read_text(encoding="utf-8").partition("The most debris")[2]
    assert re.findall(r"At 0:0([\d.]+), .* has ([\d.]+)% debris", gallery) == [("0.30", "25.00")]


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_the_slider_and_the_choice_work_in_a_browser(page, tmp_path):
    visited = tmp_path / "visited.html"
    visited.write_text(page.read_text(encoding="utf-8") + VISIT, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--no-first-run", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    done = subprocess.run([BROWSER, *flags, "--dump-dom", visited.as_uri()], capture_output=True, check=True)
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", done.stdout.decode())[1]))
    assert (seen["heading"], seen["broken"]) == (NAME, 0)
    assert seen["before"]["rebuilds"] == [["motion balanced", "inset(0px 0px 0px 50%)"]]
    assert seen["after"]["rebuilds"] == [["blend", "inset(0px 0px 0px 20%)"]]
    assert re.fullmatch(r"At 0:00.50, blend scores [\d.]+ dB", seen["after"]["caption"])
