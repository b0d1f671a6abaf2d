"""The compression experiment: at equal quality, does dropping frames save bytes?"""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from framefill.errors import FramefillError
from framefill.evaluation.rate_distortion import Point, RateCurve, bd_rate, plot
from framefill.frame import Frame
from framefill.jobs.job import PathName
from framefill.jobs.report import Observer
from framefill.media import Encoding, Output, Source
from framefill.media.scratch import private_scratch
from framefill.media.tracks import Contents
from framefill.media.writing.codec_choice import named_codec
from framefill.media.writing.compact import TUNINGS, plan_compact, stored_source
from framefill.media.writing.destination import Destination
from framefill.media.writing.path_guard import PathGuard
from framefill.motion.pyramid import brightness
from framefill.packformat import ATTACHMENT
from framefill.packformat.opening import open_packed
from framefill.packing.first_pass import read_first_pass
from framefill.packing.frame_selection import choose
from framefill.packing.pack import open_rereadable
from framefill.packing.trials import Packer, as_stored
from framefill.pixels.metrics import psnr, ssim
from framefill.pool import Pool, count_workers
from framefill.settings import Settings
from framefill.settings.lqr import lqr_for

CRF_STEPS = (0, 5, 10, 15)  # above the codec's default: 28 to 43 for x264
SUFFIXES = (".csv", ".json", ".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Roundtrip:
    """The curves of one clip. The first is the plain encoder's, against which all are measured."""

    input: Path
    frames: int
    curves: list[RateCurve]
    notes: list[str]
    warnings: list[str]

    def bd_rate(self, curve: RateCurve) -> float | None:
        """The change in bytes at equal mean PSNR, in percent: negative is a saving."""
        return bd_rate(self.curves[0].points, curve.points)

    def rows(self) -> list[dict[str, Any]]:
        """One flat record for each file that was made."""
        return [
            {"codec": c.codec, "dropping": c.dropping, "method": c.method, **asdict(point), "bd_rate": self.bd_rate(c)}
            for c in self.curves
            for point in c.points
        ]


def roundtrip(
    input: PathName,
    *,
    crfs: Sequence[int] = (),
    methods: Sequence[str] = ("linear", "lqr", "motion"),
    lqr: str | Mapping[str, float] | None = None,
    codec: str | None = None,
    against: Sequence[str] = (),
    frames: int | None = None,
    scenes: str = "auto",
    input_fps: float | str | None = None,
    save: Sequence[PathName] = (),
    overwrite: bool = False,
    workers: int | None = None,
    observer: Observer | None = None,
) -> Roundtrip:
    """Store a video's pictures plainly, with every other frame dropped, and as `pack` chooses; score every frame.

    Args:
        crfs: The rates to try. By default 28, 33, 38 and 43 for x264, and their like for other codecs.
        methods: How the dropped frames are rebuilt.
        lqr: Parameters of the methods "lqr" and "linear", as in `interpolate`.
        codec: The encoder of both sides. By default, that of `pack`.
        against: Other codecs to try as well, with no frames dropped.
        frames: Use only the first so many.
        save: Files to write: a table (.csv or .json) or a plot (.png, .svg or .pdf).

    The other arguments are those of `pack`.

    >>> result = roundtrip("samples/sample.mp4", methods=["motion"], frames=25)  # doctest: +SKIP
    >>> [curve.name for curve in result.curves]  # doctest: +SKIP
    ['plain h264', 'even motion', 'chosen motion']
    """
    for method in methods:
        Settings(method=method)
    parameters = lqr_for(methods, lqr)
    source = _video_only(open_rereadable(Path(input), Settings.parse(scenes=scenes, input_fps=input_fps)), frames)
    guard = PathGuard(source.path, *source.reader.files)
    destinations = [_check_result(Path(path), guard, overwrite) for path in save]
    observer = observer or Observer()
    curves: list[RateCurve] = []
    with (
        private_scratch() as folder,
        Pool(count_workers(workers), source.width * source.height) as pool,
    ):
        own, *rivals = _plan_rates(source, folder, codec, against, crfs)
        first_pass = read_first_pass(source, scenes, pool, observer)
        for output, rates in (own, *rivals):
            codec = output.encoder.codec.name
            (folder / codec).mkdir()
            packer = Packer(first_pass, output, folder / codec, pool, observer, parameters)
            ways: list[tuple[str, str | None]] = [("none", None)]
            if not curves:
                ways += [(dropping, method) for dropping in ("even", "chosen") for method in dict.fromkeys(methods)]
            curves += [RateCurve(codec, *way, [_measure(packer, crf, *way) for crf in rates]) for way in ways]
    notes, warnings = [*source.notes, *own[0].notes], [*source.warnings, *own[0].warnings]
    result = Roundtrip(source.path, first_pass.frames, curves, notes, warnings)
    for destination in destinations:
        with destination.saving() as file:
            _save(result, file)
    return result


def _video_only(source: Source, count: int | None) -> Source:
    """Audio would add the same bytes to both sides, and hide the difference."""
    if count is not None:
        if count < 1:
            raise FramefillError(f"--frames must be at least 1, not {count}")
        with closing(source.frames()) as frames:
            source = replace(source, end=next((frame.time for frame in islice(frames, count, None)), None))
    contents = Contents(clock_jumps=source.reader.contents.clock_jumps)
    return replace(source, reader=replace(source.reader, contents=contents))


def _plan_rates(
    source: Source, folder: Path, codec: str | None, against: Sequence[str], crfs: Sequence[int]
) -> list[tuple[Output, list[int]]]:
    """An output and its CRFs for each codec, the experiment's own first. All are checked before the work starts."""

    def plan(name: str | None, crf: int | None = None) -> Output:
        if name is not None and "crf" not in named_codec(name).scales:
            raise FramefillError(f"roundtrip compares the codecs {', '.join(TUNINGS)}, not {name}")
        return plan_compact(source, folder / "packed.mkv", Encoding(name, crf), True, ATTACHMENT)

    own = plan(codec, max(crfs, default=None))
    usual = TUNINGS[own.encoder.codec.name].crf
    steps = sorted({crf - usual for crf in crfs}) or CRF_STEPS
    outputs = {output.encoder.codec.name: output for output in (own, *map(plan, against))}
    return [
        (output, sorted({min(max(TUNINGS[name].crf + step, 0), output.encoder.codec.worst_crf) for step in steps}))
        for name, output in outputs.items()
    ]


def _measure(packer: Packer, crf: int, dropping: str, method: str | None) -> Point:
    """Write the whole file, and read it back as a player or as `unpack` does."""
    packer, path = packer.at_crf(crf), packer.folder / "result.mkv"
    if method is None:
        packer.join(packer.encode(packer.first_pass.every(1)), None, path)
        stored, kept = stored_source(path), packer.first_pass.frames
        frames = stored.frames()
    else:
        is_even = dropping == "even"
        trial = packer.attempt(packer.first_pass.every(2), method) if is_even else choose(packer, method).best
        packer.join(trial.video, trial.bitstream, path)
        packed = replace(open_packed(path), lqr=packer.lqr)
        stored, kept, frames = packed.source, packed.kept, packed.frames(packer.pool)
    source = packer.output.source
    with closing(frames), closing(source.frames()) as originals:
        truths = (as_stored(frame, source, stored.reader.picture) for frame in originals)
        psnrs, ssims = zip(*packer.pool.map(_score, zip(truths, frames, strict=True)), strict=True)
    return Point(crf, kept, path.stat().st_size, fmean(psnrs), min(psnrs), fmean(ssims))


def _score(pair: Iterable[Frame]) -> tuple[float, float]:
    truth, frame = pair
    planes = brightness(truth), brightness(frame)
    return psnr(*planes, truth.layout.peak), ssim(*planes, truth.layout.peak)


def _check_result(path: Path, guard: PathGuard, overwrite: bool) -> Destination:
    if path.suffix.lower() not in SUFFIXES:
        raise FramefillError(f"{path}: the name of a result must end in {', '.join(SUFFIXES)}")
    destination = Destination(path, overwrite)
    destination.claim(guard, f"the result {path}")
    return destination


def _save(result: Roundtrip, path: Path) -> None:
    rows = result.rows()
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    elif path.suffix == ".json":
        record = {"input": str(result.input), "frames": result.frames, "results": rows}
        path.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    else:
        plot(result.curves, f"{result.input.name.encode(errors='replace').decode()}, {result.frames} frames", path)
