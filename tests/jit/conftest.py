import pytest

from framefill.jit import cache as stored
from framefill.jit import kernels


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty folder for machine code, in a process that has not said yet that it compiles."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    stored.folder.cache_clear(), kernels.announce.cache_clear()
    yield tmp_path
    stored.folder.cache_clear()
