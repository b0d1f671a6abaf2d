import cv2
import numpy as np
import pytest
from shots import HEIGHT, WIDTH, dimmed, drawing, marked, measured, pan, shot, view

from framefill.analysis.cuts import mark_cuts
from framefill.settings import QUALITIES

NOISE = np.random.default_rng(0).normal(size=(18, HEIGHT, WIDTH))


def captioned(pictures):
    for picture in pictures:
        picture = np.rint(picture).astype(np.uint8)
        picture[:20] = picture[-20:] = 16
        yield cv2.putText(picture, "LIVE 3:1", (10, 115), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 235, 2)


def card(*colour):
    return [tuple(np.full((HEIGHT, WIDTH), level) for level in colour)] * 5


def relit(pictures, gains):
    return [dimmed([picture], gain)[0] for picture, gain in zip(pictures, gains, strict=True)]


THREE = shot(1) + shot(2) + shot(3)
WITH_CUTS = {
    "day": (THREE, [6, 12]),
    "night": (dimmed(THREE, 0.08), [6, 12]),
    "grain": (list(dimmed(THREE, 0.15) + 2 * NOISE), [6, 12]),
    "day to night": (shot(1) + dimmed(shot(2), 0.08) + shot(3), [6, 12]),
    "bars and a caption": (list(captioned(THREE)), [6, 12]),
    "cartoon": (drawing(1) + drawing(2) + drawing(3), [6, 12]),
    "on threes": (list(np.repeat(THREE[3:9], 3, axis=0)), [9]),
    "slides": ([view(1)] * 6 + [view(2)] * 6, [6]),
    "blank cards": (card(80, 90, 240) + card(80, 200, 100) + card(16, 128, 128), [5, 10]),
    "to black": (shot(1) + dimmed(shot(2), 0), [6]),
    "one-frame shot": (shot(1) + shot(2, 1) + shot(3), [6, 7]),
    "first and last frame": (shot(1, 1) + shot(2) + shot(3, 1), [1, 7]),
    "two frames": (shot(1, 1) + shot(2, 1), [1]),
}
WITHOUT = {
    "whip pan": pan(1, np.cumsum([0, 2, 2, 10, 24, 40, 40, 24, 10, 2, 2])),
    "whip pan on twos": pan(1, np.cumsum([0, 2, 10, 24, 40, 40, 24, 10, 2]).repeat(2)),
    "flash": relit(shot(1, 9), [1, 1, 1, 1, 2.5, 1, 1, 1, 1]),
    "flash that burns out": relit(shot(1, 10), [1, 1, 1, 1, 9, 9, 1, 1, 1, 1]),
    "lights on": relit(shot(1, 8), [0.2] * 4 + [1] * 4),
    "fade through black": relit(shot(1) + shot(2), [1, 1, 0.75, 0.5, 0.25, 0, 0, 0.25, 0.5, 0.75, 1, 1]),
    "dissolve": [
        np.interp(n, [2, 7], [1, 0]) * (one - other) + other
        for n, (one, other) in enumerate(zip(shot(1, 10), shot(2, 10), strict=True))
    ],
    "pointer that appears on a blank page": [
        cv2.circle(np.full((HEIGHT, WIDTH), 235, np.uint8), (90, 70), 2, ink, -1) for ink in [235] * 4 + [16] * 4
    ],
    "static": list(128 + 40 * NOISE[:8]),
    "one frame": shot(1, 1),
}


@pytest.mark.parametrize("quality", QUALITIES)
@pytest.mark.parametrize("name", WITH_CUTS)
def test_cuts_are_found_to_the_frame(name, quality):
    pictures, cuts = WITH_CUTS[name]
    assert marked(mark_cuts(measured(pictures, quality)), "cut") == cuts


@pytest.mark.parametrize("quality", QUALITIES)
@pytest.mark.parametrize("name", WITHOUT)
def test_what_is_no_cut(name, quality):
    assert marked(mark_cuts(measured(WITHOUT[name], quality)), "cut") == []


@pytest.mark.parametrize("seed", range(5))
def test_random_edits_are_recovered(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(2, 8, 6)
    pictures = [
        picture
        for length in lengths
        for picture in dimmed(pan(rng.integers(1e6), np.arange(length) * rng.integers(8)), rng.choice([1, 0.3, 0.1]))
    ]
    assert marked(mark_cuts(measured(pictures, "fast")), "cut") == np.cumsum(lengths)[:-1].tolist()
