import pytest

from framefill.jit import kernels


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty folder for machine code, in a process that has not said yet that it compiles."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    kernels.announce.cache_clear()
    return tmp_path
