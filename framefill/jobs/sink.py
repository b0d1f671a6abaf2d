"""The one loop that writes frames."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from framefill.jobs.report import Observer
from framefill.media import Writer
from framefill.pipeline.tally import Tally

if TYPE_CHECKING:
    from framefill.pipeline.render import Rendered


def write_frames(frames: Iterable["Rendered"], writer: Writer, observer: Observer) -> Tally:
    total, first = Tally(), None
    for frame, tally, _ in frames:
        writer.write(frame)
        total.count(tally)
        observer.advance(1)
        first = frame.time if first is None else first
    if first is not None:
        total.start, total.end = first, frame.time + frame.duration
    return total
