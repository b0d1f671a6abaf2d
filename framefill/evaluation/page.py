"""An evaluation as one self-contained web page."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from framefill.evaluation.holdout import Holdout, pick
from framefill.evaluation.scores import Evaluation, Score
from framefill.frame import Frame
from framefill.jobs.scenes import find_scenes
from framefill.media.display import to_rgb
from framefill.media.messages import clock_time

WORST_FRAMES = 4
LONGEST_SIDE = 1280
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 92)
LINE: dict[str, Any] = {"marker": ".", "markersize": 3, "linewidth": 1}


class Page:
    """Gathers what the page shows while the hold-out's files exist, and writes it afterwards."""

    def __init__(self, holdout: Holdout, workers: int | None) -> None:
        self._holdout = holdout
        scenes = find_scenes(holdout.truth, workers=workers)
        self._latents, self._cuts = scenes.latents, [shot.start_frame for shot in scenes.segments[1:]]
        self._worst: list[int] = []
        self._truths: list[str] = []
        self._rebuilds: dict[str, list[str]] = {}

    def keep_pictures(self, score: Score) -> None:
        """Keep a few frames of the result that was just scored. The first result's worst frames decide which."""
        holdout, scored = self._holdout, self._holdout.scored
        if not self._rebuilds:
            # Nothing can rebuild a frame at a cut, so it tells nothing about a method.
            at_cuts = {(cut - 1) // holdout.factor for cut in self._cuts}
            ranked = (scored[place] for place in np.argsort(score.psnr))
            self._worst = [number for number in ranked if number // holdout.factor not in at_cuts][:WORST_FRAMES]
            self._truths = self._jpegs(pick(holdout.truth, self._worst))
        self._rebuilds[score.name] = self._jpegs(pick(holdout.rebuilt, self._worst))

    def html(self, evaluation: Evaluation) -> str:
        featured = next(iter(self._rebuilds))
        heading, *rows = evaluation.table
        return Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8")).substitute(
            name=escape(evaluation.input.name),
            summary=evaluation.summary,
            table=_row("th", heading) + "".join(_row("td", row) for row in rows),
            notes="".join(f"<p>Note: {escape(note)}.</p>" for note in (*evaluation.warnings, *evaluation.notes)),
            scores=self._score_chart(evaluation),
            embedding=self._embedding_chart(),
            featured=featured,
            choices="".join(f"<option{' selected' * (name == featured)}>{name}</option>" for name, *_ in rows),
            figures="".join(self._figure(rank, evaluation.scores, featured) for rank in range(len(self._worst))),
        )

    def _figure(self, rank: int, scores: Sequence[Score], featured: str) -> str:
        number = self._worst[rank]
        place = self._holdout.scored.index(number)
        pictures, results = [], []
        for score in scores:
            switch = f'data-by="{score.name}"{" hidden" * (score.name != featured)}'
            pictures.append(f'<img class="rebuilt" {switch} alt="Rebuilt" src="{self._rebuilds[score.name][rank]}">')
            results.append(f"<span {switch}>{score.name} scores {score.psnr[place]:.1f} dB</span>")
        return (
            f'<figure><div class="wipe"><img alt="The hidden frame" src="{self._truths[rank]}">{"".join(pictures)}'
            '<span>truth</span><span>rebuilt</span><input type="range" step="0.5" aria-label="Truth or rebuild"></div>'
            f"<figcaption>At {clock_time(self._holdout.times[number])}, {''.join(results)}</figcaption></figure>"
        )

    def _jpegs(self, frames: Iterable[Frame]) -> list[str]:
        addresses = []
        for frame in frames:
            bgr = cv2.cvtColor(to_rgb(frame.planes, self._holdout.picture), cv2.COLOR_RGB2BGR)
            scale = min(LONGEST_SIDE / max(bgr.shape), 1)
            small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            addresses.append(_data_address("jpeg", cv2.imencode(".jpg", small, JPEG)[1].tobytes()))
        return addresses

    def _score_chart(self, evaluation: Evaluation) -> str:
        figure, (upper, lower) = self._chart("PSNR (dB)", "SSIM")
        times = np.array(evaluation.times, float)
        for score in evaluation.scores:
            upper.plot(times, score.psnr, label=score.name, **LINE)
            lower.plot(times, score.ssim, **LINE)
        return _svg(figure)

    def _embedding_chart(self) -> str:
        figure, (axes,) = self._chart("Isomap coordinate")
        times, latents = np.array([self._holdout.times, self._latents], float)
        axes.plot(times, latents, label="frames", **LINE)
        axes.plot(times[self._worst], latents[self._worst], "o", label="the worst")
        return _svg(figure)

    def _chart(self, *labels: str) -> tuple[Figure, list[Axes]]:
        """A column of axes over the clip's time, with its cuts marked."""
        times = np.array(self._holdout.times, float)
        figure = Figure(figsize=(10, 0.6 + 2.2 * len(labels)), layout="constrained")
        column = list(figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0])
        for axes, label in zip(column, labels, strict=True):
            axes.set(ylabel=label, xlim=(times[0], times[-1]))
            axes.grid(alpha=0.3)
            for cut in self._cuts:
                axes.axvline(times[cut], color="grey", linestyle=":", label="cut" if cut == self._cuts[0] else None)
        column[-1].set_xlabel("seconds")
        return figure, column


def _svg(figure: Figure) -> str:
    figure.axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False)
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg")
    return _data_address("svg+xml", drawing.getvalue())


def _data_address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"
