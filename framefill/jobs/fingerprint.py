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
    """A digest of a file's size and its two ends, or of the names and sizes in a folder. All machines agree on it."""
    if path.is_dir():
        return _digest([(file.name, file.stat().st_size) for file in _files(path)])
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(SAMPLE_BYTES)
        file.seek(max(size - SAMPLE_BYTES, 0))
        return _digest((size, head, file.read()))


def fingerprint(job: Job) -> str:
    """A name for the job that changes with its input, its settings and our version."""
    path = job.source.path
    changed = [file.stat().st_mtime_ns for file in _files(path)]
    return _digest((versions(), sample(path), changed, job.settings, job.timeline))


def _files(path: Path) -> list[Path]:
    return sorted(file for file in path.iterdir() if not file.name.startswith(".")) if path.is_dir() else [path]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
