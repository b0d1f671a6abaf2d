"""The first run compiles, in several processes, all that later runs on the same kind of video need."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from clips import write_y4m
from textures import lettering, scene

import framefill
from framefill.frame import Layout
from framefill.jit.kernels import Kernel
from framefill.jit.signature import signature_of
from framefill.motion.letterbox import NO_BARS
from framefill.motion.presets import PRESETS
from framefill.pipeline.warm_up_parts import Kind, _interval, kind_of, parts_for, run_part


def test_a_later_run_compiles_nothing_whatever_its_pictures_show(tmp_path):
    """The quality is `fast` only because that has the fewest kernels."""

    def said(frames):
        command = ["-m", "framefill", write_y4m(tmp_path / "in.y4m", np.array(frames)), "--quality", "fast"]
        command += ["--workers", "2", "-y", "-o", tmp_path / "out.y4m"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.run([sys.executable, *command], env=environment, capture_output=True, check=True).stderr

    first = said([scene(0)] * 2)
    assert first.count(b"Compiling") == 1 and b"(1 of 4)" in first and b"(4 of 4)" in first
    captioned = np.array([np.where(lettering("Later"), 255, scene(9 * i)) for i in range(6)])
    captioned[:, :10] = 16
    assert b"Compil" not in said(captioned[:, :, :310])


@pytest.mark.parametrize(
    "kind",
    [
        Kind(Layout("grey"), np.dtype(np.uint8), (1,), False, "fast"),
        Kind(Layout("yuv", 16, alpha=True), np.dtype(np.uint16), (2, 2), False, "balanced"),
    ],
)
def test_tiny_frames_are_of_the_kind_that_they_stand_for(kind):
    assert kind_of(_interval(kind, NO_BARS).frames[0].frame, kind.quality) == kind


@pytest.mark.parametrize("quality", ["fast", "balanced"])
@pytest.mark.parametrize("size", [(256, 144), (704, 396)])
def test_the_parts_use_every_variant_that_a_job_uses(quality, size, monkeypatch, tmp_path):
    """The job is a pan with a bar, a caption and a ball."""
    used = set()

    def call(kernel, *arguments):
        used.add((kernel.function.__qualname__, kernel.function.__module__, signature_of(kernel.function, arguments)))
        return kernel._run(*arguments)

    frames = np.array([np.where(lettering("Later"), 255, scene(9 * i)) for i in range(6)])
    for number, frame in enumerate(frames):
        frame[:10], frame[30:36, 30 * number + 20 :][:, :6] = 16, 255
    clip = write_y4m(tmp_path / "in.y4m", np.array([cv2.resize(frame, size) for frame in frames]))
    monkeypatch.setattr(Kernel, "__call__", call)
    framefill.interpolate(clip, tmp_path / "out.y4m", quality=quality, workers=1)
    by_job, used = used, set()
    kind = Kind(Layout("yuv"), np.dtype(np.uint8), (1, 2), size[0] * size[1] > PRESETS[quality].pixels, quality)
    for part in parts_for(kind):
        run_part(part, kind)
    assert len(by_job) > 12 and not by_job - used
