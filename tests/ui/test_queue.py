"""The server's queue: the names of results, and the life of a job and its chunks."""

import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from clips import moving_luma, read_luma, write_y4m
from long_clips import content, long_clip, unbroken

from framefill.errors import FramefillError
from framefill.ui import conversion, orders, queue
from framefill.ui.server import Addresses

from .conftest import Client


def names_in(folder):
    return {path.name for path in folder.iterdir()} - {".framefill.json"}


def tiny(path, frames=12):
    path.parent.mkdir(exist_ok=True)
    return write_y4m(path, moving_luma(frames))


@pytest.fixture(scope="module")
def long_original(tmp_path_factory):
    return long_clip(tmp_path_factory.mktemp("long") / "in.mkv")


@pytest.fixture
def source(long_original, tmp_path):
    (tmp_path / "drive").mkdir()
    return Path(shutil.copy(long_original, tmp_path / "drive"))


@pytest.fixture
def stop_midway(serve, brake, source):
    """Leave a job on `source` with one of its four chunks done, and return its id."""

    def stop_midway(existing=None):
        brake.at = 21
        with serve() as client:
            [job] = client.convert(source, lossless=True)
            if existing:
                client.jobs_past("checking")
                client.call("answer", job=job, existing=existing)
            assert brake.reached.wait(300)
        brake.released.set()
        return job

    return stop_midway


def check_resumed(job):
    assert (job["state"], job["messages"]) == ("done", ["Resuming: 1 of 4 chunks are already done"])


def test_a_job_that_replaces_a_file_resumes_without_asking_even_after_a_failure(stop_midway, serve, source, home):
    (result := source.with_name("in_2fps.mkv")).write_bytes(b"old")
    job = stop_midway("replace")
    with serve() as client:
        unplugged = source.parent.rename(source.parent.with_name("unplugged"))
        client.call("retry", job=job)
        assert client.ends() == [("in_2fps.mkv", "failed")]
        unplugged.rename(source.parent)
    with serve() as client:
        assert client.ends() == [("in_2fps.mkv", "stopped")]
        client.call("retry", job=job)
        check_resumed(*client.ended_jobs())
    assert names_in(source.parent) == {"in.mkv", "in_2fps.mkv"}
    assert content(result) == unbroken(source, method="blend")
    assert not (home / "state").exists()


def test_a_file_that_came_since_is_asked_about_and_keeping_both_keeps_the_chunks(stop_midway, serve, source):
    (result := source.with_name("in_2fps.mkv")).write_bytes(b"old")
    job = stop_midway("replace")
    result.write_bytes(b"newer")
    with serve() as client:
        client.call("retry", job=job)
        assert client.ends() == [("in_2fps.mkv", "asking")]
        client.call("answer", job=job, existing="keep")
        check_resumed(*client.ended_jobs())
    assert (result.read_bytes(), names_in(source.parent)) == (b"newer", {"in.mkv", "in_2fps.mkv", "in_2fps (2).mkv"})


def test_a_stopped_job_keeps_its_name_and_chunks_until_it_is_given_up(stop_midway, serve, source, brake, home):
    job, other = stop_midway(), tiny(source.parent / "in.y4m")
    brake.at = 10
    brake.released.clear()
    brake.reached.clear()
    with serve() as client:
        [holding] = client.convert(other, name="in_2fps.mkv")
        assert brake.reached.wait(300)
        client.call("retry", job=job)
        assert client.jobs_past("checking")[0]["state"] == "waiting"
        client.call("cancel", job=job)
        client.call("cancel", job=holding)
        [changed] = client.convert(source, lossless=True, loop=True)
        assert client.ends() == [
            ("in_2fps.mkv", "stopped"),
            ("in.y4m_2fps.mkv", "cancelled"),
            ("in_2fps.mkv", "asking"),
        ]
        client.call("answer", job=changed, existing="skip")
        client.call("dismiss", jobs=[changed])
        assert any(source.parent.glob("in_2fps.mkv.framefill/*.done"))
        client.call("dismiss", jobs=[job])
    assert (names_in(source.parent), (home / "state").exists()) == ({"in.mkv", "in.y4m"}, False)


def test_converting_again_with_the_same_settings_resumes(stop_midway, serve, source):
    stop_midway()
    with serve() as client:
        client.convert(source, lossless=True)
        check_resumed(*client.ended_jobs())


def test_a_stopped_job_on_a_dropped_file_is_listed_until_the_file_is_dropped_again(serve, brake, source, home):
    def drop_and_convert(client):
        with client.open(f"{client.addresses.page}api/drop?modified=0&name=in.mkv", source.read_bytes()) as reply:
            video = reply.read().decode().strip('"')
        client.call("convert", requests=[{"video": video, "form": {"options": {"method": "blend"}}}])

    brake.at = 21
    with serve() as client:
        drop_and_convert(client)
        assert brake.reached.wait(300)
    brake.released.set()
    with serve() as client:
        assert [(job["state"], job["canRetry"]) for job in client.ended_jobs()] == [("stopped", False)]
        drop_and_convert(client)
        check_resumed(*client.ended_jobs())
    assert names_in(home / "Downloads") == {"in_2fps.mkv"}


def test_a_second_server_leaves_the_jobs_of_the_first_alone_and_all_outlast_both(serve, brake, tmp_path):
    with serve() as first:
        first.convert(*(tiny(tmp_path / f"{number}.y4m") for number in range(3)))
        assert brake.reached.wait(300)
        with serve() as second:
            assert second.ends() == []
    brake.released.set()
    with serve() as third:
        for job in third.ended_jobs():
            third.call("retry", job=job["id"])
        assert third.ends() == [(f"{number}_48fps.y4m", "done") for number in range(3)]


def test_a_job_whose_check_was_ended_by_ctrl_c_is_not_forgotten(serve, tmp_path, monkeypatch):
    def killed(*_, **__):
        raise FramefillError("FFmpeg was ended by a signal")

    with monkeypatch.context() as patch, serve() as client:
        patch.setattr(orders, "plan_job", killed)
        patch.setattr(queue, "SIGNAL_SECONDS", 300)
        client.convert(tiny(tmp_path / "in.y4m"))
        assert client.ends() == [("in.y4m", "failed")]
    with serve() as client:
        assert client.ends() == [("in.y4m", "stopped")]


def test_a_cancel_while_the_file_is_finished_keeps_the_old_one(client, source, monkeypatch):
    finishing, cancelled, finish = threading.Event(), threading.Event(), conversion.Conversion.finish
    monkeypatch.setattr(conversion.Conversion, "finish", lambda job: (finish(job), finishing.set(), cancelled.wait(60)))
    (result := source.with_name("in_2fps.mkv")).write_bytes(b"old")
    [job] = client.convert(source)
    client.jobs_past("checking")
    client.call("answer", job=job, existing="replace")
    assert finishing.wait(300)
    client.call("cancel", job=job)
    cancelled.set()
    assert client.ends() == [("in_2fps.mkv", "cancelled")]
    assert (result.read_bytes(), names_in(source.parent)) == (b"old", {"in.mkv", "in_2fps.mkv"})


def test_a_name_that_is_queued_is_taken_and_one_that_is_an_input_is_never_written(client, brake, tmp_path):
    source, other = tiny(tmp_path / "in.y4m"), tiny(tmp_path / "other.y4m", 4)
    client.convert(source)
    client.convert(source)
    [job] = client.convert(source, loop=True)
    assert client.jobs_past("checking")[-1]["clash"] == "queued"
    client.call("answer", job=job, existing="keep")
    client.convert(source, name="in.y4m")
    client.convert(other, name="in.y4m")
    client.jobs_past("checking")
    brake.released.set()
    assert client.ends() == [
        *[("in_48fps.y4m", "done"), ("in_48fps.y4m", "skipped"), ("in_48fps (2).y4m", "done")],
        *[("in.y4m", "failed"), ("in (2).y4m", "done")],
    ]
    assert len(read_luma(source)) == 12


def test_a_result_among_the_videos_is_skipped_unless_the_user_insists(client, tmp_path):
    client.convert(first := tiny(tmp_path / "a.y4m", 4))
    client.call("dismiss", jobs=[client.ended_jobs()[0]["id"]])
    _, job = client.convert(first, tmp_path / "a_48fps.y4m", factor="4")
    assert client.ends() == [("a_96fps.y4m", "done"), ("a_48fps.y4m", "skipped")]
    client.call("retry", job=job)
    assert client.ends()[1] == ("a_48fps_192fps.y4m", "done")


def works(*command):
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True).returncode == 0


@contextmanager
def command_under(wrapper, home):
    """`framefill ui` as a process of its own."""
    command = [*map(str, wrapper), sys.executable, "-m", "framefill", "ui", "--no-browser"]
    environment = os.environ | {"XDG_STATE_HOME": str(home / "state"), "TMPDIR": str(home / "tmp")}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield Client(Addresses(re.search(r"http\S+", server.stderr.readline())[0], ""))
        finally:
            server.terminate()


@pytest.mark.skipif(not works("unshare", "--map-root-user", "--mount", "true"), reason="needs a disk of its own")
def test_a_full_disk_fails_one_job_leaves_nothing_and_the_next_goes_on(tmp_path, home):
    (disk := tmp_path / "disk").mkdir()
    mounting = 'mount -t tmpfs -o size=128k none "$0" && exec "$@"'
    with command_under(["unshare", "--map-root-user", "--mount", "sh", "-c", mounting, disk], home) as client:
        client.convert(tiny(tmp_path / "large.y4m", 24), tiny(tmp_path / "small.y4m", 10), folder=disk)
        large, small = client.ended_jobs()
        assert (large["state"], small["state"]) == ("failed", "done")
        assert "No space left on device" in large["reason"]
        assert [video["name"] for video in client.call("browse", path=str(disk))["videos"]] == ["small_48fps.y4m"]


@pytest.mark.skipif(sys.platform != "linux", reason="sets the user by Linux's own tools")
def test_a_read_only_folder_is_the_folders_fault_and_still_has_a_preview(tmp_path, home):
    """Root may write anywhere, so it becomes an ordinary user who owns the same files."""
    user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    if not works(*user, "true"):
        pytest.skip("cannot become an ordinary user")
    source = tiny(tmp_path / "card" / "in.y4m", 4)
    source.parent.chmod(0o555)
    with command_under(user, home) as client:
        [video], form = client.call("add", paths=[str(source)]), {"options": {"method": "blend"}}
        refusal = client.call("plan", video=video, form=form)
        assert (refusal["field"], "Permission denied" in refusal["error"]) == ("folder", True)
        with client.post("preview", video=video, form=form, at=0) as reply:
            assert [b'"kind"' in line for line in reply] == [True] * 8
        client.convert(source)
        client.convert(source, folder=home / "Downloads")
        assert client.ends() == [("in.y4m", "failed"), ("in_48fps.y4m", "done")]
