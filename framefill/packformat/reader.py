"""A packed file as an input like any other: all its frames, not only the kept ones."""

from bisect import bisect_right
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from framefill.media import Source, open_source
from framefill.media.reading.opening import trimmed
from framefill.media.reading.reader import Frames, Reader
from framefill.media.reading.timing import Timing
from framefill.packformat import ATTACHMENT
from framefill.packformat.bitstream import read_bitstream
from framefill.packformat.opening import DamagedPack, PackedFile, open_packed
from framefill.pool import Pool


@dataclass(kw_only=True)
class PackedReader(Reader):
    packed: PackedFile
    times: list[Fraction]  # of all frames, and then the end, as they were packed

    def frame_times(self) -> list[Fraction]:
        return super().frame_times() if self.timing.constant else self.times[:-1]

    def read(self, from_time: Fraction) -> Frames:
        period = 1 / self.timing.rate
        first = from_time // period if self.timing.constant else bisect_right(self.times, from_time) - 1
        start = self.times[min(first, len(self.times) - 1)]
        with closing(Pool(1, 1)) as pool, closing(self.packed.rebuilt(pool, start)) as rebuilt:
            wanted = (rendered.frame for rendered in rebuilt if rendered.frame.time >= start)
            for number, frame in enumerate(wanted, first):
                self.side_data |= self.packed.source.reader.side_data
                yield replace(frame, time=number * period, duration=period) if self.timing.constant else frame


def open_unpacked(path: Path, input_fps: Fraction | None, start: Fraction | None, end: Fraction | None) -> Source:
    """Like `open_source`, for a file that has a bitstream."""
    try:
        packed = open_packed(path)
    except DamagedPack as error:  # Editors copy attachments into their own results.
        source = open_source(path, input_fps=input_fps, start=start, end=end)
        source.reader.cautions.append(f"{error}; only the frames that it stores are read")
        return source
    stored, header = open_source(path, input_fps=input_fps).reader, packed.header
    entries = [entry.times for entry in read_bitstream(packed.bitstream)[1]]
    times = [*(time for entry in entries for time in entry[:-1]), entries[-1][-1]]
    others = tuple(track for track in stored.contents.others if track.tags.get("filename") != ATTACHMENT)
    reader = PackedReader(
        path=stored.path,
        picture=stored.picture,
        timing=Timing.regular(input_fps, header.frames)
        if input_fps
        else Timing(header.rate, header.constant_rate, header.frames, times[-1]),
        codec=stored.codec,
        profile=stored.profile,
        contents=replace(stored.contents, others=others),
        remarks=[*stored.remarks, "the input is packed; its dropped frames were rebuilt first"],
        packed=packed,
        times=times,
    )
    return trimmed(Source(reader), start or Fraction(0), end) if start or end else Source(reader)
