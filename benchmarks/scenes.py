"""Random scenes with a known truth: thin, small, turning and fixed things, over a photograph or a flat ground."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

WIDTH, HEIGHT = 640, 360  # Scenes are laid out at this size, and drawn at any multiple of it.
TIMES = (0, 1, 2, 3, 4, 5)  # of the given frames
HIDDEN_TIME = 2.5

Picture = NDArray[np.uint8]
Point = NDArray[np.floating]


class Pen:
    """Draws a soft mask, to a sixteenth of a pixel."""

    def __init__(self, zoom: float) -> None:
        self._zoom, self.mask = zoom, np.zeros((round(HEIGHT * zoom), round(WIDTH * zoom)), np.uint8)

    def line(self, start: Point, end: Point, width: float) -> None:
        first, last = np.rint(np.array([start, end]) * self._zoom * 16).astype(int).tolist()
        cv2.line(self.mask, first, last, 255, max(round(width * self._zoom), 1), cv2.LINE_AA, 4)

    def text(self, rows: Sequence[str], corner: Point, size: float) -> None:
        page, zoom = np.zeros_like(self.mask), self._zoom
        for number, row in enumerate(rows, 1):
            place = 2, round(45 * size * zoom * number)
            cv2.putText(page, row, place, cv2.FONT_HERSHEY_SIMPLEX, size * zoom, 255, round(zoom), cv2.LINE_AA)
        self.mask[:] = cv2.warpAffine(page, np.column_stack([np.eye(2), corner * zoom]), page.shape[::-1])


class Layer(NamedTuple):
    draw: Callable[[Pen, float], object]
    colour: Point
    opacity: float = 1.0


class Scene(NamedTuple):
    """RGB frames at `TIMES`, the one at `HIDDEN_TIME`, and a mask of the things in that."""

    frames: list[Picture]
    truth: Picture
    mask: NDArray[np.bool_]


def _spread(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _heading(angle: float) -> Point:
    return np.array([np.cos(angle), np.sin(angle)])


def _path(rng: Generator, speed: float, wind: Point | float = 0) -> Callable[[float], Point]:
    place, velocity = rng.uniform(0.1, 0.9, 2) * (WIDTH, HEIGHT), speed * _heading(rng.uniform(0, 2 * np.pi)) + wind
    acceleration = rng.normal(0, 0.08 * speed, 2)
    return lambda time: place + (velocity + acceleration * (time - HIDDEN_TIME) / 2) * (time - HIDDEN_TIME)


def _ink(rng: Generator) -> Point:
    return np.array([rng.uniform(0, 255, 3), np.full(3, 245), np.full(3, 15)])[rng.choice(3, p=(0.45, 0.4, 0.15))]


def _words(rng: Generator, rows: int) -> list[str]:
    return ["".join(rng.choice(list("etaoinshrdluETAOMK47  "), rng.integers(6, 26))) for _ in range(rows)]


def _dot(path: Callable[[float], Point], size: float, ink: Point) -> Layer:
    return Layer(lambda pen, time: pen.line(path(time), path(time), size), ink)


def _rod(path: Callable[[float], Point], angle: float, turn: float, ends: Sequence[float], width: float) -> Callable:
    return lambda pen, time: pen.line(*(path(time) + end * _heading(angle + turn * time) for end in ends), width)


def _together(drawings: Sequence[Callable]) -> Callable:
    return lambda pen, time: [draw(pen, time) for draw in drawings]


def balls(rng: Generator) -> Iterator[Layer]:
    for _ in range(rng.integers(1, 5)):
        yield _dot(_path(rng, _spread(rng, 6, 60)), _spread(rng, 4, 24), _ink(rng))


def flakes(rng: Generator) -> Iterator[Layer]:
    speed, size, ink = _spread(rng, 4, 20), _spread(rng, 2, 8), _ink(rng)
    wind, count = speed * _heading(rng.uniform(0, 2 * np.pi)), rng.integers(20, 200)
    dots = [
        _dot(_path(rng, speed * rng.uniform(0, 0.6), wind), size * rng.uniform(0.7, 1.3), ink) for _ in range(count)
    ]
    yield Layer(_together([dot.draw for dot in dots]), ink)


def lines(rng: Generator) -> Iterator[Layer]:
    for _ in range(rng.integers(1, 7)):
        half, turn = rng.uniform(25, 150), rng.normal(0, 0.06) * (rng.random() < 0.4)
        rod = _rod(_path(rng, _spread(rng, 3, 30)), rng.uniform(0, np.pi), turn, (-half, half), _spread(rng, 1, 8))
        yield Layer(rod, _ink(rng))


def wheel(rng: Generator) -> Iterator[Layer]:
    count, radius, width, hub = rng.integers(2, 9), rng.uniform(30, 120), _spread(rng, 2, 9), _path(rng, 8)
    angles, turn = np.arange(count) * 2 * np.pi / count + rng.random(), rng.uniform(-1, 1) * min(0.35, 2 / count)
    yield Layer(_together([_rod(hub, angle, turn, (0, radius), width) for angle in angles]), _ink(rng))


def cartoon(rng: Generator) -> Iterator[Layer]:
    for _ in range(rng.integers(1, 4)):
        limb = _path(rng, _spread(rng, 1, 12)), rng.uniform(0, 7), rng.uniform(-0.4, 0.4), (0, rng.uniform(40, 130))
        width, outline = rng.uniform(8, 26), rng.uniform(1, 3)
        yield Layer(_rod(*limb, width + 2 * outline), np.full(3, 20.0))
        yield Layer(_rod(*limb, width), rng.uniform(90, 255, 3))


def credits(rng: Generator) -> Iterator[Layer]:
    rows, size, corner = _words(rng, int(rng.integers(1, 10))), rng.uniform(0.4, 0.9), rng.uniform(20, 160, 2)
    velocity = -np.eye(2)[rng.integers(2)] * _spread(rng, 1, 14)
    yield Layer(lambda pen, time: pen.text(rows, corner + velocity * time, size), _ink(rng))


def posts(rng: Generator) -> Iterator[Layer]:
    path, width, apart = _path(rng, rng.choice([0, _spread(rng, 3, 25)])), _spread(rng, 1, 10), rng.uniform(30, 90)
    rods = [_rod(lambda t, n=n: path(t) + (n * apart, 0), np.pi / 2, 0, (-110, 110), width) for n in range(-2, 3)]  # type: ignore[misc]  # noqa: RUF005
    yield Layer(_together(rods), _ink(rng))


def caption(rng: Generator) -> Iterator[Layer]:
    rows, size, corner = _words(rng, int(rng.integers(1, 3))), rng.uniform(0.4, 1), rng.uniform(10, 260, 2).round()
    yield Layer(lambda pen, _: pen.text(rows, corner, size), _ink(rng))


def logo(rng: Generator) -> Iterator[Layer]:
    rows, size, corner = [_words(rng, 1)[0][:9]], rng.uniform(0.8, 1.4), rng.uniform(10, 260, 2).round()
    yield Layer(
        lambda pen, _: pen.text(rows, corner, size), np.full(3, rng.choice([0, 255, 255])), rng.uniform(0.35, 0.7)
    )


KINDS = {kind.__name__: kind for kind in (balls, flakes, lines, wheel, cartoon, credits, posts, caption, logo)}


def make_scene(rng: Generator, kind: str, photographs: Sequence[Picture], zoom: float) -> Scene:
    photograph, size = photographs[int(rng.integers(len(photographs)))], (round(WIDTH * zoom), round(HEIGHT * zoom))
    if rng.random() < (0.6 if kind == "cartoon" else 0.1):
        photograph = np.full_like(photograph, rng.uniform(20, 235, 3))
    is_fixed = kind in ("posts", "caption", "logo")
    camera = _path(rng, _spread(rng, 2, 24) * (is_fixed or rng.random() < 0.6))
    stretch = 0.75 * min(np.divide(photograph.shape[1::-1], size))  # pixels of the photograph to one of the scene
    layers = list(KINDS[kind](rng))

    def draw(time: float) -> tuple[Picture, NDArray[np.bool_]]:
        corner = ((camera(time) - camera(HIDDEN_TIME)) * zoom + np.divide(size, 6)) * stretch
        matrix, how = np.column_stack([np.eye(2) * stretch, corner]), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        picture = np.array(cv2.warpAffine(photograph, matrix, size, None, how, cv2.BORDER_REFLECT), np.uint8)
        covered = np.zeros(picture.shape[:2], bool)
        for layer in layers:
            layer.draw(pen := Pen(zoom), time)
            inked = pen.mask.nonzero()
            alpha = pen.mask[inked][:, None] * (layer.opacity / 255)
            picture[inked] = np.rint(picture[inked] + alpha * (layer.colour - picture[inked]))
            covered |= pen.mask > 160
        return picture, covered

    return Scene([draw(time)[0] for time in TIMES], *draw(HIDDEN_TIME))
