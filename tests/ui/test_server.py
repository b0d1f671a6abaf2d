"""The server, without a browser."""

import json
import os
import signal
import socket
import sys
import threading
import time
import webbrowser
from base64 import b64decode
from io import BytesIO
from urllib.parse import urlsplit

import pytest
from clips import make_clip, moving_luma, write_y4m
from PIL import Image

from framefill.cli import run
from framefill.ui import journal, pictures
from framefill.ui.failures import reworded
from framefill.ui.server import serving
from framefill.ui.typed import typed_number

from .conftest import Client


@pytest.fixture(scope="module")
def shared_client(tmp_path_factory):
    """For questions that start no job."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal, "user_state_path", lambda *_, **__: tmp_path_factory.mktemp("state"))
        with serving() as addresses:
            yield Client(addresses)


def status(reply):
    with reply:
        return reply.status


@pytest.mark.parametrize(("path", "body"), [("", None), ("js/main.js", None), ("api/state", b"{}")])
def test_every_request_needs_the_token_and_our_own_host_and_origin(shared_client, path, body):
    client = shared_client
    page = client.addresses.page
    origin, port = page.rsplit("/", 2)[0], urlsplit(page).port
    assert status(client.open(page + path, body, Origin=origin)) == 200
    refused = [
        client.open(f"{origin}/{path}", body),
        client.open(f"{page[:-2]}/{path}", body),
        client.open(page + path, body, Host=f"rebound.example:{port}"),
        client.open(page + path, body, Origin="http://127.0.0.1:1"),
        client.open(page + path, body, Origin="null"),
    ]
    assert [status(reply) for reply in refused] == [403] * 5


def test_the_address_for_the_browser_works_once(client):
    with client.open(client.addresses.single_use) as first:
        assert (first.status, first.url) == (200, client.addresses.page)
    assert status(client.open(client.addresses.single_use)) == 403
    assert urlsplit(client.addresses.page).hostname == "127.0.0.1"


def test_a_port_in_use_is_a_clear_error(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert run(["ui", "--no-browser", "--port", str(taken.getsockname()[1])]) == 1
    assert "cannot listen on port" in capsys.readouterr().err


def test_without_the_extra_the_command_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "framefill.ui.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert run(["ui"]) == 1
    assert 'pip install ".[ui]"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "ending", "rate"),
    [("in.y4m", None, 96), ("in.y4m", ".gif", 50), ("in.y4m", "/", 96), ("in.gif", None, 50)],
)
def test_a_preview_has_the_rate_of_the_format_and_needs_no_folder(shared_client, tmp_path, name, ending, rate):
    client = shared_client
    [video] = client.call("add", paths=[str(make_clip(tmp_path / name, frames=4))])
    form = {"options": {"fps": "96", "method": "blend"}, "ending": ending, "folder": str(tmp_path / name / "no")}
    with client.post("preview", video=video, form=form, at=0) as reply:
        assert json.loads(reply.readline())["duration"] == 1 / rate


def test_a_preview_ends_when_the_page_stops_listening(client, tmp_path, monkeypatch):
    made, ended, preview_job = [], threading.Event(), pictures.preview_job

    def watched(*arguments):
        try:
            for frame in preview_job(*arguments):
                made.append(ended.wait(0.25))
                yield frame
        finally:
            ended.set()

    monkeypatch.setattr(pictures, "preview_job", watched)
    [video] = client.call("add", paths=[str(write_y4m(tmp_path / "in.y4m", moving_luma(48)))])
    with client.post("preview", video=video, form={"options": {}}, at=1) as reply:
        assert json.loads(reply.readline())["kind"] == "kept"
    assert ended.wait(60)
    assert len(made) < 96


def test_a_4k_preview_is_short_and_no_larger_than_the_page_shows_it(client, tmp_path):
    source = write_y4m(tmp_path / "in.y4m", moving_luma(3, 54, 96).repeat(40, 1).repeat(40, 2), rate=2)
    [video] = client.call("add", paths=[str(source)])
    with client.post("preview", video=video, form={"options": {"quality": "fast"}}, at=0, side=4000) as reply:
        lines = [*map(json.loads, reply)]
    assert [line["kind"] for line in lines] == ["kept", "new", "kept", "new"]
    assert Image.open(BytesIO(b64decode(lines[1]["after"]))).size == (1280, 720)


def test_port_80_is_left_out_of_the_address_as_browsers_leave_it_out(monkeypatch):
    """The server listens on a free port, and is told that it is 80."""
    with socket.create_server(("127.0.0.1", 0)) as real:
        port = real.getsockname()[1]

        class Port80(socket.socket):
            def getsockname(self):
                return "127.0.0.1", 80

        monkeypatch.setattr(socket, "create_server", lambda _: Port80(fileno=real.detach()))
        with serving(port=80) as addresses:
            client, path = Client(addresses), urlsplit(addresses.page).path
            assert addresses.page == f"http://127.0.0.1{path}"
            assert (
                status(client.open(f"http://127.0.0.1:{port}{path}", Host="127.0.0.1", Origin="http://127.0.0.1"))
                == 200
            )


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signals for threads")
def test_ctrl_c_stops_the_server_whichever_thread_the_system_hands_it_to(monkeypatch):
    sleep, asleep = time.sleep, threading.Event()
    monkeypatch.setattr(time, "sleep", lambda seconds: (asleep.set(), sleep(seconds)))
    monkeypatch.setattr(webbrowser, "open", lambda _: asleep.wait() and signal.raise_signal(signal.SIGINT))
    assert run(["ui"]) == 0


@pytest.mark.parametrize(
    ("options", "name", "field", "words"),
    [
        ({"factor": " "}, "", "factor", "the factor must be a positive number"),
        ({"shutter": "400"}, "", "shutter", "“Motion blur” must be from 1 to 360"),
        ({"slow": "a --fps b"}, "", "slow", "not 'a --fps b'"),
        ({"start": "0.5", "end": "0.2"}, "", "end", "the end must come after the start"),
        ({"start": "9"}, "", "start", "the start (0:09"),
        ({"end": "00:00:00:99"}, "", "end", "counts past the 24 frames"),
        ({"crf": "high"}, "", "crf", "“CRF” must be a whole number"),
        ({"encoder_options": ["slow"]}, "", "encoder_options", "must look like NAME=VALUE"),
        ({"codec": "nonesuch"}, "a.mkv", "codec", "“Codec” takes"),
        ({"cuts": "missing.csv"}, "", "cuts", "“File of cuts”"),
        ({"replace": "99"}, "", "replace", "“Frames to redraw”: lists frame 99"),
        ({}, "clip.y4m", "name", "the same as the input"),
        ({}, "nowhere/a.y4m", "name", "does not exist"),
    ],
)
def test_an_error_names_its_field_in_the_words_of_the_page(shared_client, clip, options, name, field, words):
    [video] = shared_client.call("add", paths=[str(clip)])
    refusal = shared_client.call("plan", video=video, form={"options": options, "name": name})
    assert (refusal["field"], words in refusal["error"]) == (field, True), refusal


def test_no_advice_names_a_flag():
    advice = "a.mp4: already exists; use -y to replace, --scenes none morphs, --repair rebuilds, -x crf applies"
    wanted = "a.mp4: already exists, setting “Scenes” to none morphs, “Repair” rebuilds, the encoder option crf applies"
    assert reworded(advice) == wanted


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[("2,5", "2.5"), (" 2.5 ", "2.5"), ("4x", "4"), ("23,976 fps", "23.976"), ("1:02,500", "1:02.500")],
        *[("180°", "180"), ("2,5M", "2.5M"), ("8Mbps", "8Mbps"), ("1,000", "1,000"), ("12,500k", "12,500k")],
    ],
)
def test_a_number_is_taken_as_people_type_it_and_thousands_are_never_read_as_decimals(typed, meant):
    assert typed_number(typed) == meant


def test_names_and_paths_are_taken_as_people_type_them(shared_client, clip, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "my cuts.json").write_text("[6]")
    [video] = shared_client.call("add", paths=[str(clip)])
    for name, result in {"holiday": "holiday.y4m", "take 1.5": "take 1.5.y4m", ' "~/a b.y4m" ': "a b.y4m"}.items():
        plan = shared_client.call("plan", video=video, form={"options": {"cuts": "'~/my cuts.json' "}, "name": name})
        assert (plan["folder"], plan["name"], plan["cuts"]) == (str(tmp_path), result, [0.25])
    assert shared_client.call("browse", path=' "~/" ')["path"] == str(tmp_path.resolve())


def test_the_stated_length_counts_sound_that_outlasts_the_picture(shared_client, tmp_path):
    source = make_clip(tmp_path / "in.mkv", "-f", "lavfi", "-i", "sine=duration=3", "-c:a", "flac")
    [video] = shared_client.call("add", paths=[str(source)])
    for options, seconds in [({"start": "0.25", "slow": "2"}, 5.5), ({"end": "0.25"}, 0.25), ({"audio": False}, 0.5)]:
        plan = shared_client.call("plan", video=video, form={"options": options | {"size": "small"}})
        assert plan["duration"] == pytest.approx(seconds, abs=0.01)


def test_a_listing_has_animations_but_no_stills_or_work_folders(shared_client, tmp_path):
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    for suffix in ("webp", "png"):
        first.save(tmp_path / f"still.{suffix}")
        first.save(tmp_path / f"moving.{suffix}", save_all=True, append_images=[second])
    (tmp_path / "a.mp4.framefill").mkdir()
    listing = shared_client.call("browse", path=str(tmp_path))
    assert [video["name"] for video in listing["videos"]] == ["moving.png", "moving.webp"]
    assert (listing["folders"], listing["images"]) == ([], 2)


def test_a_folder_of_images_gives_a_folder_of_images(client, tmp_path):
    (tmp_path / "shots").mkdir()
    make_clip(tmp_path / "shots" / "%02d.png", frames=4)
    assert client.call("browse", path="shots")["images"] == 4
    [video] = client.call("add", paths=[str(tmp_path / "shots")])
    client.call("plan", video=video, form={"options": {"input_fps": "12"}})
    assert client.call("state")["videos"][0]["duration"] == 4 / 12
    version = client.call("state")["videos"][0]["version"]
    client.call("plan", video=video, form={"options": {"input_fps": "12"}, "folder": str(tmp_path / "shots")})
    client.call("state")  # Trying the folder must not pass for a change of the video, or the page would plan for ever.
    client.call("plan", video=video, form={"options": {"input_fps": "12"}})
    assert client.call("state")["videos"][0]["version"] == version
    client.convert(tmp_path / "shots", input_fps="12")
    [job] = client.ended_jobs()
    assert (job["state"], len(list((tmp_path / "shots_24fps").iterdir()))) == ("done", 8)


def test_dropped_copies_stay_in_their_folder_and_go_with_the_server(serve, home):
    with serve() as client:
        drop = f"{client.addresses.page}api/drop?modified=0&name="
        assert [status(client.open(drop + name, b"bytes")) for name in ("../a.mp4", "..", "a.mp4")] == [400, 400, 200]
        assert [path.read_bytes() for path in home.rglob("a.mp4")] == [b"bytes"]
    assert list((home / "tmp").iterdir()) == []
