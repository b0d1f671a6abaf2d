import subprocess
import sys

from framefill.motion import compiling, tracks

BETWEEN = """
import sys, numpy, framefill
framefill.between(*numpy.zeros((2, 16, 16, 3), "uint8"))
print(*sys.modules)
"""


def test_a_kernel_is_stored_under_all_of_its_sources(monkeypatch):
    def key():
        return tracks._follow._cache._index_key((), tracks._follow.targetctx.codegen())

    before = key()
    monkeypatch.setattr(compiling, "_sources_digest", lambda: "an inlined function changed")
    assert key() != before


def test_stored_kernels_load_without_the_compiler():
    for _ in ("may compile", "loads"):
        modules = subprocess.run([sys.executable, "-c", BETWEEN], capture_output=True, check=True).stdout.split()
    assert b"framefill.motion.render" in modules
    assert b"scipy.linalg" not in modules
    assert b"sklearn" not in modules
