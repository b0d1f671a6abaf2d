"""The interpolators that are compared."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from framefill.errors import FramefillError
from framefill.media.ffmpeg import file_url, running
from framefill.settings import Settings
from framefill.settings.lqr import LQR_METHODS, lqr_for
from framefill.synthesis.model.loading import load_model

Program = Callable[[Path, Path, Fraction], None]  # It brings one .y4m file to a frame rate in another.
MODEL_OPTIONS = ["model", "model_everywhere", "device"]


class Contender(NamedTuple):
    """A job of ours, another program, or the frames that another method has made already."""

    name: str
    maker: Settings | Program | Path


def _minterpolate(source: Path, result: Path, rate: Fraction) -> None:
    """FFmpeg's own interpolator, with its defaults. It drops the tail."""
    graph = f"minterpolate=fps={rate}"
    with running(["-f", "yuv4mpegpipe", "-i", file_url(source), "-vf", graph, "-f", "yuv4mpegpipe", file_url(result)]):
        pass


MINTERPOLATE, SMALLEST_SIDE = Contender("minterpolate", _minterpolate), 32


def ours(
    methods: Sequence[str],
    qualities: Sequence[str],
    scenes: str = "auto",
    lqr: str | Mapping[str, float] | None = None,
    **options: Any,
) -> list[Contender]:
    """Each method, and for "motion" each preset. The `options` are attributes of `Settings`."""
    parameters = lqr_for(methods, lqr)
    # The model joins as a contender of its own, so that the table shows what it changes.
    with_model = {name: options.pop(name) for name in MODEL_OPTIONS if name in options}
    if (asked := Settings.parse(**with_model)).model:
        if "motion" not in methods:
            raise FramefillError("--model needs --method motion")
        load_model(asked.model, asked.device)
    own: dict[str, dict[str, Any]] = {}
    for method in methods:
        if method == "motion":
            own |= {f"motion {quality}": {"quality": quality} for quality in qualities}
            own |= {
                f"motion {quality} + model": {"quality": quality, **with_model} for quality in qualities if asked.model
            }
        else:
            own[method] = {"method": method, "lqr": parameters if method in LQR_METHODS else None}
    return [Contender(name, Settings.parse(scenes=scenes, **options, **given)) for name, given in own.items()]
