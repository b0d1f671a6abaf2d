"""A finished job, for people and for programs."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from framefill.cli.console import complain, say
from framefill.jobs.report import Report


def summarise(done: Report, quiet: bool) -> None:
    """Print any warnings and notes, then one line on what was written."""
    tell_remarks(done.warnings, done.notes, quiet)
    if quiet:
        return
    rate = rates(done.source_rate, done.rate) + ("" if done.constant_rate else " (variable)")
    lost = f", {len(done.lost_motion)} with lost motion" if done.lost_motion else ""
    frames = f"{done.tally.frames} frame{'s' * (done.tally.frames != 1)} ({done.tally.new} new{lost})"
    say(f"Wrote {short_name(done.output)}: {frames}, {rate}, {_sizes(done)}in {done.seconds:.1f} s")


def _sizes(done: Report) -> str:
    if done.output_bytes is None:
        return ""
    before = "" if done.input_bytes is None else f"{file_size(done.input_bytes)} to "
    return f"{before}{file_size(done.output_bytes)}, "


def file_size(count: int) -> str:
    """Such as 840 kB or 12.3 MB."""
    rounded = float(f"{count:.3g}")
    power = min((len(str(int(rounded))) - 1) // 3, 4)
    return f"{rounded / 1000**power:g} {('bytes', 'kB', 'MB', 'GB', 'TB')[power]}"


def tell_remarks(warnings: list[str], notes: list[str], quiet: bool) -> None:
    for warning in warnings:
        complain(f"warning: {warning}")
    for note in [] if quiet else notes:
        complain(f"note: {note}")


def record(done: Report) -> dict[str, Any]:
    """The job as --report saves it."""
    return {
        "input": str(done.input),
        "output": str(done.output),
        "input_rate": str(done.source_rate),
        "output_rate": str(done.rate),
        "constant_rate": done.constant_rate,
        "frames": done.tally.frames,
        "kept_frames": done.tally.kept,
        "new_frames": done.tally.new,
        "held_frames": done.tally.held,
        "lost_motion": [{name: round(value, 4) for name, value in each._asdict().items()} for each in done.lost_motion],
        "duration_seconds": float(done.tally.end),
        "input_bytes": done.input_bytes,
        "output_bytes": done.output_bytes,
        "elapsed_seconds": round(done.seconds, 3),
        "notes": done.notes,
        "warnings": done.warnings,
    }


def rates(before: Fraction, after: Fraction) -> str:
    return f"{round(float(before), 3):g} to {round(float(after), 3):g} fps"


def short_name(path: Path) -> str:
    with suppress(ValueError):
        return str(path.relative_to(Path.cwd()))
    return "standard output" if str(path) == "-" else str(path)
