"""Evaluations as one self-contained web page."""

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

from framefill.evaluation.holdout import Holdout
from framefill.evaluation.scores import WORST_FRAMES, Evaluation, Rebuilds, Score, short_names, table
from framefill.frame import Planes
from framefill.jobs.scenes import find_scenes
from framefill.media.display import to_rgb
from framefill.media.picture import Picture

LONGEST_SIDE = 1280
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 92)
LINE: dict[str, Any] = {"marker": ".", "markersize": 3, "linewidth": 1}
EMBEDDING = """<h3>The embedding</h3>
<p>Each frame's place on its shot's one-dimensional Isomap curve. The steeper it is, the more the picture moves.</p>
<img alt="The Isomap coordinate of each frame over time" src="{}">"""


class Section:
    """Gathers what the page shows of one input while its rebuilt frames exist, and writes it afterwards."""

    def __init__(self) -> None:
        self._times: list[float] = []
        self._latents: list[float] = []
        self._cuts: list[int] = []
        self._scored: list[int] = []
        self._at_cuts: set[int] = set()
        self._lowest: list[int] = []  # places among the hidden frames
        self._most_debris: list[int] = []
        self._truths: list[str] = []
        self._rebuilds: dict[str, list[str]] = {}

    def embed(self, holdout: Holdout) -> None:
        """For a clip. Nothing can rebuild a frame at a cut, so its PSNR tells nothing about a method."""
        scenes = find_scenes(holdout.truth, workers=holdout.workers)
        self._times, self._latents, self._scored = [*map(float, holdout.times)], scenes.latents, holdout.scored
        self._cuts = [shot.start_frame for shot in scenes.segments[1:]]
        gaps = {(cut - 1) // holdout.factor for cut in self._cuts}
        self._at_cuts = {place for place, number in enumerate(self._scored) if number // holdout.factor in gaps}

    def keep_pictures(self, score: Score, rebuilds: Rebuilds) -> None:
        """Keep a few of a contender's frames. The first contender's worst frames decide which."""
        if not self._rebuilds:
            self._lowest = [int(place) for place in np.argsort(score.psnr) if place not in self._at_cuts][:WORST_FRAMES]
            self._most_debris = score.most_debris
        lowest, broken = ([*map(rebuilds.at, places)] for places in (self._lowest, self._most_debris))
        self._truths = self._truths or [_jpeg(one.truth, one.picture) for one in (*lowest, *broken)]
        self._rebuilds[score.name] = [
            *(_jpeg(one.made, one.picture) for one in lowest),
            *(_jpeg(one.most_debris()[1], one.picture) for one in broken),
        ]

    def html(self, evaluation: Evaluation, title: str) -> str:
        featured, labels = next(iter(self._rebuilds)), evaluation.labels
        figures = [
            self._figure(rank, place, labels[place], evaluation, featured)
            for rank, place in enumerate(self._lowest + self._most_debris)
        ]
        return _filled(
            "section.html",
            title=title and f"<h2>{escape(title)}</h2>",
            summary=evaluation.summary,
            notes="".join(f"<p>Note: {escape(note)}.</p>" for note in (*evaluation.warnings, *evaluation.notes)),
            scores=self._score_chart(evaluation),
            embedding=EMBEDDING.format(self._embedding_chart()) if self._latents else "",
            featured=escape(featured),
            choices="".join(
                f'<option value="{escape(name)}"{" selected" * (name == featured)}>{escape(name)}</option>'
                for name in (score.name for score in evaluation.scores)
            ),
            lowest="".join(figures[: len(self._lowest)]),
            most_debris="".join(figures[len(self._lowest) :]) or "<p>No frame has any.</p>",
        )

    def _figure(self, rank: int, place: int, label: str, evaluation: Evaluation, featured: str) -> str:
        pictures, results = [], []
        for score in evaluation.scores:
            name, is_by_psnr = escape(score.name), rank < len(self._lowest)
            switch = f'data-by="{name}"{" hidden" * (score.name != featured)}'
            result = f"scores {score.psnr[place]:.1f} dB" if is_by_psnr else f"has {score.debris[place]:.2f}% debris"
            pictures.append(f'<img class="rebuilt" {switch} alt="Rebuilt" src="{self._rebuilds[score.name][rank]}">')
            results.append(f"<span {switch}>{name} {result}</span>")
        return (
            f'<figure><div class="wipe"><img alt="The hidden frame" src="{self._truths[rank]}">{"".join(pictures)}'
            '<span>truth</span><span>rebuilt</span><input type="range" step="0.5" aria-label="Truth or rebuild"></div>'
            f"<figcaption>At {escape(label)}, {''.join(results)}</figcaption></figure>"
        )

    def _score_chart(self, evaluation: Evaluation) -> str:
        figure, column = self._chart("PSNR (dB)", "SSIM", "debris (%)")
        across = np.array(evaluation.times or range(1, len(evaluation.triplets) + 1), float)
        for score in evaluation.scores:
            for axes, values in zip(column, (score.psnr, score.ssim, score.debris), strict=True):
                axes.plot(across, values, label=score.name.encode(errors="replace").decode(), **LINE)
        return _svg(figure)

    def _embedding_chart(self) -> str:
        figure, (axes,) = self._chart("Isomap coordinate")
        times, latents = np.array([self._times, self._latents])
        worst = [self._scored[place] for place in self._lowest]
        axes.plot(times, latents, label="frames", **LINE)
        axes.plot(times[worst], latents[worst], "o", label="the worst")
        return _svg(figure)

    def _chart(self, *labels: str) -> tuple[Figure, list[Axes]]:
        """A column of axes over a clip's time, with its cuts marked, or over the triplets."""
        times = self._times
        figure = Figure(figsize=(10, 0.6 + 2.2 * len(labels)), layout="constrained")
        column = list(figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0])
        for axes, label in zip(column, labels, strict=True):
            axes.set(ylabel=label, **{"xlim": (times[0], times[-1])} if times else {})
            axes.grid(alpha=0.3)
            for cut in self._cuts:
                axes.axvline(times[cut], color="grey", linestyle=":", label="cut" if cut == self._cuts[0] else None)
        column[-1].set_xlabel("seconds" if times else "triplet")
        return figure, column


def page(results: Sequence[tuple[Evaluation, Section]]) -> str:
    evaluations = [evaluation for evaluation, _ in results]
    names, (heading, *rows), is_single = short_names(evaluations), table(evaluations), len(results) == 1
    sections = (part.html(one, "" if is_single else name) for (one, part), name in zip(results, names, strict=True))
    return _filled(
        "page.html",
        name=escape(names[0]) if is_single else f"{len(results)} inputs",
        table=_row("th", heading) + "".join(_row("td", row) for row in rows),
        sections="".join(sections),
    )


def _filled(template: str, **fields: str) -> str:
    return Template(files(__package__).joinpath(template).read_text(encoding="utf-8")).substitute(fields)


def _jpeg(planes: Planes, picture: Picture) -> str:
    bgr = cv2.cvtColor(to_rgb(planes, picture, LONGEST_SIDE), cv2.COLOR_RGB2BGR)
    return _data_address("jpeg", cv2.imencode(".jpg", bgr, JPEG)[1].tobytes())


def _svg(figure: Figure) -> str:
    for text in figure.axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False).get_texts():
        text.set_parse_math(False)
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg")
    return _data_address("svg+xml", drawing.getvalue())


def _data_address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
