"""`framefill roundtrip`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from framefill.cli import options
from framefill.cli.console import say, show
from framefill.cli.options import ENCODING, FILES, option
from framefill.cli.plotting import temporary_font_cache
from framefill.cli.progress import ProgressBar
from framefill.cli.summary import tell_remarks
from framefill.settings.methods import METHODS

if TYPE_CHECKING:
    from framefill.evaluation.roundtrip import Roundtrip

EXAMPLES = """\
Examples:
  framefill roundtrip clip.mp4 --frames 61 -o rates.csv -o rates.png
  framefill roundtrip clip.mp4 --method motion --against hevc --against av1
"""


@click.command(cls=options.Command, epilog=EXAMPLES)
@options.one_input()
@option(
    FILES,
    "-o",
    "--output",
    "save",
    multiple=True,
    metavar="FILE",
    help="Save the table (.csv, .json) or the plot (.png, .svg, .pdf). May be repeated.",
)
@option(FILES, "--frames", type=int, metavar="N", help="Use only the first N frames. Each is packed many times over.")
@options.input_fps(FILES)
@options.several("--method", "methods", METHODS, "linear, lqr and motion")
@options.lqr
@options.scenes
@option(
    ENCODING,
    "--crf",
    "crfs",
    type=click.IntRange(0, 63),
    multiple=True,
    metavar="N",
    help="A rate to try. May be repeated.  [default: 28, 33, 38 and 43 for h264]",
)
@option(ENCODING, "--codec", metavar="NAME", help="The encoder of both sides: h264, hevc, vp9 or av1.  [default: h264]")
@option(ENCODING, "--against", multiple=True, metavar="NAME", help="Also try this codec plainly. May be repeated.")
@options.overwrite
@options.workers
@options.quiet
@temporary_font_cache()
def command(input: str, quiet: bool, **choices: Any) -> None:
    """Measure what packing saves on a clip.

    The pictures are encoded plainly, with every other frame dropped ("even"), and as `framefill pack` chooses
    ("chosen"). Every byte is counted and every frame is scored. The BD-rate is the change in bytes at equal
    mean luma PSNR, against the plain encode: negative is a saving.
    """
    from framefill.evaluation.roundtrip import roundtrip

    with ProgressBar(Path(input).name, quiet) as bar:
        result = roundtrip(input, observer=bar, **{name: value for name, value in choices.items() if value != ()})
    show(*_table(result))
    tell_remarks(result.warnings, result.notes, quiet)
    if choices["save"] and not quiet:
        say(f"Wrote {', '.join(choices['save'])}")


def _table(result: "Roundtrip") -> Iterator[str]:
    yield f"{'':<14}{'CRF':>4}{'kept':>7}{'bytes':>13}{'PSNR':>8}{'worst':>8}{'SSIM':>8}{'BD-rate':>10}"
    for curve in result.curves:
        change = result.bd_rate(curve)
        name, bd_rate = curve.name, "none" if change is None else f"{change:+.1f}%"
        for point in curve.points:
            scores = f"{point.psnr:>8.2f}{point.worst_psnr:>8.2f}{point.ssim:>8.4f}"
            yield f"{name:<14}{point.crf:>4}{point.kept:>7}{point.bytes:>13,}{scores}{bd_rate:>10}".rstrip()
            name = bd_rate = ""
