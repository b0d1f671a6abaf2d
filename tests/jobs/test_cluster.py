import socket
import subprocess
import sys
from dataclasses import replace

import dask
import pytest
from distributed import Client, LocalCluster
from long_clips import Listener, content, long_clip, unbroken

import framefill
from framefill.jobs.chunked import fingerprint
from framefill.jobs.chunked.cluster import Requirements

LOOPBACK = "127.0.0.1"


def local_cluster(**options):
    return LocalCluster(host=LOOPBACK, dashboard_address=f"{LOOPBACK}:0", **options)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler's client, and its two worker processes by name."""
    folder = tmp_path_factory.mktemp("workers")
    with local_cluster(n_workers=0) as local, Client(local, set_as_default=False) as client:
        command = [sys.executable, "-m", "dask", "worker", local.scheduler_address, "--nthreads=1", "--no-nanny"]
        command += ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
        workers = {
            name: subprocess.Popen([*command, "--name", name], cwd=folder, stderr=subprocess.DEVNULL) for name in "ab"
        }
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The workers are elsewhere.
    return long_clip(tmp_path / "in.mp4")


def test_a_worker_of_another_version_is_refused_before_the_work(cluster, source):
    client, _ = cluster
    client.run(exec, "import framefill; framefill.__version__ = '0.0.1'")
    try:
        with pytest.raises(framefill.FramefillError, match=r"Dask worker at .* has framefill 0\.0\.1"):
            framefill.interpolate("in.mp4", "out.mp4", scheduler=client.scheduler.address)
    finally:
        client.run(exec, f"import framefill; framefill.__version__ = {framefill.__version__!r}")
    assert list(source.parent.iterdir()) == [source]


def test_a_worker_killed_in_mid_job_changes_no_frame(cluster, source):
    client, workers = cluster
    busy_victims = []

    def kill_a_busy_worker():
        address = next(address for address, tasks in client.processing().items() if tasks)
        busy_victims.append(workers[client.scheduler_info()["workers"][address]["name"]])
        busy_victims[0].kill()

    heard = Listener(1, kill_a_busy_worker)
    report = framefill.interpolate(
        "in.mp4", "out.mp4", slow=2, fps=3, lossless=True, scheduler=client.scheduler.address, observer=heard
    )
    assert busy_victims[0].wait(10) != 0
    assert heard.made == report.tally.frames == 240
    assert sorted(path.name for path in source.parent.iterdir()) == ["in.mp4", "out.mp4"]
    assert content(report.output) == unbroken(source, slow=2, fps=3)


def test_when_the_scheduler_is_lost_the_job_carries_on_here(source):
    options = {"lossless": True, "method": "blend"}
    # Its worker would look for the scheduler for 30 s before it closes.
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        local_cluster(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp") as local,
    ):
        heard = Listener(1, lambda: local.sync(local.scheduler.close))
        with pytest.raises(framefill.FramefillError, match="lost the Dask scheduler"):
            framefill.interpolate("in.mp4", "out.mp4", scheduler=local.scheduler_address, observer=heard, **options)
    report = framefill.interpolate("in.mp4", "out.mp4", observer=(heard := Listener()), **options)
    assert heard.done_before > 0
    assert content(report.output) == unbroken(source, method="blend")


def test_a_scheduler_that_does_not_answer_is_named(source, monkeypatch):
    monkeypatch.setattr("framefill.jobs.chunked.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind((LOOPBACK, 0))
        address = f"{LOOPBACK}:{deaf.getsockname()[1]}"
        with pytest.raises(framefill.FramefillError, match=f"cannot connect to {address}"):
            framefill.interpolate("in.mp4", "out.mp4", scheduler=address)
    assert list(source.parent.iterdir()) == [source]


def test_a_worker_must_see_the_same_files(source):
    (token := source.with_name("token")).touch()
    needs = Requirements(fingerprint.versions(), source, fingerprint.content((source, source)), token)
    assert needs.problem((source, source)) is None
    for first in (source.with_name("absent.mp4"), token):
        assert "input must be on a shared path" in needs.problem((first, source))
    elsewhere = replace(needs, token=source.with_name("absent"))
    assert "output must be on a shared path" in elsewhere.problem((source, source))


def test_without_a_scheduler_no_socket_is_opened(source):
    script = """
import sys
used = []
harmless = ["socket.gethostname"] * (sys.platform == "win32")  # That is how it tells the machine's name.
sys.addaudithook(lambda event, _: event.startswith("socket.") and event not in harmless and used.append(event))
import framefill
framefill.interpolate("in.mp4", "out.mp4", fps=2)
print(used, "distributed" in sys.modules)
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
        == "[] False\n"
    )
