"""From a video to a packed file."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from framefill.errors import FramefillError
from framefill.jobs.input import open_input
from framefill.jobs.job import PathName
from framefill.jobs.report import Observer
from framefill.media import Encoding, Source
from framefill.media.reading.reader import PIPE
from framefill.media.writing.compact import plan_compact
from framefill.packformat import ATTACHMENT
from framefill.packformat.opening import open_packed
from framefill.packformat.v1 import METHODS
from framefill.packing.first_pass import read_first_pass
from framefill.packing.frame_selection import choose
from framefill.packing.trials import Packer
from framefill.pixels.metrics import HIGHEST_PSNR
from framefill.pool import Pool, count_workers
from framefill.settings import Settings


@dataclass(frozen=True)
class PackReport:
    """A finished `pack`. PSNRs are in dB, of the luma as `unpack` rebuilds it.

    Attributes:
        frames: How many the clip has.
        dropped: The numbers of those that were dropped, from 0.
        bytes, video_bytes: The size of the file, and of its pictures and latents alone.
        psnr, worst_psnr: The mean over all frames, and the lowest.
        plain_bytes, plain_psnr: What the same encoder settings give the pictures when nothing is dropped.
    """

    output: Path
    frames: int
    dropped: list[int]
    bytes: int
    video_bytes: int
    psnr: float
    worst_psnr: float
    plain_bytes: int
    plain_psnr: float
    seconds: float
    notes: list[str]
    warnings: list[str]


def pack(
    input: PathName,
    output: PathName,
    *,
    crf: int | None = None,
    keep: float | None = None,
    min_psnr: float | None = None,
    method: str = "motion",
    scenes: str = "auto",
    codec: str | None = None,
    lossless: bool = False,
    encoder_options: Mapping[str, object] | Sequence[str] = (),
    input_fps: float | str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    observer: Observer | None = None,
) -> PackReport:
    """Write a Matroska file with some of a video's frames, and the latents from which `unpack` rebuilds the rest.

    By default, frames are dropped where that saves bytes at the same mean PSNR.

    Args:
        crf: The quality of the kept frames: lower is better. It is 28 for x264, the default codec.
        keep: Keep this fraction of the frames, above 0 and up to 1, whether that pays or not.
        min_psnr: Drop as many frames as come back with at least this PSNR, in dB, in every plane.
        lossless: Store the kept frames exactly. Alone, it drops only frames that come back exactly too.

    The other arguments are those of `interpolate`.

    >>> pack("samples/sample.mp4", "packed.mkv", keep=0.5).frames  # doctest: +SKIP
    90
    """
    began = time.perf_counter()
    _check_goal(keep, min_psnr)
    if method not in METHODS:
        raise FramefillError(f"--method must be one of {', '.join(METHODS)}, not {method!r}")
    settings = Settings.parse(
        method=method,
        scenes=scenes,
        crf=crf,
        lossless=lossless,
        encoder_options=encoder_options,
        input_fps=input_fps,
    )
    source, observer = open_rereadable(Path(input), settings), observer or Observer()
    encoding = Encoding(codec, crf, lossless, settings.encoder_options)
    planned = plan_compact(source, Path(output), encoding, overwrite, ATTACHMENT)
    destination = planned.destination
    with (
        destination.reporting(),
        destination.scratch() as folder,
        Pool(count_workers(workers), source.width * source.height) as pool,
    ):
        packer = Packer(read_first_pass(source, scenes, pool, observer), planned, folder, pool, observer)
        best, plain = choose(packer, method, keep, min_psnr)
        packer.join(best.video, best.bitstream, finished := folder / "packed.mkv")
        open_packed(finished)  # The user may delete the original, so never hand over what `unpack` would refuse.
        destination.publish(finished)

    notes, frames = [*source.notes, *planned.notes], packer.first_pass.frames
    if keep is not None and len(best.kept) > round(keep * frames):
        notes.append("more frames were kept than asked: both ends of each scene, and at least one frame in 12")
    return PackReport(
        output=planned.path,
        frames=frames,
        dropped=best.dropped.nonzero()[0].tolist(),
        bytes=planned.path.stat().st_size,
        video_bytes=round(best.bytes.sum()),
        psnr=float(best.luma.mean()),
        worst_psnr=float(best.luma.min()),
        plain_bytes=round(plain.bytes.sum()),
        plain_psnr=float(plain.luma.mean()),
        seconds=time.perf_counter() - began,
        notes=notes,
        warnings=[*source.warnings, *planned.warnings],
    )


def open_rereadable(path: Path, settings: Settings) -> Source:
    if path == PIPE or path.is_fifo():
        raise FramefillError(f"{path}: packing reads its input several times, so it needs a file and not a pipe")
    return open_input(path, settings)


def _check_goal(keep: float | None, min_psnr: float | None) -> None:
    if keep is not None and min_psnr is not None:
        raise FramefillError("--keep and --min-psnr both choose the frames: give only one")
    if keep is not None and not 0 < keep <= 1:
        raise FramefillError(f"--keep must be a fraction above 0 and up to 1, such as 0.5, not {float(keep):g}")
    if min_psnr is not None and not 0 < min_psnr <= HIGHEST_PSNR:
        raise FramefillError(f"--min-psnr must be above 0 and up to {HIGHEST_PSNR:g} dB, such as 35, not {min_psnr:g}")
