"""MLBF and MKSVD (Bertrand, chapter 4), and the future work of chapter 5."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone

from experiments import datasets
from experiments.report import Report
from framefill.manifold.flat import neighborhood_size
from framefill.manifold.flat_model import FlatModel
from framefill.manifold.mksvd import MKSVD, neighbor_graph
from framefill.manifold.mlbf import LBF, MLBF

SETS: dict[str, tuple[Callable[[int], np.ndarray], int]] = {
    "D1": (lambda _: datasets.parabola(), 1),
    "D2": (lambda _: datasets.spike(), 1),
    "D3": (datasets.noisy_parabola, 1),
    "D4": (lambda _: datasets.joined_plates(), 2),
    "D4, 400 steps": (lambda _: datasets.joined_plates(steps=400), 2),
    "noisy D4": (lambda _: datasets.joined_plates(noise=0.02), 2),
    "D5": (lambda _: datasets.paraboloid(), 2),
}
# From tables 4.2 to 4.8: the points' mean and maximum distance, each as its mean and deviation over the runs.
PUBLISHED = {
    ("D1", 2): ((0.358, 0.0632), (1.2131, 0.1917)),
    ("D1", 4): ((0.0888, 0.0092), (0.3945, 0.0695)),
    ("D1", 6): ((0.0365, 0.0027), (0.1702, 0.0273)),
    ("D1", 8): ((0.0193, 0.001), (0.0907, 0.0149)),
    ("D3", 7): ((0.0339, 0.0027), (0.1691, 0.0427)),
    ("D4", 5): ((0.0091, 0.001), (0.1203, 0.0215)),
    ("D4, 400 steps", 5): ((0.0091, 0.001), (0.1203, 0.0215)),
    ("D5", 3): ((0.2095, 0.0189), (0.9256, 0.2163)),
    ("D5", 5): ((0.1059, 0.0078), (0.3918, 0.0643)),
    ("D5", 7): ((0.0697, 0.0037), (0.2841, 0.0516)),
    ("D5", 9): ((0.0505, 0.0022), (0.1998, 0.0265)),
}
AS_WRITTEN: dict[str, Any] = {"n_init": 1, "refine": False, "step": 1}
THESIS, DEFAULTS = MLBF(**AS_WRITTEN), MLBF()


@cache
def fit(model: FlatModel, name: str, n_flats: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The points' labels and their distances from their flats."""
    make, dim = SETS[name]
    points = make(seed)
    fitted = clone(model).set_params(n_flats=n_flats, dim=dim, random_state=seed).fit(points)
    return fitted.labels_, np.linalg.norm(points - fitted.project(points), axis=1)


def fits(model: FlatModel, name: str, n_flats: int, runs: int) -> list[tuple[np.ndarray, np.ndarray]]:
    return [fit(model, name, n_flats, seed) for seed in range(runs)]


def mean_and_max(results: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Equations 4.1 and 4.2, each averaged over the runs."""
    return np.mean([(distances.mean(), distances.max()) for _, distances in results], axis=0)


def draw(panel: Any, points: np.ndarray, labels: np.ndarray) -> None:
    """Colour the points by flat, on a panel of two or three dimensions."""
    panel.scatter(*points.T, c=labels, cmap="tab10", vmin=0, vmax=10, marker=".")


def published(report: Report, runs: int) -> None:
    measures: dict[str, Callable[[np.ndarray], float]] = {"mean": np.mean, "maximum": np.max}
    for index, (title, measure) in enumerate(measures.items()):
        rows = []
        for (name, k), figures in PUBLISHED.items():
            ours = [[measure(distances) for _, distances in fits(model, name, k, runs)] for model in (THESIS, DEFAULTS)]
            cells = [f"{np.mean(found):.3g} ± {np.std(found):.4f}" for found in ours]
            rows.append((name, k, "{} ± {}".format(*figures[index]), *cells))
        header = ["set", "flats", "thesis", "ours as written", "our defaults"]
        report.table(f"MLBF: {title} distance from the flats, over {runs} runs", header, rows)
    for (name, k), ((mean, _), _) in PUBLISHED.items():
        if name in ("D1", "D3", "D5"):
            met = mean_and_max(fits(DEFAULTS, name, k, runs))[0] <= 1.1 * mean
            report.expect(f"{name}, {k} flats: mean at most 1.1 times the thesis's", met)

    for plot, cases, projection in (
        ("curves", [("D1", 8), ("D3", 7)], None),
        ("surfaces", [("D4", 5), ("D5", 5)], "3d"),
    ):
        with report.plot(plot, [f"{name}, {k} flats" for name, k in cases], projection) as panels:
            for panel, (name, k) in zip(panels, cases, strict=True):
                draw(panel, SETS[name][0](0), fit(DEFAULTS, name, k, 0)[0])


def improvements(report: Report, runs: int) -> None:
    cases = [("D1", 8), ("D3", 7), ("D4", 5), ("D5", 9)]
    models = {
        "LBF as written, 20 candidates per flat": LBF(**AS_WRITTEN),
        "MLBF as written": THESIS,
        "with growing steps": MLBF(n_init=1, refine=False),
        "and 5 restarts": MLBF(combine=False, refine=False),
        "and runs combined": MLBF(refine=False),
        "and flats refined (defaults)": DEFAULTS,
    }
    report.table(
        f"What each improvement adds: mean distance over {runs} runs",
        ["algorithm", *(f"{name}, {k} flats" for name, k in cases)],
        [(label, *(mean_and_max(fits(model, *case, runs))[0] for case in cases)) for label, model in models.items()],
    )


def locality(report: Report, runs: int) -> None:
    models = {"as written": THESIS, "defaults": DEFAULTS} | {
        f"locality={x}": MLBF(locality=x) for x in (0.02, 0.05, 0.1)
    }
    results = {label: fits(model, "D2", 7, runs) for label, model in models.items()}
    rows = []
    for label, found in results.items():
        pieces = np.array([1 + np.count_nonzero(np.diff(labels)) for labels, _ in found])
        rows.append((label, *mean_and_max(found), pieces.mean(), f"{np.sum(pieces <= 7)} of {runs}"))
    header = ["MLBF", "mean", "max", "pieces of curve", "runs with each flat in one piece"]
    report.table(f"D2 with 7 flats, over {runs} runs", header, rows)
    shown = ["as written", "defaults", "locality=0.05"]
    with report.plot("locality", shown) as panels:
        for panel, label in zip(panels, shown, strict=True):
            draw(panel, datasets.spike(), results[label][0][0])


def mksvd(report: Report, runs: int) -> None:
    models = {
        "k-means alone": MKSVD(init="k-means", max_iter=0),
        "from k-means, 5 sweeps": MKSVD(init="k-means", max_iter=5),
        "from k-means": MKSVD(init="k-means"),
        "MLBF alone": DEFAULTS,
        "from MLBF": MKSVD(),
        "from MLBF, boundary_penalty=10": MKSVD(boundary_penalty=10),
    }
    rows = []
    for name in "D4", "noisy D4":
        starts, ends = neighbor_graph(SETS[name][0](0), MKSVD().n_neighbors).nonzero()
        for label, model in models.items():
            found = fits(model, name, 5, runs)
            rms = np.mean([np.sqrt(np.mean(distances**2)) for _, distances in found])
            boundary = np.mean([np.sum(labels[starts] != labels[ends]) / 2 for labels, _ in found])
            rows.append((name, label, *mean_and_max(found), rms, round(boundary)))
    header = ["set", "clusters", "mean", "max", "RMS", "boundary links"]
    report.table(f"MKSVD with 5 flats, over {runs} runs", header, rows)
    shown = ["k-means alone", "from k-means", "from MLBF"]
    with report.plot("mksvd", shown, "3d") as panels:
        for panel, label in zip(panels, shown, strict=True):
            draw(panel, datasets.joined_plates(), fit(models[label], "D4", 5, 0)[0])


def scale(report: Report) -> None:
    points = datasets.joined_plates()
    centers = points[::3]
    nearest = (points[np.linalg.norm(points - center, axis=1).argsort(kind="stable")] for center in centers)
    sizes = np.array([neighborhood_size(neighbors, 2, step=1) for neighbors in nearest])
    on_plates = abs(centers[:, 2]) == 1
    rows = [("plates", np.median(sizes[on_plates])), ("sheet", np.median(sizes[~on_plates]))]
    report.table(
        "Neighbourhoods chosen by the beta number, around every third point of D4", ["part", "median size"], rows
    )
    with report.plot("scale", ["neighbourhood size"], "3d") as (panel,):
        panel.figure.colorbar(panel.scatter(*centers.T, c=sizes, marker="."), pad=0.15)


def other_options(report: Report) -> None:
    many = np.random.default_rng(0).uniform(-1, 1, (100_000, 2))
    many = np.c_[many, np.square(many).sum(axis=1)]
    cases = [
        *(("D1", datasets.parabola(), MLBF(tolerance=tolerance)) for tolerance in (0.1, 0.03, 0.01)),
        *(("a line through a plane", datasets.plane_and_line(), MLBF(dim=dim)) for dim in ([1, 1], [1, 2], [2, 2])),
        *(("paraboloid, 100,000 points", many, MLBF(9, dim=2, max_samples=size)) for size in (200, 2000)),
    ]
    rows = []
    for name, points, model in cases:
        fitted = clone(model).set_params(random_state=0).fit(points)
        sizes = f"{np.bincount(fitted.labels_).min()} to {np.bincount(fitted.labels_).max()}"
        rows.append((name, f"`{model}`", fitted.n_flats_, sizes, fitted.error_))
    report.table("Tolerance, mixed dimensions and subsampling", ["set", "model", "flats", "points each", "mean"], rows)
