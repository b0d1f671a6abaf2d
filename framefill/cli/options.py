"""Options that several commands share, and help that lists options under headings."""

import glob
import os
from collections.abc import Callable, Collection
from typing import Any

import click

from framefill.settings import QUALITIES, SCENE_MODES, SIZES
from framefill.settings.methods import METHODS, SKIPPABLE
from framefill.settings.models import MODELS

FILES, REPAIR, PICTURES, ENCODING, RUNNING = "Files", "Repair", "Pictures", "Encoding", "Running"
MOST_WORKERS = 1024
SHELL_EXPANDS_WILDCARDS = os.name != "nt"

Decorator = Callable[[Any], Any]


class Option(click.Option):
    def __init__(self, *declarations: Any, heading: str, **attributes: Any) -> None:
        super().__init__(*declarations, **attributes)
        self.heading = heading


class Command(click.Command):
    """A command whose options are grouped in its help, and whose epilog is printed as it is written."""

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        attributes["context_settings"] = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
        super().__init__(*arguments, **attributes)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "heading", RUNNING), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.epilog:
            formatter.write(f"\n{self.epilog}")


def option(heading: str, *declarations: str, **attributes: Any) -> Decorator:
    return click.option(*declarations, cls=Option, heading=heading, **attributes)


def inputs(metavar: str) -> Decorator:
    def expand(_: click.Context, __: click.Parameter, patterns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for pattern in patterns for name in _matches(pattern))

    return click.argument("inputs", metavar=metavar, nargs=-1, required=True, callback=expand)


def one_input(metavar: str = "INPUT") -> Decorator:
    def expand(_: click.Context, __: click.Parameter, pattern: str) -> str:
        if len(names := _matches(pattern)) > 1:
            raise click.UsageError(f"{pattern} matches {len(names)} files, but this command takes one")
        return names[0]

    return click.argument("input", metavar=metavar, callback=expand)


def _matches(pattern: str) -> list[str]:
    """Expand * and ? where the shell does not. Click would also expand the output's name, and the [1] of a[1].mp4."""
    if SHELL_EXPANDS_WILDCARDS:
        return [pattern]
    return sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern]  # noqa: PTH207


def input_fps(heading: str) -> Decorator:
    return option(heading, "--input-fps", metavar="R", help="The rate of a folder of images.  [default: 24]")


def _choice(name: str, choices: Collection[str], default: str, text: str) -> Decorator:
    metavar = "|".join(choices)
    return option(
        PICTURES, name, type=click.Choice(list(choices)), default=default, show_default=True, metavar=metavar, help=text
    )


def several(name: str, plural: str, choices: Collection[str], default: str) -> Decorator:
    """A choice that may be repeated. `default` tells what the library tries without it."""
    text, metavar = f"May be repeated.  [default: {default}]", "|".join(choices)
    return option(PICTURES, name, plural, type=click.Choice(list(choices)), multiple=True, metavar=metavar, help=text)


method = _choice(
    "--method", METHODS, "motion", "LQR along motion paths, the thesis's LQR or its baseline, or a cross-fade."
)
quality = _choice("--quality", QUALITIES, "balanced", "How hard to look for the motion.")
scenes = _choice("--scenes", SCENE_MODES, "auto", "Find cuts, also split shots into MLBF segments, or do neither.")
grain = option(
    PICTURES, "--grain/--no-grain", default=True, help="Match the grain and sharpness of the source's frames."
)
skip_stages = option(
    PICTURES, "--skip-stage", "skip_stages", metavar="NAME", multiple=True, help=f"One of {', '.join(SKIPPABLE)}."
)
lqr = option(
    PICTURES,
    "--lqr",
    metavar="NAME=VALUE,...",
    help="Parameters of the methods lqr and linear, such as k_tangent=6,energy=0.9.",
)
fallback = option(
    PICTURES,
    "--fallback",
    metavar="0..1",
    help="How readily a region whose motion is lost shows the nearer source frame. 0 is never.  [default: 0.5]",
)
model = option(
    PICTURES,
    "--model",
    metavar="NAME|FILE",
    help=f"Let RIFE draw lost motion: a file of weights, or fetch {', '.join(MODELS)}. Needs framefill[model].",
)
model_everywhere = option(PICTURES, "--model-everywhere", is_flag=True, help="Let the model draw whole frames.")
device = option(PICTURES, "--device", metavar="NAME", help="Where the model runs: cpu, cuda, cuda:N, mps or auto.")
keep_holds = option(PICTURES, "--keep-holds", is_flag=True, help="Leave drawings on twos and threes held, as they are.")
cuts = option(
    PICTURES, "--cuts", metavar="FILE", help="Use these cuts: JSON from `framefill scenes`, or PySceneDetect's CSV."
)
compare = option(PICTURES, "--compare", is_flag=True, help="Show the original and the result side by side, labelled.")
repair = option(
    REPAIR, "--repair", is_flag=True, help="Rebuild dropped and repeated frames. Alone, it keeps the frame rate."
)


def pictures(command: Any) -> Any:
    """The options that shape the new frames of any input, but for --method and --quality."""
    return fallback(model(model_everywhere(device(keep_holds(grain(skip_stages(lqr(scenes(command)))))))))


size = option(
    ENCODING,
    "--size",
    type=click.Choice(SIZES),
    default="standard",
    show_default=True,
    metavar="|".join(SIZES),
    help="A small file to share, one without visible loss, or a master for editing.",
)
bitrate = option(ENCODING, "--bitrate", metavar="RATE", help="The video's average bits per second, such as 8M.")
lossless = option(ENCODING, "--lossless", is_flag=True, help="Lose nothing at all.")
crf = option(ENCODING, "--crf", type=click.IntRange(0, 63), metavar="N", help="The encoder's quality: lower is better.")
codec = option(ENCODING, "--codec", metavar="NAME", help="h264, hevc, av1, vp9, prores, dnxhr, ffv1 or hardware.")
encoder_options = option(
    ENCODING,
    "-x",
    "--encoder-option",
    "encoder_options",
    multiple=True,
    metavar="NAME=VALUE",
    help="Pass an option to the encoder, such as preset=slow. May be repeated.",
)


def encoding(command: Any) -> Any:
    """The options for how an ordinary output is encoded."""
    return size(bitrate(lossless(crf(codec(encoder_options(command))))))


overwrite = option(RUNNING, "-y", "--overwrite", is_flag=True, help="Replace an existing output, but never the input.")
workers = option(
    RUNNING,
    "--workers",
    type=click.IntRange(1, MOST_WORKERS),
    metavar="N",
    help="Threads to use; by default one per core, up to 8.",
)
quiet = option(RUNNING, "-q", "--quiet", is_flag=True, help="Print only errors and warnings.")
