"""What must be the same for two processes to share a job's chunks."""

import hashlib
from functools import cache
from importlib.metadata import version
from math import ceil
from pathlib import Path

import framefill
from framefill.jobs.job import Job
from framefill.jobs.manifest import digest
from framefill.synthesis.model.loading import weights_file

BLOCK_BYTES = 1 << 20
MOST_BLOCKS = 256  # An image has fewer. A job on a minute of a film should not have to read all of it.


def versions() -> str:
    """Ours, and those of the decoder and encoder: chunks from different encoders cannot be joined."""
    ours = f"framefill {framefill.__version__}, build {package_digest(Path(framefill.__file__).parent)}"
    return f"{ours} (av {version('av')}, imageio-ffmpeg {version('imageio-ffmpeg')})"


@cache
def package_digest(folder: Path) -> str:
    """A digest of all code and data, wherever it is installed: they can change while the version number does not."""
    files = {file.relative_to(folder).parts: file for file in folder.rglob("*") if file.is_file()}
    shipped = (name for name in files if not any(part == "__pycache__" or part.startswith(".") for part in name))
    return digest([(name, file_digest(files[name])) for name in sorted(shipped)])


def file_digest(path: Path) -> str:
    """A digest of a file's size and content. Of a very large one it reads blocks, evenly spread from end to end."""
    size = path.stat().st_size
    count = min(ceil(size / BLOCK_BYTES), MOST_BLOCKS)
    blocks = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for block in range(count):
            file.seek(max(size - BLOCK_BYTES, 0) * block // max(count - 1, 1))
            blocks.update(file.read(BLOCK_BYTES))
    return blocks.hexdigest()


def input_files(job: Job) -> tuple[Path, ...]:
    """The video, or the images between --start and --end, and their neighbours."""
    if job.retouched:
        return job.source.path, *job.retouched.reader.files
    source, files = job.surroundings, tuple(job.source.reader.files)
    if len(files) == 1:
        return files
    rate = source.reader.timing.rate
    return files[int(source.start * rate) : None if source.end is None else ceil(source.end * rate)]


def content(files: tuple[Path, ...]) -> str:
    """A digest of what the files hold. Unlike their modification times, all machines agree on it."""
    return digest([file_digest(file) for file in files])


def model_content(job: Job) -> str | None:
    """A digest of the weights that the job's model comes to on this machine."""
    if job.settings.model is None:
        return None
    return file_digest(weights_file(job.settings.model))


def input_state(job: Job) -> str:
    """A digest that changes when the input is written to, and costs no reading."""
    statuses = ((file.name, file.stat()) for file in input_files(job))
    return digest([(name, status.st_size, status.st_mtime_ns) for name, status in statuses])


def fingerprint(job: Job) -> str:
    """A name for the job that changes with its input, its settings and our code."""
    input = input_state(job), content(input_files(job)), job.source.reader.picture
    settings = job.settings, model_content(job)
    return digest((versions(), input, settings, job.cuts, job.timeline, job.output.encoder.options))
