"""What cameras and codecs do to frames."""

import cv2
import numpy as np
from numpy.random import Generator

from training.scenes.chance import Reals, log_uniform, placed
from training.scenes.clips import Pictures

GREY = 0.1  # the fraction of regraded scenes that lose their colour


def wear(rng: Generator, frames: Reals, times: Reals, pristine: bool) -> Pictures:
    """Change the colours and exposure, and add dark edges, noise and compression: more often if `pristine`."""
    if rng.random() < 0.6:
        contrast, saturation = rng.uniform(0.6, 1.2) * rng.choice([1, 1, 1, -1]), rng.uniform(0.5, 1.5)
        matrix = np.diag([contrast, 1, 1])
        matrix[1:, 1:] = placed([[0, 0]], rng.uniform(0, 2 * np.pi), saturation * (rng.random() > GREY))[0, :2, :2]
        offsets = [rng.normal(128, 15), 128, 128] - matrix.sum(1) * 128
        for frame in frames:
            cv2.transform(frame, np.column_stack([matrix, offsets]), frame)
    if rng.random() < 0.08:
        given = np.delete(times, 2)
        gains = np.interp(times, given, rng.normal(1, log_uniform(rng, 0.005, 0.12), len(given)))
        frames[..., 0] *= gains.astype(np.float32)[:, None, None]
    if rng.random() < 0.2:
        width = rng.integers(1, 12)
        edge = np.rot90(frames, int(rng.integers(4)), (1, 2))[:, : width + 1]
        edge += ([rng.uniform(0, 30), 128, 128] - edge) * np.append(np.ones(width), rng.random())[:, None, None]
    if rng.random() < (0.8 if pristine else 0.25):
        frames[..., 0] += rng.standard_normal(frames.shape[:3], np.float32) * log_uniform(rng, 0.4, 3)
    worn = np.stack(
        [cv2.addWeighted(frame, 1, frame, 0, 0, dtype=cv2.CV_8U) for frame in frames]
    )  # This rounds and saturates.
    if rng.random() < (0.25 if pristine else 0.05):
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))]
        for frame in worn:
            frame[..., 0] = cv2.imdecode(cv2.imencode(".jpg", frame[..., 0], quality)[1], cv2.IMREAD_GRAYSCALE)
    return worn
