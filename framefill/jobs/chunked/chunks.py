"""How a long job is split."""

from bisect import bisect_right
from fractions import Fraction

from framefill.jobs.job import Job
from framefill.media import Source
from framefill.timing.chunk import Chunk

CHUNK_SECONDS = 10
# Raw video is copied once more when its chunks are joined, which pays only if there is much work to lose.
FEWEST_RAW_PIXELS = 10**9


def is_long(job: Job) -> bool:
    frames = job.expected_frames  # A pipe has no length.
    if frames is None or not job.output.chunkable:
        return False
    if job.output.path.suffix.lower() == ".y4m" and frames * job.source.width * job.source.height < FEWEST_RAW_PIXELS:
        return False
    return frames > 2 * CHUNK_SECONDS * job.timeline.rate


def plan_chunks(job: Job, look_back: int) -> list[Chunk]:
    """Split the output into chunks, each of which reads `look_back` source frames before its first gap."""
    times = job.source.frame_times()
    count = max(round(job.timeline.time_map.length(times[-1]) / CHUNK_SECONDS), 1)
    return chunks_from([Fraction(number * CHUNK_SECONDS) for number in range(count)], job, times, look_back)


def chunks_from(starts: list[Fraction], job: Job, times: list[Fraction], look_back: int) -> list[Chunk]:
    """A chunk from each of these times of the output to the next. `times` are those of the source's frames."""
    timeline = job.timeline
    chunks, previous, source_intervals = [], 0, 0
    for number, (start, stop) in enumerate(zip(starts, [*starts[1:], None], strict=True)):
        first = first_to_read(job.source, times, timeline.time_map.source_time(start), look_back)
        source_intervals += sum(1 for _ in timeline.source_intervals(times[previous : first + 1]))
        chunks.append(Chunk(number, start, stop, times[first], source_intervals, first))
        previous = first
    return chunks


def first_to_read(source: Source, times: list[Fraction], time: Fraction, look_back: int) -> int:
    """The number of the frame from which to read, so that the source's `time` is drawn as in an unbroken job."""
    look_back *= 3 if source.fields else 1  # A section of film has fewer frames than fields.
    # Where the stored timestamps are uneven and unreliable too, only reading from the start tells the frames' places.
    return max(bisect_right(times, time) - 1 - look_back, 0) if source.seekable or source.constant_rate else 0
