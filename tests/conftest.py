import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from subprocess import CompletedProcess

import pytest

from framefill.cli import run
from framefill.pool import count_workers


def pytest_configure():
    # A shell has its background jobs ignore Ctrl-C. The commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The tests fill the cores themselves, so BLAS's threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Each command that a test starts would compile the package's Python again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_xdist_auto_num_workers(config):
    """Folders are run on all cores. Files and single tests stay in this process, where they start sooner."""
    return count_workers(None) if any(Path(name).is_dir() for name in config.args) else 0


@pytest.fixture(scope="session", autouse=True)
def warm_up():
    """Jobs in this process compile only the kernels that they use. This is the real warm-up, which they skip."""
    from framefill.pipeline import warm_up

    real = warm_up._warm_up
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(warm_up, "_warm_up", lambda kind, workers: None)
        yield real.__wrapped__


@pytest.fixture
def piped(monkeypatch):
    """Run a command that must succeed between two real pipes. It stays in this process, which saves a second."""

    def feed(pipe, data):
        with suppress(OSError), os.fdopen(pipe, "wb") as file:  # The command may leave some unread.
            file.write(data)

    def command(*arguments, input=b""):
        (reading, feeding), (draining, writing), said = os.pipe(), os.pipe(), StringIO()
        with os.fdopen(draining, "rb") as drain, ThreadPoolExecutor(2) as threads, monkeypatch.context() as patch:
            threads.submit(feed, feeding, input)
            output = threads.submit(drain.read)
            with os.fdopen(reading) as stdin, os.fdopen(writing, "w") as stdout:
                patch.setattr(sys, "stdin", stdin)
                with redirect_stdout(stdout), redirect_stderr(said):
                    status = run([*map(str, arguments)])
        assert status == 0, said.getvalue()
        return CompletedProcess(arguments, status, output.result(), said.getvalue())

    return command
