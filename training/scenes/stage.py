"""A generated scene: textured shapes that move over a backdrop, with motion blur."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from framefill.frame import Plane
from training.scenes.chance import Reals, course, log_uniform, placed
from training.scenes.clips import Clip

Cloth = Callable[[tuple[int, ...]], Reals]  # gives a piece of one material in any shape, in Y, U and V


class Stage:
    """Five square frames in the making. Sizes and speeds grow with `scale`."""

    def __init__(self, rng: Generator, clips: Sequence[Clip], side: int, scale: int, times: Reals) -> None:
        self.rng, self.side, self.scale, self.times, self._clips = rng, side, scale, times, clips
        self.frames: Reals = np.zeros((len(times), side, side, 3), np.float32)
        self._shutter = rng.uniform(0, 0.35) * (rng.random() < 0.6)
        self._camera = course(rng, times, scale * log_uniform(rng, 0.5, 24) * (rng.random() < 0.8))

    def paint_backdrop(self) -> None:
        """A still picture under a camera that pans, turns, zooms and shears."""
        rng, wide = self.rng, int(1.4 * self.side)
        turn, zoom = (self.drift(log_uniform(rng, 0.001, 0.03) * (rng.random() < 0.5)) for _ in range(2))
        matrices = placed(self.side / 2 + self._camera, turn + rng.normal(0, 0.1), np.exp(zoom) * rng.uniform(0.7, 1.1))
        matrices[:, 0, 1] += self.drift(0.02 * (rng.random() < 0.3))
        matrices = matrices @ placed([[-wide / 2, -wide / 2]])
        picture, size = self._smeared(self._texture((wide, wide)), matrices), (self.side, self.side)
        for frame, matrix in zip(self.frames, matrices, strict=True):
            frame[:] = cv2.warpAffine(picture, matrix[:2], size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)

    def paint_flat(self) -> None:
        """A plain ground, as in drawings and slides."""
        self.frames[:] = self.colour()

    def add(self, mask: Plane, cloth: Cloth, matrices: Reals, opacity: float = 1.0) -> None:
        """Lay a shape over the scene. The matrices place its centre in each frame."""
        softness = self.rng.uniform(0.3, 0.5 + 0.4 * self.scale)
        alpha = cv2.GaussianBlur(np.pad(mask, 8).astype(np.float32) * (opacity / 255), (0, 0), softness)
        height, width = alpha.shape
        matrices = matrices @ placed([[-width / 2, -height / 2]])
        sprite = self._smeared(np.dstack([cloth(alpha.shape) * alpha[..., None], alpha]), matrices)
        corners = (matrices @ np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]))[:, :2]
        boxes = np.hstack([corners.min(2), corners.max(2)]).clip(0, self.side).astype(int).tolist()
        for frame, matrix, (left, top, right, bottom) in zip(self.frames, matrices, boxes, strict=True):
            if right > left and bottom > top:
                seen = cv2.warpAffine(sprite, matrix[:2] - [[0, 0, left], [0, 0, top]], (right - left, bottom - top))
                box = frame[top:bottom, left:right]
                box += seen[..., :3] - seen[..., 3:] * box

    def cloth(self) -> Cloth:
        if self.rng.random() < 0.6:
            return self._texture
        contrast, shade = self.rng.uniform(0.05, 0.5), self.colour()

        def plain(shape: tuple[int, ...]) -> Reals:
            picture = self._texture(shape)
            return (picture - np.array(cv2.mean(picture)[:3], np.float32)) * contrast + shade

        return plain

    def colour(self) -> Reals:
        return np.array([self.rng.uniform(10, 250), *self.rng.normal(128, log_uniform(self.rng, 3, 35), 2)], np.float32)

    def drift(self, speed: float) -> Reals:
        """One number that changes smoothly with time."""
        return course(self.rng, self.times, speed, 1)[:, 0]

    def wander(self, slowest: float, fastest: float) -> Reals:
        """Positions of something that moves through the scene or with the camera."""
        own = course(self.rng, self.times, self.scale * log_uniform(self.rng, slowest, fastest))
        return self.rng.random(2) * self.side + self._camera * (self.rng.random() < 0.6) + own

    def stand(self) -> Reals:
        """Positions of something that is fixed to the screen."""
        return np.tile(np.rint(self.rng.random(2) * self.side), (len(self.times), 1))

    def _texture(self, shape: tuple[int, ...]) -> Reals:
        rng, clip = self.rng, self._clips[int(self.rng.integers(len(self._clips)))]
        most = min(np.divide(clip.luma.shape[1:], shape))
        rows, columns = np.maximum(np.multiply(shape, log_uniform(rng, min(1, most), min(most, 3))).astype(int), 1)
        index, top, left = rng.integers(np.subtract(clip.luma.shape, (0, rows - 1, columns - 1)))
        piece = clip.cut(index, top, left, (rows, columns))
        return cv2.resize(piece, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)

    def _smeared(self, picture: Reals, matrices: Reals) -> Plane:
        """Motion blur, in the picture's own coordinates."""
        centre = np.array([picture.shape[1] / 2, picture.shape[0] / 2, 1])
        streak = np.linalg.solve(matrices[2, :2, :2], ((matrices[3] - matrices[1]) @ centre)[:2]) * self._shutter / 2
        if not (reach := int(min(np.abs(streak).max() + 0.5, 7))):
            return picture
        x, y = np.rint(streak * reach / np.abs(streak).max()).astype(int).tolist()
        kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
        cv2.line(kernel, (reach - x, reach - y), (reach + x, reach + y), 1.0)
        return cv2.filter2D(picture, -1, kernel / kernel.sum())
