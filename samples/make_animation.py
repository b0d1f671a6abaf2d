"""Render before_after.webp, the README's animation: two bounces of sample.mp4 beside framefill's result.

Run it with `python samples/make_animation.py`.
"""

import subprocess
import tempfile
from pathlib import Path

import imageio_ffmpeg

import framefill

SAMPLES = Path(__file__).parent
SECONDS, WIDTH = 3, 840
RATE = 50  # The fastest at which browsers play an animation evenly.


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        both = Path(folder, "both.mkv")
        framefill.interpolate(SAMPLES / "sample.mp4", both, fps=RATE, end=SECONDS, compare=True, lossless=True)
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", "-i", str(both)]
        command += ["-vf", f"scale={WIDTH}:-2:flags=area,format=bgra", "-c:v", "libwebp_anim", "-quality", "70"]
        subprocess.run([*command, "-loop", "0", str(SAMPLES / "before_after.webp")], check=True)


if __name__ == "__main__":
    main()
