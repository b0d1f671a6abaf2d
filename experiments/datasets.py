"""The theses' data sets. Where a recipe leaves something open, the docstring gives our reading."""

from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from scipy.io import loadmat

PICTURE_SIDE = 100


@dataclass(frozen=True)
class Split:
    """Points, their latent vectors, and a mask of those held out."""

    latents: np.ndarray
    points: np.ndarray
    held_out: np.ndarray


def swiss_roll(seed: int) -> Split:
    random = np.random.default_rng(seed)
    latents = random.uniform([1.5 * np.pi, 0], [4.5 * np.pi, 5], (1000, 2))
    angle, height = latents.T
    return Split(latents, np.c_[angle * np.cos(angle), angle * np.sin(angle), height], np.arange(1000) >= 500)


def spiral(seed: int) -> Split:
    angle = np.random.default_rng(seed).uniform(0, 10 * np.pi, (400, 1))
    return Split(angle, np.c_[np.cos(angle), np.sin(angle), angle], np.arange(400) >= 200)


def disk_robot(seed: int, *, whole_pixels: bool = False) -> Split:
    """A white disk on black. Its centre keeps 10 pixels from the edges, which we take for its radius."""
    centers = np.random.default_rng(seed).uniform(10, 90, (1000, 2))
    centers = centers.round() if whole_pixels else centers
    pictures = [abs(_pixels() - complex(*center)) <= 10 for center in centers]
    return Split(centers, np.array(pictures, np.float32), np.arange(1000) >= 800)


def robot_arm(seed: int, *, length: float = 22, contrast: float = 1, grid: tuple[int, int] | None = None) -> Split:
    """Two links on black, 6 wide and hinged at the centre. The thesis gives no sizes; links of 22 fill the picture.

    Nor does it give colours. Only distances count, so one channel stands for three: a pure colour has a `contrast` of
    1, and white one of the root of 3. The 735 poses are random, unless `grid` gives the number of steps of each angle.
    """
    random = np.random.default_rng(seed)
    if grid:
        angles = random.permutation(np.pi * np.argwhere(np.ones(grid)) / np.subtract(grid, 1))
    else:
        angles = random.uniform(0, np.pi, (735, 2))
    base = complex(PICTURE_SIDE / 2, PICTURE_SIDE / 2)
    pictures = [
        np.minimum(_distance_from_link(base, upper), _distance_from_link(base + upper, lower)) <= 3
        for upper, lower in length * np.exp(-1j * angles)
    ]
    return Split(angles, np.array(pictures, np.float32) * np.float32(contrast), np.arange(len(angles)) >= 600)


def teapots(path: Path) -> np.ndarray:
    """The 100 pictures as rows, with values from 0 to 1."""
    with path.open("rb") as file:
        return loadmat(file)["teapots"].T / 255


def foreman(path: Path) -> np.ndarray:
    """The frames as points at the same distances from each other as their RGB values from 0 to 1.

    Isomap and LQR depend on nothing but those distances, and n points need only n coordinates to keep them.
    """
    with av.open(str(path)) as container:
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    scan_lines = (line.reshape(len(frames), -1) / 255 for line in frames.swapaxes(0, 1))
    variances, axes = np.linalg.eigh(sum(line @ line.T for line in scan_lines))
    return axes * np.sqrt(variances.clip(0))


def parabola() -> np.ndarray:
    """D1."""
    x = np.linspace(-3, 3, 121)
    return np.c_[x, x**2]


def spike() -> np.ndarray:
    """D2."""
    x = np.arange(-2, 2, 0.03)
    return np.c_[x, 1 / (1 + 16 * x**2)]


def noisy_parabola(seed: int) -> np.ndarray:
    """D3. The thesis drew its noise once; we draw it afresh for each run, so that no lucky draw decides."""
    return parabola() + np.random.default_rng(seed).normal(0, [0, 0.1], (121, 2))


def joined_plates(*, steps: int = 20, noise: float = 0) -> np.ndarray:
    """D4: two 5 x 5 plates at z = 1 and z = -1, joined along y = 0 by half a cylinder, with 400 points each.

    The recipe assigns x twice and z never on the sheet. We keep x uniform, and let the cosine and sine of pi t, for
    `steps` equal steps from 0 to 1, be z and -y: so that the arc joins the plates smoothly.
    """
    u, v = (axis.ravel() for axis in np.meshgrid(np.linspace(0, 1, 20), np.linspace(0, 1, 20)))
    random = np.random.default_rng(0)
    angles = np.linspace(0, np.pi, steps).repeat(400 // steps)
    sheet = np.c_[random.uniform(0, 5, 400), -np.sin(angles), np.cos(angles)]
    points = np.vstack([np.c_[5 * u, 5 * v, np.ones(400)], sheet, np.c_[5 * u, 5 * v, -np.ones(400)]])
    return points + random.normal(0, noise, points.shape)


def paraboloid() -> np.ndarray:
    """D5. Its grid has 441 points, though the thesis counts 442."""
    x, y = (axis.ravel() for axis in np.meshgrid(np.linspace(-1, 1, 21), np.linspace(-1, 1, 21)))
    return np.c_[x, y, x**2 + y**2]


def plane_and_line() -> np.ndarray:
    """Ours: 200 points on a square and 100 on a line through it, with a little noise."""
    random = np.random.default_rng(0)
    plane, line = random.uniform(-1, 1, (200, 3)) * [1, 1, 0], random.uniform(-1, 1, (100, 1)) * [0.3, 0.2, 1]
    return np.vstack([plane, line]) + random.normal(0, 0.01, (300, 3))


def _pixels() -> np.ndarray:
    """The pixels' centres as complex numbers."""
    steps = np.arange(PICTURE_SIDE) + 0.5
    return (steps + 1j * steps[:, None]).ravel()


def _distance_from_link(start: complex, link: complex) -> np.ndarray:
    relative = (_pixels() - start) / link
    return abs((relative - relative.real.clip(0, 1)) * link)
