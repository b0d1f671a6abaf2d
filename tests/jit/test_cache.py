"""Whatever state the cache is in, a kernel gives the right result."""

import logging
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest
from filelock import FileLock

import framefill
from framefill.cli.progress import ProgressBar
from framefill.jit import kernels
from framefill.jit.kernels import announce, kernel, source_digest

PACKAGE = Path(framefill.__file__).parent


def double(number):
    return 2 * number


def next_run(number=21):
    """Call a kernel as a new process would, and say whether it came from the cache."""
    compiled = kernel(double)
    assert compiled(number) == 2 * number
    return bool(compiled.stats.cache_hits)


def test_a_kernel_is_stored_and_other_users_of_numba_keep_their_folder(cache):
    before = numba.config.CACHE_DIR
    assert kernel(double) and before == numba.config.CACHE_DIR
    assert [next_run(), next_run()] == [False, True] and [*cache.rglob("*.nbc")]


def test_new_code_takes_the_place_of_the_old(cache, monkeypatch):
    next_run(), next_run(0.25)
    monkeypatch.setattr(kernels, "source_digest", lambda _: b"upgraded")
    assert [next_run(), next_run()] == [False, True]
    assert len([*cache.rglob("*.nbc")]) == 1


def test_a_kernels_sources_are_all_that_its_module_imports_as_they_were_first_read(tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "_PACKAGE", tmp_path)
    for name, text in {
        "outer": "from framefill.middle import f",
        "middle": "from framefill.inner import (\nA)",
    }.items():
        (tmp_path / f"{name}.py").write_text(text)
    (tmp_path / "inner.py").write_text("A = 1")
    before = source_digest(tmp_path / "outer.py")
    (tmp_path / "inner.py").write_text("A = 2")
    assert source_digest(tmp_path / "outer.py") == before
    kernels._source.cache_clear()
    assert source_digest(tmp_path / "outer.py") != before


def test_compiled_modules_import_in_the_one_form_that_the_digest_follows():
    texts = [text for file in PACKAGE.rglob("*.py") if "from framefill.jit" in (text := file.read_text("utf-8"))]
    for text in (text for text in texts if re.search("^@(kernel|inlined)", text, re.MULTILINE)):
        for name in re.findall(r"(?:from|import) +(framefill[\w.]*|\.[\w.]*)", text):
            assert PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py").is_file()
    assert len(texts) > 10


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "one bit": lambda data: data[:20] + bytes([data[20] ^ 1]) + data[21:],
}


@pytest.mark.parametrize("name", ["*.nbc", "*.nbi", "checksum"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt(cache, name, damage):
    next_run()
    (path,) = cache.rglob(name)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [next_run(), next_run()] == [False, True]


def test_the_code_for_other_types_is_never_run(cache):
    next_run(21), next_run(0.25)
    whole, fractional = sorted(cache.rglob("*.nbc"))
    fractional.write_bytes(whole.read_bytes())
    assert not next_run(0.25)


def test_a_kernel_waits_while_another_process_writes_its_folder(cache):
    next_run()
    with ThreadPoolExecutor(1) as thread:
        with FileLock(next(cache.rglob("checksum")).with_name("lock")), pytest.raises(TimeoutError):
            (waiting := thread.submit(next_run)).result(0.3)
        assert waiting.result()


def test_a_full_disk_stops_nothing(cache, caplog, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", fail)
    with caplog.at_level(logging.INFO, "framefill"):
        assert not next_run()
    assert "could not be kept" in caplog.text


def test_a_package_that_cannot_be_written_to_keeps_its_code_in_the_users_cache(cache, monkeypatch):
    """`os.access` says yes here, as it always does on Windows."""
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setattr(kernels, "user_cache_path", lambda name, appauthor: cache / name)
    touch = Path.touch
    monkeypatch.setattr(Path, "touch", lambda path: touch(path if path.is_relative_to(cache) else cache / "no/file"))
    assert [next_run(), next_run()] == [False, True]
    assert [*cache.glob("framefill/**/*.nbc")]


def test_kernels_run_where_nothing_can_be_written(cache, monkeypatch, caplog):
    touch = Path.touch
    monkeypatch.setattr(kernels, "user_cache_path", lambda name, appauthor: cache / name)
    monkeypatch.setattr(Path, "touch", lambda path: touch(cache / "no/file"))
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


def test_a_stored_kernel_raises_its_own_exception(cache):
    script = "from framefill.jit.kernels import kernel\n@kernel\ndef fail(): raise KeyError('own')\nfail()"
    (cache / "failing.py").write_text(script)
    for _ in ("compiles", "loads"):
        done = subprocess.run([sys.executable, cache / "failing.py"], capture_output=True, text=True)
        assert done.returncode == 1 and done.stderr.endswith("KeyError: 'own'\n")
