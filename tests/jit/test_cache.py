import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

from framefill.cli.progress import ProgressBar
from framefill.jit import cache as stored
from framefill.jit.kernels import announce, is_compiled, kernel

BETWEEN = """
import sys, numpy, framefill
framefill.between(*numpy.random.default_rng(0).integers(0, 255, (2, 16, 16, 3), "uint8"))
print(*sys.modules)
"""


def test_stored_kernels_run_without_numba():
    for _ in ("may compile", "loads"):
        modules = subprocess.run([sys.executable, "-c", BETWEEN], capture_output=True, check=True).stdout.split()
    assert b"framefill.motion.compensate" in modules
    assert not {b"numba", b"scipy", b"sklearn"} & {*modules}


def double(number):
    return 2 * number


def next_run(number=21):
    """Call a kernel as a new process would, and say whether it came from the cache."""
    was_stored = is_compiled(lambda: kernel(double)(number))
    assert kernel(double)(number) == 2 * number
    return was_stored


def test_new_code_takes_the_place_of_the_old_when_a_function_that_it_calls_changes(cache):
    for name in ("caller", "called"):
        (cache / name).mkdir()
    header = "from framefill.jit.kernels import kernel\n"
    (cache / "caller/outer.py").write_text(f"{header}from called.inner import f\n@kernel\ndef run(): return f()")
    for value in (1, 22):
        (cache / "called/inner.py").write_text(f"{header}@kernel\ndef f(): return {value}")
        command = [sys.executable, "-c", "from caller.outer import run; print(run())"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(cache), *sys.path])}
        assert int(subprocess.check_output(command, env=environment)) == value
    assert len([*cache.rglob("*.kernel")]) == 1


def test_another_computers_code_is_neither_run_nor_replaced(cache, monkeypatch):
    next_run()
    with monkeypatch.context() as other:
        other.setattr(stored, "_processor", lambda: "another")
        assert not next_run()
    assert next_run()


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "garbage": lambda data: data[::-1],
    "one bit": lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt(cache, damage):
    next_run()
    (path,) = cache.rglob("*.kernel")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [next_run(), next_run()] == [False, True]


def test_the_code_for_other_types_is_never_run(cache):
    next_run(21)
    (whole,) = cache.rglob("*.kernel")
    next_run(0.25)
    (fractional,) = {*cache.rglob("*.kernel")} - {whole}
    fractional.write_bytes(whole.read_bytes())
    assert not next_run(0.25)


def test_a_file_that_cannot_be_replaced_stops_nothing(cache, caplog):
    next_run()
    (path,) = cache.rglob("*.kernel")
    path.unlink()
    path.mkdir()
    with caplog.at_level(logging.INFO, "framefill"):
        assert not next_run()
    assert "could not be kept" in caplog.text


def test_a_read_only_package_keeps_its_code_in_the_users_cache(cache, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name, appauthor: cache / name)
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).is_relative_to(cache))
    assert [next_run(), next_run()] == [False, True]
    assert [*cache.glob("framefill/*.kernel")]


def test_kernels_run_where_nothing_can_be_written(cache, monkeypatch, caplog):
    (cache / "file").touch()
    monkeypatch.setattr(stored, "_places", lambda: [cache / "file/folder"])
    with caplog.at_level(logging.INFO, "framefill"):
        assert [next_run(), next_run()] == [False, False]
    assert "NUMBA_CACHE_DIR" in caplog.text


@pytest.mark.parametrize(("quiet", "lines"), [(False, 1), (True, 0)])
def test_the_command_says_once_that_it_compiles(cache, capsys, quiet, lines):
    with ProgressBar("clip", quiet):
        next_run(21), next_run(0.25)
        announce.cache_clear()
        assert next_run()
    printed = capsys.readouterr()
    assert printed.err.count("Compiling") == lines and not printed.out
