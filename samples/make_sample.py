"""Render sample.mp4: a ball that bounces through a landscape at dusk, with a note at each bounce.

Run it with `python samples/make_sample.py`. The clip loops.
"""

import subprocess
import tempfile
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 1280, 720  # Drawn at twice the clip's size, for smooth edges.
SECONDS, RATE = 6, 15
BOUNCE_SECONDS = 1.5
GROUND, RADIUS = 625, 62
NOTES_HZ = (392.0, 523.25, 587.33, 659.25)
SOUND_RATE = 48_000

Image = NDArray[np.float32]
rng = np.random.default_rng(7)


def ripples(length: int, waves: range) -> NDArray[np.float64]:
    """A random curve that tiles, within about -1 to 1."""
    angle = np.arange(length) * 2 * np.pi / length
    return np.sum([np.sin(n * angle + rng.uniform(0, 7)) * waves[0] / n for n in waves], axis=0) / 2


def grain(length: int, size: float) -> Image:
    noise = np.tile(rng.normal(size=(HEIGHT, length)).astype(np.float32), 3)
    blurred = cv2.GaussianBlur(noise, (0, 0), 2.5 * size, sigmaY=size)[:, length : 2 * length]
    return (blurred / blurred.std())[..., None]


def sky() -> Image:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    stops = [(38, 52, 112), (134, 96, 158), (247, 150, 122), (255, 214, 150)]
    colour = np.dstack([np.interp(y, [0, 170, 320, 430], channel) for channel in zip(*stops, strict=True)])
    from_sun = np.hypot(x - 940, y - 265)[..., None]
    glow = np.maximum(np.clip(58 - from_sun, 0, 1), 0.6 * np.exp(-from_sun / 170))
    return (colour + (np.array([255, 243, 205]) - colour) * glow).astype(np.float32)


def hills(length: int, level: int, height: int, colour: tuple[int, int, int], tree_height: int) -> Image:
    """An RGBA strip that tiles. It scrolls by its own length in the course of the clip."""
    skyline = level + height * ripples(length, range(max(length // 450, 1), 9))
    cover = (np.arange(HEIGHT)[:, None] > skyline).astype(np.uint8)
    for x in rng.integers(0, length, length // 70 if tree_height else 0):
        tall = tree_height * rng.uniform(0.55, 1)
        for tier in (0, 0.25, 0.5):
            half, foot = tall * 0.24 * (1 - tier), skyline[x] + 8 - tall * tier
            corners = np.array([(x - half, foot), (x + half, foot), (x, foot - tall / 2)], np.int32)
            for wrap in (-length, 0, length):
                cv2.fillConvexPoly(cover, corners + np.array([wrap, 0], np.int32), 1)
    depth = np.clip((np.arange(HEIGHT)[:, None] - skyline) / 260, 0, 1)[..., None]
    shade = 1 - 0.3 * depth + 0.025 * grain(length, 2) + 0.03 * grain(length, 9)
    return np.dstack([np.array(colour) * shade, cover]).astype(np.float32)


def ball(x: NDArray, y: NDArray, turn: float) -> Image:
    """RGBA, at offsets from its centre."""
    stripes = np.array(
        [(240, 84, 72), (252, 246, 232), (255, 196, 60), (252, 246, 232), (54, 170, 200), (252, 246, 232)]
    )
    colour = stripes[((np.arctan2(y, x) - turn) * 3 / np.pi // 1 % 6).astype(int)]
    light = 1.05 - 0.3 * (np.hypot(x - 22, y + 24) / RADIUS).clip(0, 2) ** 2 / 1.6
    return np.dstack([colour * light[..., None], np.clip(RADIUS - np.hypot(x, y), 0, 1)]).astype(np.float32)


def over(picture: Image, layer: NDArray) -> Image:
    return picture + (layer[..., :3] - picture) * layer[..., 3:]


SKY = sky()
STRIPS = [
    hills(520, 385, 50, (150, 104, 146), 0),
    hills(960, 470, 42, (88, 76, 124), 60),
    hills(1500, 560, 22, (44, 62, 92), 150),
    hills(2300, 600, 3, (58, 112, 96), 0),
]


def picture(time: float) -> NDArray[np.uint8]:
    """The RGB frame at any time, in seconds."""
    scene = SKY
    for strip in STRIPS:
        shift = np.array([[1, 0, -strip.shape[1] * time / SECONDS], [0, 1, 0]])
        scene = over(scene, cv2.warpAffine(strip, shift, (WIDTH, HEIGHT), borderMode=cv2.BORDER_WRAP))
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    x -= 470 + 130 * np.sin(2 * np.pi * time / SECONDS)
    lift = 1 - (2 * (time / BOUNCE_SECONDS % 1) - 1) ** 2
    shadow = (0.55 - 0.35 * lift) * np.exp(-((x / 70) ** 2) - ((y - GROUND - 30) / 12) ** 2)
    scene = scene * (1 - shadow[..., None])
    scene = over(scene, ball(x, y - (GROUND + 30 - RADIUS - 210 * lift), 4 * np.pi * time / SECONDS))
    return np.rint(cv2.resize(scene, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)).clip(0, 255).astype(np.uint8)


def sound() -> NDArray[np.float32]:
    time = np.arange(round(BOUNCE_SECONDS * SOUND_RATE)) / SOUND_RATE
    envelope = 0.3 * np.minimum(time * 400, 1) * np.exp(-4 * time)
    notes = [envelope * (np.sin(2 * np.pi * hz * time) + 0.3 * np.sin(4 * np.pi * hz * time)) for hz in NOTES_HZ]
    return np.concatenate(notes).astype("<f4")


def main() -> None:
    frames = b"".join(picture(number / RATE).tobytes() for number in range(SECONDS * RATE))
    bt709 = "scale=out_color_matrix=bt709,format=yuv420p,setparams=color_primaries=bt709:color_trc=bt709"
    with tempfile.TemporaryDirectory() as folder:
        track = Path(folder, "sound.raw")
        track.write_bytes(sound().tobytes())
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y"]
        command += ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH // 2}x{HEIGHT // 2}"]
        command += ["-r", str(RATE), "-i", "-"]
        command += ["-f", "f32le", "-ar", str(SOUND_RATE), "-i", str(track)]
        command += ["-vf", bt709, "-crf", "19", "-preset", "slow", "-b:a", "48k", "-movflags", "+faststart"]
        subprocess.run([*command, str(Path(__file__).with_name("sample.mp4"))], input=frames, check=True)


if __name__ == "__main__":
    main()
