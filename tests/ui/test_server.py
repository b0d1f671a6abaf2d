"""The server, without a browser."""

import json
import socket
import sys
import threading
from urllib.parse import urlsplit

import pytest
from clips import make_clip, moving_luma, read_luma, write_y4m
from long_clips import content, long_clip, unbroken

from framefill.cli import run
from framefill.ui import pictures


def status(reply):
    with reply:
        return reply.status


@pytest.mark.parametrize(("path", "body"), [("", None), ("js/main.js", None), ("api/state", b"{}")])
def test_every_request_needs_the_token_and_our_own_host_and_origin(client, path, body):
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


@pytest.mark.parametrize(("ending", "rate"), [(None, 96), (".gif", 50), ("/", 96)])
def test_a_preview_has_the_rate_of_the_format_and_needs_no_folder(client, tmp_path, ending, rate):
    [video] = client.call("add", paths=[str(write_y4m(tmp_path / "in.y4m", moving_luma(4)))])
    form = {"options": {"fps": "96"}, "ending": ending, "folder": str(tmp_path / "in.y4m" / "impossible")}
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


def test_a_long_job_resumes_after_a_restart(serve, brake, tmp_path, home):
    source, brake.at = long_clip(tmp_path / "in.mkv"), 50
    with serve() as client:
        client.convert(source, lossless=True)
        assert brake.reached.wait(300)
    brake.released.set()
    with serve() as client:
        [job] = client.call("state")["jobs"]
        assert job["state"] == "stopped"
        client.call("retry", job=job["id"])
        [job] = client.ended_jobs()
    assert job["messages"] == ["Resuming: 2 of 4 chunks are already done"]
    assert {path.name for path in tmp_path.iterdir()} == {"in.mkv", "in_2fps.mkv"}
    assert content(tmp_path / "in_2fps.mkv") == unbroken(source)
    assert not (home / "state").exists()


def test_giving_up_a_stopped_job_removes_its_chunks(serve, brake, tmp_path, home):
    source, brake.at = long_clip(tmp_path / "in.mkv"), 30
    with serve() as client:
        job = client.convert(source)["job"]
        assert brake.reached.wait(300)
    assert (tmp_path / "in_2fps.mkv.framefill").is_dir()
    with serve() as client:
        client.call("dismiss", job=job)
    assert (list(tmp_path.iterdir()), (home / "state").exists()) == ([source], False)


def test_a_name_that_is_queued_is_taken_and_one_that_is_the_input_is_refused(client, brake, tmp_path):
    source = write_y4m(tmp_path / "in.y4m", moving_luma(12))
    client.convert(source)
    assert client.convert(source)["isQueued"]
    client.convert(source, "keep")
    client.convert(source, "replace", name="in.y4m")
    brake.released.set()
    ends = [(job["name"], job["state"]) for job in client.ended_jobs()]
    assert ends == [("in_48fps.y4m", "done"), ("in_48fps (2).y4m", "done"), ("in.y4m", "failed")]
    assert len(read_luma(source)) == 12


def test_a_folder_of_images_gives_a_folder_of_images(client, tmp_path):
    (tmp_path / "shots").mkdir()
    make_clip(tmp_path / "shots" / "%02d.png", frames=4)
    assert client.call("browse", path="shots")["images"] == 4
    [video] = client.call("add", paths=[str(tmp_path / "shots")])
    client.call("plan", video=video, form={"options": {"input_fps": "12"}})
    assert client.call("state")["videos"][0]["duration"] == 4 / 12
    client.convert(tmp_path / "shots", input_fps="12")
    [job] = client.ended_jobs()
    assert (job["state"], len(list((tmp_path / "shots_24fps").iterdir()))) == ("done", 8)


def test_dropped_copies_stay_in_their_folder_and_go_with_the_server(serve, home):
    with serve() as client:
        drop = f"{client.addresses.page}api/drop?modified=0&name="
        assert [status(client.open(drop + name, b"bytes")) for name in ("../a.mp4", "..", "a.mp4")] == [400, 400, 200]
        assert [path.read_bytes() for path in home.rglob("a.mp4")] == [b"bytes"]
    assert list((home / "tmp").iterdir()) == []
