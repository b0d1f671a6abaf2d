"""Short ways to run a job and to judge its frames, shared by the tests."""

import numpy as np

import framefill


def arrays(frames, **options):
    return np.array(list(framefill.interpolate_frames(frames, **options)))


def error(one, other):
    return np.abs(one.astype(int) - other)[..., 8:-8].mean((-2, -1))


def run(source, name="out.y4m", **options):
    return framefill.interpolate(source, source.with_name(name), overwrite=True, **options)
