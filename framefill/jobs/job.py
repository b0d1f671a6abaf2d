"""A job, checked and ready to run."""

import os
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from pathlib import Path

from framefill.errors import FramefillError
from framefill.jobs.input import open_input
from framefill.jobs.keyframes import plan_keyframes
from framefill.jobs.numbering import cut_times, run_times, seconds_of
from framefill.media import Encoding, Output, Request, Source, plan_output
from framefill.media.display import paired_size
from framefill.media.messages import listed
from framefill.media.reading.reader import PIPE
from framefill.settings import Settings
from framefill.settings.parsing import parse_frames
from framefill.settings.rate_advice import better_rate
from framefill.settings.timeline import plan_timeline
from framefill.timing.timeline import Timeline

PathName = str | os.PathLike[str]

NEIGHBOURS = 12


@dataclass(frozen=True)
class Job:
    """All that the result depends on. It can be pickled, and so sent to another machine."""

    settings: Settings
    source: Source
    output: Output
    timeline: Timeline
    cuts: tuple[Fraction, ...] | None = None  # the times of those that the user listed
    bad: tuple[tuple[Fraction, Fraction], ...] = ()  # when each run of frames to replace starts and ends
    forced: tuple[tuple[Fraction, Fraction], ...] = ()  # the same for the frames whose gaps must fall back
    retouched: Source | None = None  # the images that stand for its frames

    @property
    def surroundings(self) -> Source:
        """The source with some frames before and after its range, which serve as neighbours."""
        source, settings = self.source, self.settings
        if self.timeline.constant and source.fields:
            from framefill.media.reading.hybrid_telecine import by_section

            source = replace(source, fields=by_section(source.fields, source.reader))
        if settings.loop:
            return source
        margin = NEIGHBOURS / source.rate
        start = source.start if settings.scenes == "mlbf" else max(source.start - margin, Fraction(0))
        return replace(source, start=start, end=source.end and source.end + margin)

    @property
    def expected_frames(self) -> int | None:
        if self.source.duration is None:
            return None
        if self.timeline.constant or self.source.frame_count is None:
            return round(self.timeline.time_map.length(self.source.duration) * self.timeline.rate)
        return round(self.source.frame_count * self.timeline.factor)


def names_folder(output: PathName | None) -> bool:
    """Whether the name ends in a slash, which a `Path` would drop."""
    return output is not None and os.fspath(output).endswith(("/", os.sep))


def encoding_of(settings: Settings) -> Encoding:
    return Encoding(
        settings.codec,
        settings.crf,
        settings.lossless,
        settings.encoder_options,
        settings.grain,
        settings.size,
        settings.bitrate,
        settings.quality,
    )


def plan_job(
    input: PathName, output: PathName | None, settings: Settings, overwrite: bool, into: Path | None = None
) -> Job:
    """Check the input, the output and the encoder, and raise FramefillError if the job could not be finished.

    Without an `output`, the result gets a name of its own, in the folder `into` or else beside the input.
    """
    if "" in (input, output):  # A script's variable was not set. As a path, it would mean the current folder.
        raise FramefillError(f"the name of the {'input' if input == '' else 'output'} is empty")
    source = open_input(Path(input), settings, for_stream=output is not None and Path(output) == PIPE)
    cuts = None if settings.cuts is None else cut_times(settings.cuts, source)
    bad, forced = run_times(settings.replace, source), run_times(settings.force_fallback, source, "--force-fallback")
    time_map = settings.time_map(lambda time: seconds_of(time, source) - source.start)
    timeline = plan_timeline(settings, source.rate, source.constant_rate, source.fields_per_frame, time_map)
    if settings.remap:
        timeline = replace(timeline, time_map=plan_keyframes(settings.remap, source, timeline.rate))
    request = Request(
        rate=timeline.rate,
        constant_rate=timeline.constant,
        time_map=timeline.time_map,
        audio=settings.audio,
        keeps_pitch=settings.pitch == "keep",
        container=settings.container,
        encoding=encoding_of(settings),
        overwrite=overwrite,
        folder=names_folder(output),
        into=into,
        size=paired_size(source.reader.picture) if settings.compare else None,
        tag="_compare" if settings.compare else "",
    )
    planned = plan_output(source, None if output is None else Path(output), request)
    # The output's format may force a constant rate, or cap it.
    timeline = replace(timeline, rate=planned.rate, constant=planned.constant_rate)
    if settings.fps and source.constant_rate and not settings.shutter and (note := better_rate(timeline)):
        planned.notes.append(note)
    job = _bridging_holes(Job(settings, planned.source, planned, timeline, cuts, bad, forced))
    if settings.retouched:
        from framefill.jobs.retouched import open_retouched  # It loads the kernels.

        return replace(job, retouched=open_retouched(settings.retouched, job.source, planned.rate, job.expected_frames))
    return job


def _bridging_holes(job: Job) -> Job:
    """Missing images are drawn as bad frames are. Repair asks for that, so it needs no warning."""
    reader = job.source.reader
    if not reader.missing:
        return job
    runs = parse_frames(chain(reader.missing, *job.settings.replace), "--replace")
    if job.settings.repair:
        reader.remark(f"the sequence lacked {listed([*reader.missing.values()])}, which repair puts back")
        reader.missing = {}
    return replace(job, settings=replace(job.settings, replace=runs), bad=run_times(runs, job.source))
