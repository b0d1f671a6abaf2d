"""From file to file."""

import os
import time
from typing import Unpack

from framefill.errors import FramefillError
from framefill.jobs.batch import Batch
from framefill.jobs.chunked.chunks import is_long
from framefill.jobs.job import Job, PathName
from framefill.jobs.report import Observer, Report, total_bytes
from framefill.pipeline.tally import Tally
from framefill.pool import count_workers
from framefill.settings import Number, Options, Settings
from framefill.synthesis.model.loading import load_model

MANY_REPEATS = 0.1


def interpolate(
    input: PathName,
    output: PathName | None = None,
    factor: Number | None = None,
    *,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    observer: Observer | None = None,
    **options: Unpack[Options],
) -> Report:
    """Write a copy of a video at another frame rate, by default twice its own.

    Args:
        input: A video, an animation, a folder of images, or "-" for .y4m on standard input.
        output: A file, a folder for images (end its name with a slash), or "-" for .y4m on standard output.
            By default, a new file beside the input.
        factor: New frame rate over old.
        overwrite: Replace an existing output. The input is never replaced.
        workers: Threads to use. By default, one per core, up to 8; on a cluster, one per chunk.
        scheduler: The address of a Dask scheduler whose workers should do the job.
        observer: Hears of the job's progress.
        **options: Any other attribute of `Settings`, such as `fps=60`, `slow=4` or `quality="best"`.

    Raises:
        FramefillError: The input, the output or an option is unusable. No output is left behind.

    Example:
        >>> interpolate("samples/sample.mp4", "smooth.mp4", fps=60).tally.frames  # doctest: +SKIP
        360
    """
    count_workers(workers)  # A bad number is refused before any work.
    name, settings = os.fspath(input), Settings.parse(factor=factor, **options)
    job = Batch([name], None if output is None else os.fspath(output), settings, overwrite).plan(name)
    return run_job(job, workers, scheduler, observer or Observer())


def run_job(job: Job, workers: int | None, scheduler: str | None, observer: Observer) -> Report:
    began = time.perf_counter()
    if scheduler is not None and not job.output.chunkable:
        raise FramefillError("--scheduler cannot write a pipe, an animation or a stack: name a video with -o")
    if scheduler is not None and not job.source.seekable:
        raise FramefillError(f"{job.source.path}: can be read only from its start, so --scheduler cannot split it")
    if job.settings.model and scheduler is None:  # A download or a bad file shows before any work.
        load_model(job.settings.model, job.settings.device)
    if scheduler is not None or is_long(job):
        from framefill.jobs.chunked.resuming import run_in_chunks

        tally = run_in_chunks(job, workers, scheduler, observer)
    else:
        tally = run_whole(job, count_workers(workers), observer)
    notes = [*job.source.notes, *(job.retouched.notes if job.retouched else ()), *job.output.notes]
    if not job.settings.repair and tally.after_repeat > MANY_REPEATS * tally.frames:
        notes.append(f"{tally.after_repeat / tally.frames:.0%} of the frames are repeats: --repair rebuilds them")
    slide_show = [tally.slide_show] if tally.slide_show and job.cuts is None else []
    lost = (each._replace(source_time=float(job.source.start + each.source_time)) for each in tally.lost)
    return Report(
        input=job.source.path,
        output=job.output.path,
        source_rate=job.source.rate,
        rate=job.timeline.rate,
        constant_rate=job.timeline.constant,
        tally=tally,
        seconds=time.perf_counter() - began,
        notes=notes,
        warnings=[*job.source.warnings, *job.output.warnings, *slide_show],
        input_bytes=total_bytes(job.source.reader.files),
        output_bytes=total_bytes(job.output.files),
        lost_motion=tuple(sorted(lost, key=lambda each: -each.area)),
    )


def run_whole(job: Job, workers: int, observer: Observer) -> Tally:
    with job.output.writer() as writer:
        from framefill.jobs.source import fill, write_frames  # The compiled kernels load while the encoder starts.

        observer.begin(job.expected_frames, 0)
        with fill(job, workers) as frames:
            return write_frames(frames, writer, observer)
