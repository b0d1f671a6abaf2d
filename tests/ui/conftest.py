import json
import tempfile
import threading
import time
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from framefill.ui import journal, orders
from framefill.ui.conversion import Conversion
from framefill.ui.server import serving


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

    def convert(self, path, existing=None, name="", **options):
        [video] = self.call("add", paths=[str(path)])
        return self.call("convert", video=video, form={"options": options, "name": name}, existing=existing)

    def ended_jobs(self):
        while any(job["state"] in ("waiting", "running") for job in self.call("state")["jobs"]):
            time.sleep(0.02)
        return self.call("state")["jobs"]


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
