"""What must be the same for two processes to share a job's chunks."""

import hashlib
from importlib.metadata import version
from pathlib import Path

import framefill
from framefill.jobs.job import Job

SAMPLE_BYTES = 1 << 20


def versions() -> str:
    """Ours, and those of the decoder and encoder: chunks from different encoders cannot be joined."""
    return f"framefill {framefill.__version__} (av {version('av')}, imageio-ffmpeg {version('imageio-ffmpeg')})"


def sample(path: Path) -> str:
    """A digest of a file's size and its two ends. Unlike its modification time, all machines agree on it."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(SAMPLE_BYTES)
        file.seek(max(size - SAMPLE_BYTES, 0))
        return _digest((size, head, file.read(SAMPLE_BYTES)))


def input_state(job: Job) -> str:
    """A digest that changes with the input."""
    files = job.source.reader.files
    return _digest(([(file.name, file.stat().st_mtime_ns) for file in files], sample(files[-1])))


def fingerprint(job: Job) -> str:
    """A name for the job that changes with its input, its settings and our version."""
    return _digest((versions(), input_state(job), job.settings, job.cuts, job.timeline))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
