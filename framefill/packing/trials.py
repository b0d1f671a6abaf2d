"""Trying a choice of frames in earnest: encode them, decode them, rebuild the rest and score every frame."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from framefill.errors import FramefillError
from framefill.frame import Frame
from framefill.jobs.report import Observer
from framefill.media import Output, Source
from framefill.media.display import convert
from framefill.media.picture import Picture
from framefill.media.reading.reader import Frames
from framefill.media.writing.compact import crf_of, stored_source, weigh_packets, with_crf, with_lean_header
from framefill.media.writing.destination import Destination
from framefill.motion.presets import PRESETS, Preset
from framefill.motion.pyramid import brightness
from framefill.packformat import ATTACHMENT
from framefill.packformat.bitstream import HOLD, STEPS, BitstreamWriter, Entry, Header
from framefill.packformat.prediction import KeptFrame, Predictor
from framefill.packformat.reconstruct import with_intervals
from framefill.packformat.v1 import PRESET
from framefill.packing.first_pass import FirstPass, Kept
from framefill.packing.fitting import fit_latents
from framefill.packing.local_error import LocalError
from framefill.pixels.metrics import psnr
from framefill.pool import Pool
from framefill.settings.lqr import THESIS, LqrParameters


class Effort(NamedTuple):
    """How motion is measured, and the offsets to try. Each position between two frames is one more picture to draw."""

    preset: Preset
    offsets: tuple[int, ...]


FULL = Effort(PRESET, tuple(range(-HOLD, HOLD + 1)))
UNFITTED = Effort(PRESET, (0,))
ROUGH = Effort(
    PRESETS["fast"], (-HOLD, -STEPS, -STEPS // 2, 0, STEPS // 2, STEPS, HOLD)
)  # only an estimate: never stored


class FrameScore(NamedTuple):
    """One frame's PSNR in its luma and in its worst plane, the bytes of its latents, and its `LocalError.worst`."""

    luma: float
    worst: float
    bytes: float
    local_error: float


@dataclass(frozen=True, eq=False)
class Trial:
    """The two parts of a packed file, and for each frame its `FrameScore` and all the bytes that it takes."""

    kept: Kept
    video: Path
    bitstream: bytes
    luma: NDArray[np.float64]
    worst: NDArray[np.float64]
    bytes: NDArray[np.float64]
    local_error: NDArray[np.float64] | float = 0.0

    @property
    def size(self) -> int:
        return self.video.stat().st_size + len(self.bitstream)

    @property
    def dropped(self) -> NDArray[np.bool_]:
        return ~np.isin(np.arange(len(self.luma)), self.kept)


@dataclass(frozen=True)
class Packer:
    """Tries choices of frames for one `output`. Its encodes stay in `folder`, so none is made twice."""

    first_pass: FirstPass
    output: Output
    folder: Path
    pool: Pool
    observer: Observer
    lqr: LqrParameters = THESIS
    encodes: dict[tuple[float | None, bytes], Path] = field(default_factory=dict)

    def at_crf(self, crf: float) -> Self:
        return replace(self, output=with_crf(self.output, crf))

    def encode(self, kept: Kept) -> Path:
        key = crf_of(self.output), kept.tobytes()
        if key not in self.encodes:
            path, wanted = self.folder / f"video{len(self.encodes)}", set(kept.tolist())
            with self.output.chunk_writer(path) as writer, closing(self._frames()) as frames:
                for number, frame in enumerate(frames):
                    if number in wanted:
                        writer.write(frame)
            self.encodes[key] = path
        return self.encodes[key]

    def attempt(self, kept: Kept, method: str, effort: Effort = UNFITTED, price: float = 0) -> Trial:
        """Keep these frames, and fit the others' latents. A byte must bring `price` decibels."""
        source, first_pass, path = self.output.source, self.first_pass, self.encode(kept)
        stored, (sizes, checksum) = stored_source(path), weigh_packets(path)
        if (len(sizes), stored.width, stored.height) != (len(kept), source.width, source.height):
            raise FramefillError(f"the codec {self.output.encoder.codec.name} does not give back the frames it gets")
        rate, is_constant = source.rate, source.constant_rate
        tick = 1 / rate if is_constant else first_pass.tick
        header = Header(method, source.width, source.height, first_pass.frames, rate, tick, is_constant, checksum)
        bitstream = BitstreamWriter(header)
        scores = []
        with closing(stored.frames()) as decoded, closing(self._frames()) as frames:
            truths = (as_stored(frame, source, stored.reader.picture) for frame in frames)
            spans = with_intervals(decoded, first_pass.entries(kept), method, self.lqr, effort.preset, self.pool)
            tasks = ((span, list(islice(truths, 1 + span.entry.dropped))) for span in spans)
            for entry, few in self.pool.map(lambda task: _fit_span(*task, method, effort.offsets, price), tasks):
                bitstream.add(entry)
                scores += few
        luma, worst, spent, local_error = np.array(scores).T
        data = bitstream.finish()
        spent *= len(data) / (spent.sum() or 1)  # from estimates to parts of the real size
        spent[kept] = sizes
        return Trial(kept, path, data, luma, worst, spent, local_error)

    def join(self, video: Path, bitstream: bytes | None, path: Path) -> None:
        """Write a whole file, with the other tracks. Without a bitstream it is an ordinary video."""
        output = replace(
            self.output if bitstream is None else with_lean_header(self.output), destination=Destination(path, True)
        )
        output.join(
            [(video, Fraction(0))], self.first_pass.times[-1], None if bitstream is None else (ATTACHMENT, bitstream)
        )

    def _frames(self) -> Frames:
        """One more reading of the input, which must give what the first did."""
        source = self.output.source
        self.observer.begin(self.first_pass.frames, 0)
        with closing(source.frames()) as frames:
            for time in self.first_pass.times[:-1]:
                if (frame := next(frames, None)) is None or frame.time != time:
                    raise FramefillError(f"{source.path}: the input changed while it was packed")
                self.observer.advance(1)
                yield frame


def as_stored(frame: Frame, source: Source, stored: Picture) -> Frame:
    """A source frame in the planes that the codec gives back, so that the two can be compared."""
    return replace(frame, planes=convert(frame.planes, source.reader.picture, stored), layout=stored.layout)


def _fit_span(
    span: KeptFrame, truths: list[Frame], method: str, offsets: Sequence[int], price: float
) -> tuple[Entry, list[FrameScore]]:
    scores, latents = [_score(truths[0], span.frame, 0, 0)], []
    if span.interval is not None:
        predictor = Predictor(span, method)
        inspector = LocalError(truths[0], predictor.earlier, span.interval.frames[span.interval.left + 1].frame)
        for number, truth in enumerate(truths[1:], 1):
            fit = fit_latents(predictor, number, truth, offsets, price)
            latents.append(fit.offsets)
            rebuilt = predictor.frame(number, fit.offsets)
            scores.append(_score(truth, rebuilt, fit.bytes, inspector.worst(truth, rebuilt)))
    return replace(span.entry, latents=tuple(latents)), scores


def _score(truth: Frame, frame: Frame, size: float, local_error: float) -> FrameScore:
    """The worst plane of an exact copy is infinitely good, which no PSNR is."""
    peak, pairs = truth.layout.peak, list(zip(truth.planes, frame.planes, strict=True))
    is_exact = all(np.array_equal(*pair) for pair in pairs)
    worst = math.inf if is_exact else min(psnr(*pair, peak) for pair in pairs)
    return FrameScore(psnr(brightness(truth), brightness(frame), peak), worst, size, local_error)
