"""The attributes of `Settings` as the page offers them."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from framefill.errors import FramefillError
from framefill.media.writing.containers import FILES
from framefill.settings import PITCHES, QUALITIES, SCENE_MODES, SIZES, Settings
from framefill.settings.methods import METHODS, SKIPPABLE
from framefill.settings.models import MODELS
from framefill.settings.remap import names_table
from framefill.ui.typed import typed_number, typed_path

Chosen = dict[str, str | bool | list[str]]

WORST_CRF = 63
NUMBERS = ("start", "end", "factor", "fps", "slow", "input_fps", "shutter", "bitrate", "crf")


class Option(NamedTuple):
    """One without `help` has controls of its own on the page. The rest are under "More options"."""

    label: str
    help: str = ""
    choices: Collection[str] = ()
    is_list: bool = False
    is_encoding: bool = False


OPTIONS = {
    "start": Option("Start"),
    "end": Option("End"),
    "factor": Option("Factor"),
    "fps": Option("Frame rate"),
    "slow": Option("Slow-down"),
    "ramp": Option("Ramp"),
    "repair": Option("Repair"),
    "quality": Option("Quality", choices=QUALITIES),
    "fallback": Option("Fallback"),
    "size": Option("File size", choices=SIZES, is_encoding=True),
    "container": Option("Format", "That of the results. An mp4 plays on phones.", ("", *FILES)),
    "input_fps": Option("Rate of the images", "The frame rate at which a folder of images is read."),
    "pitch": Option("Pitch", "Keep the sound's pitch at another speed, or let it fall and rise as on tape.", PITCHES),
    "remap": Option("Time map", "The word reverse, keyframes such as 0=0,2=2,3=2,auto=end, or the path of a CSV file."),
    "shutter": Option("Motion blur", "In degrees, up to 360. 180 is usual for film."),
    "loop": Option("Loop", "Fill from the last frame back to the first."),
    "replace": Option("Frames to redraw", "The numbers of bad frames, such as 10,20-21."),
    "force_fallback": Option("Frames to fall back on", "After these, such as 40-45, the nearer source frame shows."),
    "retouched": Option("Retouched images", "The path of a folder that the same job wrote, to take the frames from."),
    "method": Option("Method", "LQR along motion paths, the thesis's LQR or its baseline, or a cross-fade.", METHODS),
    "lqr": Option("LQR parameters", "For the methods lqr and linear, such as k_tangent=6,energy=0.9."),
    "keep_holds": Option("Keep held drawings", "Leave drawings on twos and threes held, as they are."),
    "grain": Option("Grain", "Match the grain and sharpness of the video's own frames."),
    "model": Option(
        "Model",
        "A RIFE network, for where motion is lost: the path of its weights, or a name, which fetches them once from "
        f"Hugging Face (23 to 87 MB, MIT licence). The names are {', '.join(MODELS)}.",
    ),
    "model_everywhere": Option("Model everywhere", "Let the model draw whole frames."),
    "device": Option("Device", "Where the model runs: auto, cpu, cuda, cuda:N or mps."),
    "skip_stages": Option("Stages to skip", f"Any of {', '.join(SKIPPABLE)}.", is_list=True),
    "scenes": Option("Scenes", "Find cuts, also split shots into MLBF segments, or do neither.", SCENE_MODES),
    "cuts": Option("File of cuts", "The path of JSON from framefill scenes, or of PySceneDetect's CSV."),
    "compare": Option("Compare", "Save the original and the result side by side, labelled."),
    "bitrate": Option("Bit rate", "The video's average bits per second, such as 8M.", is_encoding=True),
    "lossless": Option("Lossless", "Lose nothing at all.", is_encoding=True),
    "crf": Option("CRF", "The encoder's quality: lower is better.", is_encoding=True),
    "codec": Option("Codec", "Such as h264, hevc, av1, vp9, prores, dnxhr, ffv1 or hardware.", is_encoding=True),
    "encoder_options": Option("Encoder options", "Such as preset=slow.", is_list=True, is_encoding=True),
    "audio": Option("Sound", "Keep the sound, or leave it out.", is_encoding=True),
}
# The page shows any other option as an empty field until it is set.
DEFAULTS = {field.name: field.default for field in fields(Settings) if isinstance(field.default, str | bool)}
DEFAULTS["fallback"] = str(Settings.fallback)


def catalogue() -> dict[str, dict[str, Any]]:
    return {
        name: {
            "label": option.label,
            "help": option.help,
            "default": DEFAULTS.get(name, ""),
            "choices": list(option.choices),
            "isList": option.is_list,
            "isEncoding": option.is_encoding,
        }
        for name, option in OPTIONS.items()
    }


def chosen_in(form: Mapping[str, Any], folder: Path) -> Chosen:
    """The options that are neither left empty nor at their defaults. A file's path may start from the `folder`."""
    if unknown := form.keys() - OPTIONS.keys():
        raise FramefillError(f"there is no option called {unknown.pop()!r}")
    chosen = {name: form[name] for name in OPTIONS if form.get(name) not in (None, "", [], DEFAULTS.get(name))}
    for name in chosen.keys() & {"cuts", "model", "retouched"}:
        if (text := str(chosen[name])).strip() in MODELS and name == "model":
            chosen[name] = text.strip()
        else:
            chosen[name] = str(typed_path(text, folder))
    if "remap" in chosen and names_table(text := str(chosen["remap"])):
        chosen["remap"] = str(typed_path(text, folder))
    return {name: typed_number(value) if name in NUMBERS else value for name, value in chosen.items()}


def settings_of(chosen: Chosen) -> Settings:
    crf = str(chosen.get("crf", ""))
    if crf and not (crf.isdecimal() and int(crf) <= WORST_CRF):
        raise FramefillError(f"--crf must be a whole number from 0 to {WORST_CRF}, not {crf!r}")
    return Settings.parse(**{**chosen, "crf": int(crf) if crf else None})
