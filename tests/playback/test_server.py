"""The virtual track, as any reader of HTTP finds it."""

import socket
from contextlib import closing, contextmanager
from http.client import HTTPConnection, IncompleteRead
from urllib.parse import urlsplit

import numpy as np
import pytest
from clips import make_clip, moving_luma, read_luma, write_y4m

import framefill
from framefill.jobs.job import plan_job
from framefill.media.picture import Colour
from framefill.playback.adaptive_quality import Drawing
from framefill.playback.buffer import Governor
from framefill.playback.mpv import colour_filter
from framefill.playback.server import TrackServer
from framefill.playback.track import VirtualTrack

OPTIONS = {"fps": 60, "method": "blend", "scenes": "none", "quality": "fast"}


@pytest.fixture(autouse=True)
def never_stepping_down(monkeypatch):
    monkeypatch.setattr(Governor, "observe", lambda self, fullness: None)


@contextmanager
def serving(clip):
    job = plan_job(clip, "-", framefill.Settings.parse(container="mkv", **OPTIONS), False)
    server = TrackServer({0: VirtualTrack.of(Drawing(job, 1))}.get)
    address = urlsplit(server.url)

    def get(offset=0, path=f"{address.path}/0/0.y4m"):
        with closing(HTTPConnection(address.netloc)) as connection:
            connection.request("GET", path, headers={"Range": f"bytes={offset}-"})
            with connection.getresponse() as response:
                return response.read() if response.status == 206 else response.status

    with server.running():
        yield get
    assert server.failure is None


@pytest.mark.parametrize("uneven", [False, True])
def test_any_range_has_the_bytes_of_the_converted_file(tmp_path, uneven):
    dropping = ["-vf", r"select='not(between(mod(n\,9)\,3\,5))'", "-fps_mode", "vfr"] * uneven
    clip = make_clip(tmp_path / "in.mp4", *dropping, "-g", 10, "-bf", 0, frames=36)
    whole = framefill.interpolate(clip, tmp_path / "out.y4m", **OPTIONS).output.read_bytes()
    first = whole.index(b"FRAME")
    settling = uneven * 10 * 64 * 48 * 3 // 2  # A long frame counts from where the reading starts.
    with serving(clip) as get:
        for offset in (
            0,
            5,
            first,
            first + 3,
            first + 6,
            len(whole) - 1,
            *np.random.default_rng(0).choice(len(whole), 12),
        ):
            sent = get(offset)
            assert len(sent) == len(whole) - offset and sent[settling:] == whole[offset + settling :], offset
        assert get(len(whole)) == 416


def test_nothing_is_served_without_the_secret(tmp_path):
    with serving(write_y4m(tmp_path / "in.y4m", moving_luma(2))) as get:
        assert [get(path=path) for path in ("/", "/0/0.y4m", "/guess/0/0.y4m")] == [404] * 3


def test_closing_does_not_wait_for_a_client_that_is_slow_to_ask():
    server = TrackServer({}.get)
    with socket.socket() as slow:
        with server.running(), closing(HTTPConnection(*server.server_address)) as quick:
            slow.connect(server.server_address)
            slow.sendall(b"GET / HTTP/1.0\r\n")
            quick.request("GET", "/")
            assert quick.getresponse().status == 404  # So the slow one has been accepted too.
        slow.sendall(b"\r\n")
        assert slow.recv(12) == b"HTTP/1.0 404"  # Its time had not run out.


def test_a_film_that_is_shorter_than_its_sound_is_not_held_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr("framefill.playback.track.LONGEST_HOLD_SECONDS", 1)
    clip = make_clip(tmp_path / "in.mkv", "-vf", "trim=end=6", size=(16, 16), frames=288, sound=True)
    with serving(clip) as get, pytest.raises(IncompleteRead) as ended:
        get()
    (sent := tmp_path / "sent.y4m").write_bytes(ended.value.partial)
    assert len(read_luma(sent)) == 7 * 60


def test_the_peak_of_hdr_is_the_contents_or_else_the_displays():
    display = "G(0,0)B(0,0)R(0,0)WP(0,0)L(40600000,50)"
    assert colour_filter(Colour()) == ""
    assert colour_filter(Colour(transfer=16, mastering_display=display)) == "format=gamma=pq:sig-peak=20.0"
    assert colour_filter(Colour(mastering_display=display, content_light="1015,400")) == "format=sig-peak=5.0"
