"""A textured scene to pan over, and what framefill makes of frames of it."""

import cv2
import numpy as np

import framefill

HEIGHT, WIDTH = 176, 320


def scene(x, seed=0):
    noise = np.random.default_rng(seed).normal(size=(HEIGHT, 1000)).astype(np.float32)
    texture = sum(cv2.GaussianBlur(noise, (0, 0), blur) * blur for blur in (1.5, 4, 10))
    return (110 + 28 * texture / texture.std()).clip(20, 190)[:, x : x + WIDTH].copy()


def lettering(words):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    return cv2.putText(mask, words, (40, 120), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2) > 127


def filled(frames, factor=2, **options):
    frames = np.rint(frames).astype(np.uint8)
    return np.array(list(framefill.interpolate_frames(frames, factor, scenes="none", **options)), np.float32)
