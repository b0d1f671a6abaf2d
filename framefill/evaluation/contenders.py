"""The interpolators that a hold-out run compares."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple

from framefill.jobs.job import plan_job
from framefill.jobs.report import Observer
from framefill.jobs.run import run_whole
from framefill.media.minterpolate import minterpolate
from framefill.pool import count_workers
from framefill.settings import Settings


class Contender(NamedTuple):
    """`run(source, result, rate)` brings one .y4m file to a frame rate in another."""

    name: str
    run: Callable[[Path, Path, Fraction], None]


MINTERPOLATE = Contender("minterpolate", minterpolate)


def ours(methods: Sequence[str], qualities: Sequence[str], scenes: str, workers: int | None) -> list[Contender]:
    """Each method, and for "motion" each preset."""
    named: dict[str, Settings] = {}
    for method in methods:
        if method == "motion":
            named |= {f"motion {quality}": Settings(quality=quality, scenes=scenes) for quality in qualities}
        else:
            named[method] = Settings(method=method, scenes=scenes)
    return [Contender(name, partial(_fill, settings, count_workers(workers))) for name, settings in named.items()]


def _fill(settings: Settings, workers: int, source: Path, result: Path, rate: Fraction) -> None:
    run_whole(plan_job(source, result, replace(settings, fps=rate), overwrite=False), workers, Observer())
