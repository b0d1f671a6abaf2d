"""LQR against linear reconstruction (Dhingra, chapters 2 and 3), and under noise."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import subspace_angles
from scipy.optimize import brentq
from sklearn.base import clone

from experiments import datasets
from experiments.datasets import Split
from experiments.report import Report
from framefill.manifold.isomap import IsomapLQR
from framefill.manifold.reconstruction import LQR, LinearReconstruction

# A held-out picture is on the rim if its latent vector is within this share of the range from either end.
RIM = 0.05
# The PCA has found the tangent space if every latent direction lies within 45 degrees of it.
ALIGNED = np.cos(np.pi / 4)
ARM_LINEAR_ERROR = 9.63
ARM_RANGES = {"length": (2, 22), "contrast": (0.1, 1)}

ON_ROLL = LQR(k_tangent=18, k_linear=5, n_normal=1, neighbors="ambient")
ON_SPIRAL = LQR(k_tangent=8, k_linear=4, n_normal=2, reg_quadratic=0.01, neighbors="ambient")
ON_TEAPOT = LQR(k_tangent=4, k_linear=4, n_normal=1, reg_quadratic=0.5)
ON_ROBOTS = LQR(k_tangent=14, k_linear=7)
ON_VIDEO = LQR(k_tangent=4, k_linear=4)


def predicted(split: Split, method: LQR | LinearReconstruction) -> np.ndarray:
    known = split.latents[~split.held_out], split.points[~split.held_out]
    return clone(method).fit(*known).predict(split.latents[split.held_out])


def rebuilt(split: Split, lqr: LQR) -> np.ndarray:
    """The held-out points (2, n_held_out, n) according to LQR and to its linear baseline."""
    return np.array([predicted(split, method) for method in (lqr, LinearReconstruction(k_linear=lqr.k_linear))])


def errors(split: Split, lqr: LQR) -> np.ndarray:
    """The squared errors (2, n_held_out) of LQR and of its linear baseline."""
    return np.square(rebuilt(split, lqr) - split.points[split.held_out]).sum(axis=-1, dtype=float)


def point_sets(report: Report, draws: int) -> None:
    def measure(make: Callable[[int], Split], lqr: LQR) -> np.ndarray:
        return np.array([errors(make(seed), lqr).mean(axis=1) for seed in range(draws)])

    roll, spiral = measure(datasets.swiss_roll, ON_ROLL), measure(datasets.spiral, ON_SPIRAL)
    by_energy = measure(datasets.swiss_roll, clone(ON_ROLL).set_params(n_normal=None))
    by_latent = measure(datasets.swiss_roll, clone(ON_ROLL).set_params(neighbors="latent"))
    rows = [
        ("swiss roll", "0.011", "0.103", roll),
        ("the same, `n_normal=None`", "", "", by_energy),
        ('the same, `neighbors="latent"`', "", "", by_latent),
        ("the same, `LQR()`", "", "", measure(datasets.swiss_roll, LQR())),
        ("spiral", "lower", "higher", spiral),
    ]
    report.table(
        f"Point sets: mean squared error over {draws} draws",
        ["set", "thesis LQR", "thesis linear", "LQR", "linear", "LQR, best and worst draw"],
        [(*row, *found.mean(axis=0), f"{found[:, 0].min():.2g}, {found[:, 0].max():.2g}") for *row, found in rows],
    )
    report.expect("swiss roll: LQR at most 0.013", roll[:, 0].mean() <= 0.013)
    report.expect("spiral: LQR below linear", spiral[:, 0].mean() < spiral[:, 1].mean())

    for name, split, lqr in ("swiss-roll", datasets.swiss_roll(0), ON_ROLL), ("spiral", datasets.spiral(0), ON_SPIRAL):
        with report.plot(name, ["truth", "LQR", "linear"]) as panels:
            for panel, points in zip(panels, [split.points[split.held_out], *rebuilt(split, lqr)], strict=True):
                panel.scatter(points[:, 0], points[:, 1], s=3)


def off_the_rim(split: Split) -> np.ndarray:
    place = (split.latents - split.latents.min(axis=0)) / np.ptp(split.latents, axis=0)
    return (abs(place[split.held_out] - 0.5) < 0.5 - RIM).all(axis=1)


def tangent_found(split: Split) -> np.ndarray:
    """For each held-out picture, whether its neighbours' first principal components follow their latent vectors."""
    latents, points = split.latents[~split.held_out], split.points[~split.held_out]
    cosines = []
    for query in split.latents[split.held_out]:
        near = np.linalg.norm(latents - query, axis=1).argsort(kind="stable")[: ON_ROBOTS.k_tangent]
        offsets = points[near] - points[near].mean(axis=0)
        components = np.linalg.eigh(offsets @ offsets.T).eigenvectors[:, -len(query) :]
        cosines.append(np.cos(subspace_angles(components, latents[near] - latents[near].mean(axis=0)).max()))
    return np.array(cosines) > ALIGNED


def arm_like_the_thesis(draws: int, free: str = "length", **fixed: Any) -> partial[Split]:
    """The arm whose linear error is the thesis's, found by varying the parameter `free`. LQR has no say in it."""

    def arm(value: float) -> partial[Split]:
        return partial(datasets.robot_arm, **{free: value, **fixed})

    def excess(value: float) -> float:
        splits, linear = map(arm(value), range(draws)), LinearReconstruction(k_linear=ON_ROBOTS.k_linear)
        errors = [np.square(predicted(split, linear) - split.points[split.held_out]).sum(axis=-1) for split in splits]
        return np.log(np.mean(errors) / ARM_LINEAR_ERROR)

    return arm(float(f"{brentq(excess, *ARM_RANGES[free], rtol=0.002):.3g}"))


def robots(report: Report, draws: int) -> None:
    arms = {
        "arm": arm_like_the_thesis(draws),
        **{f"arm, {a} by {b} grid": arm_like_the_thesis(draws, grid=(a, b)) for a, b in ((35, 21), (21, 35))},
        "arm, white": arm_like_the_thesis(draws, contrast=3**0.5),
        "arm, white, 35 by 21 grid": arm_like_the_thesis(draws, contrast=3**0.5, grid=(35, 21)),
        "arm, full size": arm_like_the_thesis(draws, "contrast"),
    }
    sets: dict[str, Callable[[int], Split]] = {
        "disk": datasets.disk_robot,
        "disk on whole pixels": partial(datasets.disk_robot, whole_pixels=True),
        **{"{} ({} {})".format(name, *next(iter(arm.keywords.items()))): arm for name, arm in arms.items()},
    }
    results: list[tuple[object, ...]] = [
        ("disk, thesis", "", "", "", "183 of 200"),
        ("arm, thesis", 8.74, ARM_LINEAR_ERROR, "9.3%", ""),
    ]
    causes = []
    for name, make in sets.items():
        drawn = [(errors(s, ON_ROBOTS), off_the_rim(s), tangent_found(s)) for s in map(make, range(draws))]
        wins = [np.less(*found).sum() for found, _, _ in drawn]
        every, inside, aligned = (np.hstack(column) for column in zip(*drawn, strict=True))
        better = f"{np.mean(wins):.0f} of {len(inside) // draws} ({min(wins)} to {max(wins)})"
        results.append((name, *every.mean(axis=1), gain(every), better))
        gains = [gain(every[:, part]) for part in (inside, ~inside, aligned, ~aligned)]
        causes.append((name, *gains, f"{aligned.mean():.0%}"))
        if name == "disk":
            report.expect("disk: LQR below linear", np.less(*every.mean(axis=1)))
    report.table(
        f"Robots: mean squared error over {draws} draws", ["set", "LQR", "linear", "gain", "LQR better on"], results
    )
    report.table(
        "Robots: where LQR gains",
        ["set", "off the rim", "on the rim", "tangent found", "tangent missed", "share found"],
        causes,
    )
    for name, split in ("disk", datasets.disk_robot(0)), ("arm", arms["arm"](0)):
        with report.plot(name, ["truth", "LQR", "linear"]) as panels:
            for panel, rows in zip(panels, [split.points[split.held_out], *rebuilt(split, ON_ROBOTS)], strict=True):
                panel.imshow(rows[0].reshape(datasets.PICTURE_SIDE, -1), cmap="gray", vmin=0, vmax=1)


def teapot(report: Report, pictures: np.ndarray) -> None:
    circle = [IsomapLQR(n_neighbors=4, n_components=m).fit(pictures).residual_variance_ for m in (1, 2)]
    isomap = IsomapLQR(n_neighbors=4, n_components=1).fit(pictures[:90])
    by_start = [errors(Split(isomap.embedding_, pictures[:90], np.arange(90) % 5 == i), ON_TEAPOT) for i in range(5)]
    middle = by_start[2]
    report.table(
        "Teapot",
        ["figure", "thesis", "ours"],
        [
            ("residual variance, whole turn, 1 and 2 dimensions", "0.57, 0.04", f"{circle[0]:.2f}, {circle[1]:.2f}"),
            ("residual variance, nine tenths of the turn", "0.0001", f"{isomap.residual_variance_:.5f}"),
            ("mean squared error, LQR", "80.44", f"{middle[0].mean():.2f}"),
            ("mean squared error, linear", "99.97", f"{middle[1].mean():.2f}"),
            ("LQR better on", "18 of 18", f"{np.less(*middle).sum()} of 18"),
            ("the same, for each of the five possible starts", "", ", ".join(str(np.less(*e).sum()) for e in by_start)),
        ],
    )
    report.expect("teapot: errors of 80.44 and 99.97", np.allclose(middle.mean(axis=1), [80.44, 99.97], atol=0.01))
    report.expect("teapot: LQR better on all 18 pictures", np.less(*middle).all())
    with report.plot("teapot", ["squared error by angle"]) as (panel,):
        panel.plot(3.6 * np.arange(2, 90, 5), middle.T, label=["LQR", "linear"])
        panel.legend()


def foreman(report: Report, frames: np.ndarray) -> None:
    isomap = IsomapLQR(n_neighbors=4, n_components=1).fit(frames)
    found = errors(Split(isomap.embedding_, frames, np.arange(len(frames)) % 5 == 2), ON_VIDEO)
    report.table(
        "Foreman",
        ["figure", "thesis", "ours"],
        [
            ("residual variance", "0.0003", f"{isomap.residual_variance_:.5f}"),
            ("gain of LQR over linear, every fifth frame held out", "", gain(found)),
            ("LQR better on", "", f"{np.less(*found).sum()} of {found.shape[1]}"),
        ],
    )
    report.expect("Foreman: residual variance rounds to 0.0003", round(isomap.residual_variance_, 4) == 0.0003)
    with report.plot("foreman", ["Isomap coordinate by frame"]) as (panel,):
        panel.plot(isomap.embedding_)


def noise(report: Report, draws: int) -> None:
    random = np.random.default_rng(1000)

    def noisy(split: Split, deviation: float) -> Split:
        added = random.normal(0, deviation, split.points.shape)
        return replace(split, points=split.points + added * ~split.held_out[:, None])

    sets = {
        "swiss roll": ([datasets.swiss_roll(i) for i in range(draws)], ON_ROLL, [0, 0.1, 0.2, 0.4, 0.8, 1.6]),
        "disk": ([datasets.disk_robot(0)], ON_ROBOTS, [0, 0.05, 0.1, 0.2, 0.4, 0.8]),
    }
    rows = []
    with report.plot("noise", list(sets)) as panels:
        for panel, (name, (splits, lqr, deviations)) in zip(panels, sets.items(), strict=True):
            means = [np.mean([errors(noisy(split, d), lqr) for split in splits], axis=(0, 2)) for d in deviations]
            rows += [(name, deviation, *mean) for deviation, mean in zip(deviations, means, strict=True)]
            panel.semilogy(deviations, means, "o-", label=["LQR", "linear"])
            panel.set(xlabel="noise deviation", ylabel="mean squared error")
            panel.legend()
    report.table("Noise: mean squared error against the clean truth", ["set", "deviation", "LQR", "linear"], rows)


def gain(found: np.ndarray) -> str:
    """How much lower LQR's mean error is than the linear one."""
    return f"{1 - found[0].mean() / found[1].mean():.1%}" if found.size else ""
