"""From a packed file back to a video."""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from framefill.errors import FramefillError
from framefill.jobs.job import PathName, encoding_of, names_folder
from framefill.jobs.report import Observer, Report, total_bytes
from framefill.jobs.source import write_frames
from framefill.media import Request, plan_output
from framefill.packformat import ATTACHMENT
from framefill.packformat.opening import open_packed
from framefill.pool import Pool, count_workers
from framefill.settings import Number, Settings


def unpack(
    input: PathName,
    output: PathName | None = None,
    *,
    size: str = "standard",
    bitrate: Number | None = None,
    crf: int | None = None,
    codec: str | None = None,
    lossless: bool = False,
    encoder_options: Mapping[str, object] | Sequence[str] = (),
    overwrite: bool = False,
    workers: int | None = None,
    observer: Observer | None = None,
) -> Report:
    """Write every frame of a packed file, each at its original time. The arguments are those of `interpolate`.

    Raises:
        FramefillError: The input is not packed, is damaged, or needs a newer release. No output is left behind.

    >>> unpack("packed.mkv", "whole.mp4").tally.frames  # doctest: +SKIP
    90
    """
    began, observer = time.perf_counter(), observer or Observer()
    settings = Settings.parse(
        size=size,
        bitrate=bitrate,
        codec=codec,
        grain=False,
        crf=crf,
        lossless=lossless,
        encoder_options=encoder_options,
    )
    packed = open_packed(Path(input))
    source, header = packed.source, packed.header
    request = Request(
        rate=header.rate,
        constant_rate=header.constant_rate,
        encoding=encoding_of(settings),
        overwrite=overwrite,
        folder=names_folder(output),
        without_attachment=ATTACHMENT,
    )
    planned = plan_output(source, None if output is None else Path(output), request)
    keeps_times = (planned.rate, planned.constant_rate) == (header.rate, header.constant_rate)
    if not (keeps_times or planned.destination.naming):
        raise FramefillError(f"{planned.path}: this format cannot show every frame at its time; write to .mkv instead")

    observer.begin(header.frames, 0)
    with (
        planned.writer() as writer,
        Pool(count_workers(workers), source.width * source.height) as pool,
        closing(packed.rebuilt(pool)) as frames,
    ):
        tally = write_frames(frames, writer, observer)
    return Report(
        input=source.path,
        output=planned.path,
        source_rate=header.rate * packed.kept / header.frames,
        rate=header.rate,
        constant_rate=header.constant_rate,
        tally=tally,
        seconds=time.perf_counter() - began,
        notes=[*source.notes, *planned.notes],
        warnings=[*source.warnings, *planned.warnings],
        input_bytes=total_bytes(source.reader.files),
        output_bytes=total_bytes(planned.files),
    )
