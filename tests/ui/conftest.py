import json
import shutil
import tempfile
import threading
import time
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest
from clips import moving_luma, write_y4m
from playwright.sync_api import expect, sync_playwright

from framefill.ui import journal, orders
from framefill.ui.conversion import Conversion
from framefill.ui.server import serving

PATIENCE_MS = 180_000  # The first test may have to compile the kernels.
QUIET_CHROMIUM = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Stands in for the user's own folders, and for the system's temporary one."""
    home = tmp_path_factory.mktemp("home")
    for name in ("Downloads", "tmp"):
        (home / name).mkdir()
    monkeypatch.setattr(journal, "user_state_path", lambda *_, **__: home / "state")
    monkeypatch.setattr(orders, "user_downloads_path", lambda: home / "Downloads")
    monkeypatch.setattr(tempfile, "tempdir", str(home / "tmp"))
    return home


class Brake:
    """Holds a real job at the frame `at`, until it is released or interrupted."""

    def __init__(self):
        self.at, self.reached, self.released = 10, threading.Event(), threading.Event()

    def hold(self, conversion):
        if conversion.frames >= self.at:
            self.reached.set()
            while not (conversion.interruption or self.released.wait(0.01)):
                pass


@pytest.fixture
def brake(monkeypatch):
    brake, advance = Brake(), Conversion.advance
    monkeypatch.setattr(Conversion, "advance", lambda self, frames: (brake.hold(self), advance(self, frames)))
    return brake


class Client:
    """Asks a server what its page would."""

    def __init__(self, addresses):
        self.addresses = addresses

    def open(self, address, body=None, **headers):
        try:
            return build_opener(ProxyHandler({})).open(Request(address, body, headers))
        except HTTPError as refusal:
            return refusal

    def post(self, name, **values):
        return self.open(f"{self.addresses.page}api/{name}", json.dumps(values).encode())

    def call(self, name, **values):
        with self.post(name, **values) as reply:
            return json.load(reply)

    def convert(self, *paths, folder="", name="", **options):
        """Return the ids of the jobs. Unless it is told otherwise, it takes the quickest method."""
        form = {"options": {"method": "blend"} | options, "folder": str(folder), "name": name}
        videos = self.call("add", paths=[*map(str, paths)])
        return self.call("convert", requests=[{"video": video, "form": form} for video in videos])

    def jobs_past(self, *states):
        """The jobs, once none of them is in one of these states."""
        while True:
            jobs = self.call("state")["jobs"]
            if not any(job["state"] in states for job in jobs):
                return jobs
            time.sleep(0.02)

    def ended_jobs(self):
        return self.jobs_past("checking", "waiting", "running")

    def ends(self):
        return [(job["name"], job["state"]) for job in self.ended_jobs()]


@pytest.fixture
def serve(tmp_path):
    @contextmanager
    def serve():
        with serving(tmp_path) as addresses:
            yield Client(addresses)

    return serve


@pytest.fixture
def client(serve):
    with serve() as client:
        yield client


@pytest.fixture
def clip(tmp_path):
    """A second with a cut in its middle."""
    return write_y4m(tmp_path / "clip.y4m", np.concatenate([moving_luma(12, step=4, seed=seed) for seed in (0, 1)]))


@pytest.fixture(scope="package")
def tab():
    """A new one for each test would cost more than the test. With reduced motion, previews start paused."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM) as browser,
    ):
        context = browser.new_context(reduced_motion="reduce", permissions=["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


@pytest.fixture
def page(tab):
    """It must raise no error, and ask nothing of any server but the one that it came from."""
    faults, addresses = [], []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "request": lambda request: addresses.append(request.url),
    }
    tab.set_viewport_size({"width": 1280, "height": 720})
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
    assert [url for url in addresses if not url.startswith((*addresses[:1], "data:"))] == []
