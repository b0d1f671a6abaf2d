import logging
import pkgutil
import subprocess
import sys
from importlib import import_module

import numba
import pytest
from numba.core import caching, config

import framefill
from framefill.cli.progress import ProgressBar
from framefill.jit import cache as compiling

BETWEEN = """
import sys, numpy, framefill
framefill.between(*numpy.random.default_rng(0).integers(0, 255, (2, 16, 16, 3), "uint8"))
print(*sys.modules)
"""


needs_fast_cache = pytest.mark.skipif(numba.version_info.short != compiling.TESTED_SERIES, reason="another Numba")


def test_kernels_inline_only_from_the_folders_in_their_digest():
    for found in pkgutil.walk_packages(framefill.__path__, "framefill."):
        if found.name.startswith(("framefill.motion", "framefill.synthesis", "framefill.packformat")):
            module = import_module(found.name)
            homes = {value.__module__ for value in vars(module).values() if numba.extending.is_jitted(value)}
            assert {home.rpartition(".")[0] for home in homes} <= {
                module.__package__,
                "framefill.jit",
                "framefill.motion",
            }


@needs_fast_cache
def test_stored_kernels_load_without_the_compiler():
    for _ in ("may compile", "loads"):
        modules = subprocess.run([sys.executable, "-c", BETWEEN], capture_output=True, check=True).stdout.split()
    assert b"framefill.motion.compensate" in modules
    assert b"scipy.linalg" not in modules
    assert b"sklearn" not in modules


def double(number):
    return 2 * number


def next_run(number=21):
    """Call a kernel as a new process would, and say whether it came from the cache."""
    kernel = compiling.kernel(double)
    assert kernel(number) == 2 * number
    return bool(kernel.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    compiling.announce.cache_clear()
    return tmp_path


@pytest.mark.parametrize("series", [compiling.TESTED_SERIES, (0, 0)], ids=["ours", "Numba's"])
def test_a_kernel_is_stored_under_all_of_its_sources(cache, monkeypatch, series):
    monkeypatch.setattr(compiling, "TESTED_SERIES", series)
    assert [next_run(), next_run()] == [False, True]
    monkeypatch.setattr(compiling, "_sources_digest", lambda folder: "an inlined function changed")
    assert not next_run()
    assert str(cache) == config.CACHE_DIR


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "garbage": lambda data: data[::-1],
    "zeroed within": lambda data: data[:200] + bytes(len(data) - 220) + data[-20:],
}


@needs_fast_cache
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt(cache, files, damage):
    next_run()
    (path,) = cache.rglob(files)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [next_run(), next_run()] == [False, True]


@needs_fast_cache
def test_damaged_machine_code_is_never_run(cache):
    next_run()
    (path,) = cache.rglob("*.nbc")
    data = bytearray(path.read_bytes())
    data[len(data) // 8] ^= 1
    path.write_bytes(data)
    assert not next_run()


@needs_fast_cache
def test_the_code_for_other_types_is_never_run(cache):
    next_run(21), next_run(0.25)
    whole, fractional = sorted(cache.rglob("*.nbc"))
    fractional.write_bytes(whole.read_bytes())
    assert not next_run(0.25)


@needs_fast_cache
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_file_that_cannot_be_replaced_stops_nothing(cache, files, caplog):
    next_run()
    (path,) = cache.rglob(files)
    path.unlink()
    path.mkdir()
    with caplog.at_level(logging.INFO, "framefill"):
        assert not next_run()
    assert "could not be kept" in caplog.text


def test_kernels_run_where_nothing_can_be_written(cache, monkeypatch, caplog):
    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    with caplog.at_level(logging.INFO, "framefill"):
        assert not next_run()
    assert "NUMBA_CACHE_DIR" in caplog.text


@pytest.mark.parametrize(("quiet", "lines"), [(False, 1), (True, 0)])
def test_the_command_says_once_that_it_compiles(cache, capsys, quiet, lines):
    with ProgressBar("clip", quiet):
        next_run(21), next_run(0.25)
        compiling.announce.cache_clear()
        assert next_run()
    printed = capsys.readouterr()
    assert printed.err.count("Compiling") == lines and not printed.out
