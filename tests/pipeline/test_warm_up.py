"""The first run compiles, in several processes, all that later runs on the same kind of video need."""

import os
import subprocess
import sys

import numpy as np
import pytest
from clips import write_y4m
from textures import lettering, scene

from framefill.frame import Layout
from framefill.motion.presets import PRESETS
from framefill.pipeline import warm_up
from framefill.synthesis.stages.second_search import stage


def test_a_later_run_compiles_nothing_whatever_its_pictures_show(tmp_path):
    """The quality is `fast` only because that has the fewest kernels."""

    def said(frames):
        command = ["-m", "framefill", write_y4m(tmp_path / "in.y4m", np.array(frames)), "--quality", "fast"]
        command += ["--workers", "2", "-y", "-o", tmp_path / "out.y4m"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.run([sys.executable, *command], env=environment, capture_output=True, check=True).stderr

    first = said([scene(0)] * 2)
    assert first.count(b"Compiling") == 1 and b"(1 of 3)" in first and b"(3 of 3)" in first
    captioned = np.array([np.where(lettering("Later"), 255, scene(9 * i)) for i in range(6)])
    captioned[:, :10] = 16
    assert b"Compil" not in said(captioned[:, :, :310])


@pytest.mark.parametrize("is_reduced", [False, True])
def test_the_tiny_frames_give_every_stage_with_kernels_something_to_do(is_reduced, caplog, monkeypatch):
    drawn = []
    monkeypatch.setattr(stage, "composite", lambda *arguments: drawn.append(arguments))
    kind = warm_up.Kind(Layout("yuv"), np.dtype(np.uint8), 3, is_reduced, PRESETS["balanced"])
    with caplog.at_level("DEBUG", "framefill.stages"):
        warm_up._run(warm_up.SEARCH, kind), warm_up._run(warm_up.STAGES, kind)
    assert drawn and "grain:" in caplog.text and "letterbox:" in caplog.text
