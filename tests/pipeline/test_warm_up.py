"""The first run compiles, in several processes, all that later runs on the same kind of video need."""

import logging
import sys

import cv2
import numpy as np
import pytest
from clips import write_y4m
from numba.extending import is_jitted
from textures import lettering, scene

import framefill
from framefill.motion.presets import PRESETS
from framefill.pipeline.warm_up_parts import Kind, parts_for, run_part


def test_processes_share_the_parts_once_and_say_how_far_they_are(tmp_path, monkeypatch, caplog, warm_up):
    monkeypatch.setattr("framefill.pipeline.warm_up.cache_folder", lambda _: tmp_path)
    with caplog.at_level(logging.INFO, "framefill"):
        for _ in ("first run", "later run"):
            warm_up(Kind("fast", "uint8", 1), 2)
    assert [message[-9:] for message in caplog.messages if "Compiled" in message] == [
        f"({n} of 4)." for n in (1, 2, 3, 4)
    ]


@pytest.mark.parametrize("quality", PRESETS)
@pytest.mark.parametrize("scale", [1, 2])
def test_the_parts_use_every_variant_that_a_job_uses(quality, scale, monkeypatch, tmp_path):
    """The job is a pan with a bar, a caption and a ball."""
    used = set()

    def spy(kernel):
        def call(*arguments):
            used.add((kernel, tuple(map(kernel.typeof_pyval, arguments))))
            return kernel(*arguments)

        return call

    for module in [module for name, module in sys.modules.items() if name.startswith("framefill.")]:
        for name, value in list(vars(module).items()):
            if is_jitted(value):
                monkeypatch.setattr(module, name, spy(value))
    monkeypatch.setitem(PRESETS, quality, PRESETS[quality]._replace(pixels=256 * 144))
    frames = np.array([np.where(lettering("Later"), 255, scene(9 * i)) for i in range(6)])
    for number, frame in enumerate(frames):
        frame[:10], frame[30:36, 30 * number + 20 :][:, :6] = 16, 255
    clip = write_y4m(tmp_path / "in.y4m", np.array([cv2.resize(frame, (256 * scale, 144 * scale)) for frame in frames]))
    framefill.interpolate(clip, tmp_path / "out.y4m", quality=quality, workers=1)
    by_job, used = used, set()
    for part in parts_for(kind := Kind(quality, "uint8", scale)):
        run_part(part, kind)
    assert len(by_job) > 8 and not by_job - used
