"""What is put on a stage: the things that interpolators dissolve, break or lose."""

import cv2
import numpy as np

from framefill.frame import Plane
from training.scenes.chance import log_uniform, placed
from training.scenes.stage import Stage


def add_things(stage: Stage, count: int) -> None:
    kinds, odds = (_blob, _figure, _ball, _posts, _caption), (0.3, 0.36, 0.18, 0.1, 0.06)  # from back to front
    for index in sorted(stage.rng.choice(len(kinds), count, p=odds)):
        kinds[index](stage)


def _capsule(length: float, thickness: float) -> Plane:
    thick, long = max(int(thickness), 1), int(length)
    mask, end = np.zeros((thick + 3, long + thick + 3), np.uint8), thick // 2 + 1
    cv2.line(mask, (end, len(mask) // 2), (end + long, len(mask) // 2), 255, thick, cv2.LINE_AA)
    return mask


def _blob(stage: Stage) -> None:
    rng = stage.rng
    side, knots = int(stage.scale * log_uniform(rng, 20, 200)), rng.integers(3, 12)
    bumps = cv2.resize(rng.normal(0, 0.25, (knots, knots)), (side, side), interpolation=cv2.INTER_CUBIC)
    ramp = np.linspace(-1, 1, side)
    mask = (bumps + 0.6 > np.hypot(ramp, ramp[:, None])).astype(np.uint8) * np.uint8(255)
    turn, zoom = (stage.drift(log_uniform(rng, 0.003, most)) for most in (0.2, 0.06))
    stage.add(mask, stage.cloth(), placed(stage.wander(1, 32), turn + rng.uniform(0, 2 * np.pi), np.exp(zoom)))


def _figure(stage: Stage) -> None:
    """A trunk with four limbs, each of two swinging parts."""
    rng = stage.rng
    size, time_map = stage.scale * log_uniform(rng, 8, 60), rng.uniform(0.15, 0.9)
    trunk = placed(stage.wander(1, 20), rng.normal(np.pi / 2, 0.5) + stage.drift(0.05))
    stage.add(_capsule(1.2 * size, 0.7 * size), stage.cloth(), trunk)
    half_part = placed([[size / 2, 0]])
    for end in (-1, -1, 1, 1):
        joint, cloth = (
            trunk @ placed([[0.6 * end * size, rng.normal(0, 0.2 * size)]], rng.normal(0, 0.7)),
            stage.cloth(),
        )
        for thickness in rng.uniform(0.12, 0.35) * np.array([1, 0.7]):
            swing = rng.uniform(0.2, 0.9) * np.sin(time_map * stage.times + rng.uniform(0, 2 * np.pi))
            middle = joint @ placed(np.zeros((len(swing), 2)), swing) @ half_part
            stage.add(_capsule(size, thickness * size), cloth, middle)
            joint = middle @ half_part


def _ball(stage: Stage) -> None:
    stage.add(_capsule(0, stage.scale * log_uniform(stage.rng, 3, 24)), stage.cloth(), placed(stage.wander(4, 32)))


def _posts(stage: Stage) -> None:
    rng, cloth = stage.rng, stage.cloth()
    mask = _capsule(stage.scale * rng.uniform(40, 220), stage.scale * log_uniform(rng, 1, 12))
    positions, angle = stage.wander(1, 20) if rng.random() < 0.6 else stage.stand(), rng.normal(np.pi / 2, 0.3)
    for shift in np.arange(rng.integers(1, 5)) * stage.scale * rng.uniform(10, 70):
        stage.add(mask, cloth, placed(positions + np.array([shift, 0]), angle))


def _caption(stage: Stage) -> None:
    rng = stage.rng
    size, words = stage.scale * rng.uniform(0.3, 0.9), "".join(map(chr, rng.integers(48, 123, rng.integers(1, 12))))
    mask, stroke = np.zeros((int(40 * size), int(240 * size)), np.uint8), int(rng.integers(1, int(2 + 2 * size)))
    cv2.putText(mask, words, (2, int(28 * size)), cv2.FONT_HERSHEY_SIMPLEX, size, 255, stroke, cv2.LINE_AA)
    ink, opacity = rng.choice([20, 235, 235]), 1 if rng.random() < 0.6 else rng.uniform(0.4, 0.9)
    stage.add(mask, lambda shape: np.full((*shape, 3), (ink, 128, 128), np.float32), placed(stage.stand()), opacity)
