"""Makers and readers of tiny clips, shared by the tests."""

import subprocess
from fractions import Fraction
from pathlib import Path

import av
import imageio_ffmpeg
import numpy as np

_SELF_CONTAINED, _READS_FILES = {".mp4", ".mkv", ".mov", ".ts", ".avi", ".y4m"}, {"-i", "-attach"}
_made = {}  # Many tests ask for the same clip.


def ffmpeg(*arguments, cwd=None):
    """Run FFmpeg and return what it wrote to standard output."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-nostdin", "-y", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def make_clip(path, *options, frames=12, size=(64, 48), rate=24, sound=False):
    """Encode a moving test pattern. `options` follow the inputs, so they may add inputs too."""
    seconds = float(frames / Fraction(rate))
    picture = f"testsrc2=size={size[0] + size[0] % 2}x{size[1] + size[1] % 2}:rate={rate},trim=end_frame={frames}"
    tone = ["-f", "lavfi", "-i", f"sine=duration={seconds}:sample_rate=48000"] if sound else []
    arguments = ("-f", "lavfi", "-i", f"{picture},scale={size[0]}:{size[1]},setsar=1", *tone, *map(str, options))
    if (recipe := (Path(path).suffix, arguments)) in _made:
        Path(path).write_bytes(_made[recipe])
    else:
        ffmpeg(*arguments, f"file:{path}")
        if Path(path).is_file() and Path(path).suffix in _SELF_CONTAINED and _READS_FILES.isdisjoint(options):
            _made[recipe] = Path(path).read_bytes()
    return Path(path)


def moving_luma(count, height=48, width=64, step=2, seed=0):
    """Frames of a smooth random texture that slides left by `step` pixels a frame, as (count, height, width)."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    x = x + step * np.arange(count)[:, None, None]
    waves = zip(rng.uniform(-0.5, 0.5, 24), rng.uniform(-0.5, 0.5, 24), rng.uniform(0, 2 * np.pi, 24), strict=True)
    texture = sum(np.sin(across * x + down * y + phase) for across, down, phase in waves)
    return np.rint(126 + 10 * texture).clip(16, 235).astype(np.uint8)


def write_y4m(path, luma, rate=24):
    """Write luma planes as a colourless 4:2:0 clip."""
    _, height, width = luma.shape
    rate = Fraction(rate)
    chroma = bytes([128]) * (2 * -(-width // 2) * -(-height // 2))
    header = f"YUV4MPEG2 W{width} H{height} F{rate.numerator}:{rate.denominator} Ip A1:1 C420mpeg2\n".encode()
    Path(path).write_bytes(header + b"".join(b"FRAME\n" + plane.astype(np.uint8).tobytes() + chroma for plane in luma))
    return Path(path)


def decoded(path):
    """Every frame of the first video track, as PyAV gives it."""
    with av.open(f"file:{path}") as container:
        return list(container.decode(video=0))


def read_luma(path):
    """The first plane of every frame, as (count, height, width)."""
    planes = []
    for frame in decoded(path):
        plane, dtype = frame.planes[0], np.uint8 if frame.format.components[0].bits == 8 else np.uint16
        planes.append(np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width])
    return np.stack(planes)


def read_times(path):
    """When each frame is shown, in exact seconds on the file's own clock."""
    return [Fraction(frame.pts * frame.time_base.numerator, frame.time_base.denominator) for frame in decoded(path)]
