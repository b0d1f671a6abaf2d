"""Everything that shapes a job's result, parsed from what users type and checked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypedDict

from framefill.errors import FramefillError
from framefill.settings.lqr import LQR_METHODS, NEEDS_METHOD, THESIS, LqrParameters, parse_lqr
from framefill.settings.methods import METHODS, SKIPPABLE
from framefill.settings.models import parse_device, parse_model
from framefill.settings.parsing import (
    Time,
    check_factor,
    parse_bitrate,
    parse_encoder_options,
    parse_frames,
    parse_ramp,
    parse_rate,
    parse_ratio,
    parse_share,
    parse_time,
)
from framefill.settings.remap import Keyframe, parse_remap
from framefill.timing.time_map import TimeMap

QUALITIES = ("fast", "balanced", "best")
SIZES = ("small", "standard", "master")
PITCHES = ("keep", "tape")
SCENE_MODES = ("auto", "mlbf", "none")
STREAM_FORMATS = ("mkv", "mp4", "nut", "ts")
FALLBACK = 0.5
IMAGE_RATE = Fraction(24)  # of pictures that come without times

Number = float | Fraction | str


class FrameOptions(TypedDict, total=False):
    """The attributes of `Settings` that need no file, in the looser types that a caller may give them."""

    fps: Number | None
    slow: Number | None
    ramp: str | Mapping[Any, Any] | None
    shutter: Number | None
    replace: str | Iterable[int] | None
    input_fps: Number | None
    method: str
    lqr: str | Mapping[str, float] | None
    quality: str
    scenes: str
    fallback: Number
    model: str | PathLike[str] | None
    model_everywhere: bool
    device: str
    keep_holds: bool
    grain: bool
    skip_stages: Iterable[str]
    repair: bool
    loop: bool


class Options(FrameOptions, total=False):
    """All attributes of `Settings` other than `factor`."""

    remap: str | PathLike[str] | Mapping[Any, Any] | Iterable[tuple[Any, Any]] | None
    start: Number | None
    end: Number | None
    cuts: str | PathLike[str] | None
    force_fallback: str | Iterable[int] | None
    retouched: str | PathLike[str] | None
    compare: bool
    container: str | None
    audio: bool
    pitch: str
    size: str
    bitrate: Number | None
    lossless: bool
    crf: int | None
    codec: str | None
    encoder_options: Mapping[str, object] | Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of a job. `Settings.parse` also takes them as plain numbers or as text.

    Attributes:
        factor: New frame rate over old. It is 2 if no `factor`, `fps` or other change of time is given.
        fps: A constant output rate, in place of `factor`. 59.94 means 60000/1001.
        slow: How many times as long the result plays.
        ramp: How many times slower it plays at each source time: "1=1,2=8", or {1: 1, 2: 8}.
        remap: Any map of time: "reverse", keyframes of output and source time ("0=0,2=2,3=2", or pairs), or a CSV file.
        shutter: Motion blur, as the degrees of each frame's time for which a shutter is open.
        replace: The frames to draw anew from their neighbours: "10,20-21", or their numbers, from 0.
        start, end: The part of the input to use: seconds, "[HH:]MM:SS", a timecode, or a frame such as "120f".
        input_fps: The rate at which a folder of images is read.
        method: "motion", "lqr", "linear" or "blend".
        lqr: Parameters of the methods "lqr" and "linear": "k_tangent=6,energy=0.9", or a mapping.
        quality: "fast", "balanced" or "best".
        scenes: "auto" finds cuts, "mlbf" also splits shots into segments, "none" does neither.
        cuts: A list of cuts to use in place of those found.
        fallback: How readily a region whose motion is lost shows the nearer source frame, from 0 (never) to 1.
        force_fallback: The frames after which the whole picture is the nearer source frame: "10,20-21", or numbers.
        model: A RIFE network that draws the doubtful regions first: a name such as "rife-4.26", or a file of weights.
        model_everywhere: Let the model draw whole frames.
        device: Where the model runs: "auto", "cpu", "cuda", "cuda:1" or "mps". A job may resume on another.
        keep_holds: Leave drawings on twos and threes held when the rate is raised.
        grain: Give new frames the grain and sharpness of their neighbours. That costs a little PSNR.
        skip_stages: The names of stages to leave out, if one does harm to some footage.
        repair: Rebuild dropped and repeated frames.
        loop: Fill from the last frame back to the first.
        retouched: A folder of images that this job wrote. They are taken in place of drawing the frames again.
        compare: Show the original and the result side by side.
        container: The format of a result that has no name yet: "mp4", which phones play, "mkv" or "ts". On standard
            output, "mkv", "nut" or "ts" streams all tracks in place of .y4m.
        audio: Keep the audio.
        pitch: When the speed changes, "keep" the audio's pitch, or let it follow as on "tape".
        size: "small" for sharing, "standard", or "master" for editing.
        bitrate: The video's average bits per second, in place of a `size`: 8_000_000, "8M" or "500k".
        lossless, crf, codec, encoder_options: How the result is encoded.
    """

    factor: Fraction | None = None
    fps: Fraction | None = None
    slow: Fraction = Fraction(1)
    ramp: tuple[tuple[Time, Fraction], ...] = ()
    remap: Path | tuple[Keyframe, ...] = ()
    shutter: Fraction | None = None
    replace: tuple[range, ...] = ()
    start: Time | None = None
    end: Time | None = None
    input_fps: Fraction | None = None
    method: str = "motion"
    lqr: LqrParameters = THESIS
    quality: str = "balanced"
    scenes: str = "auto"
    cuts: Path | None = None
    fallback: float = FALLBACK
    force_fallback: tuple[range, ...] = ()
    model: str | Path | None = None
    model_everywhere: bool = False
    device: str = field(default="auto", repr=False)  # Fingerprints leave it out.
    keep_holds: bool = False
    grain: bool = True
    skip_stages: tuple[str, ...] = ()
    repair: bool = False
    loop: bool = False
    retouched: Path | None = None
    compare: bool = False
    container: str | None = None
    audio: bool = True
    pitch: str = "keep"
    size: str = "standard"
    bitrate: int | None = None
    lossless: bool = False
    crf: int | None = None
    codec: str | None = None
    encoder_options: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        listed = {"method": METHODS, "quality": QUALITIES, "scenes": SCENE_MODES, "size": SIZES, "pitch": PITCHES}
        for name, choices in listed.items():
            if (value := getattr(self, name)) not in choices:
                raise FramefillError(f"--{name} must be one of {', '.join(choices)}, not {value!r}")
        if unknown := set(self.skip_stages) - set(SKIPPABLE):
            raise FramefillError(f"--skip-stage must be one of {', '.join(SKIPPABLE)}, not {unknown.pop()!r}")
        for name in ("factor", "slow"):
            if (value := getattr(self, name)) is not None:
                check_factor(value, f"--{name}")
        if self.container not in (None, *STREAM_FORMATS):
            raise FramefillError(f"--container must be one of {', '.join(STREAM_FORMATS)}, not {self.container!r}")
        if self.lqr != THESIS and self.method not in LQR_METHODS:
            raise FramefillError(NEEDS_METHOD)
        if self.model is None and (self.model_everywhere or self.device != "auto"):
            raise FramefillError(f"{'--model-everywhere' if self.model_everywhere else '--device'} needs --model")
        if self.model is not None and self.method != "motion":
            raise FramefillError(f"--model needs --method motion, not {self.method}")
        if self.ramp and self.slow != 1:
            raise FramefillError("--ramp and --slow both set the speed: give only one")
        for name in ("slow", "ramp", "shutter", "loop") if self.remap else ():
            if getattr(self, name) != getattr(Settings, name):
                raise FramefillError(f"--remap says what every frame shows, so it cannot be used with --{name}")
        if self.retouched and self.compare:
            raise FramefillError("--retouched takes whole frames from its images, so it cannot be used with --compare")
        if self.shutter is not None and not 1 <= self.shutter <= 360:
            raise FramefillError(f"--shutter must be from 1 to 360 degrees, not {float(self.shutter):g}")
        if self.factor is not None and self.fps is not None:
            raise FramefillError("--factor and --fps both set the frame rate: give only one")
        controls = {
            "--lossless": self.lossless,
            "--crf": self.crf is not None,
            "--bitrate": self.bitrate is not None,
            "--size": self.size != "standard",
        }
        if len(rivals := [name for name, is_given in controls.items() if is_given]) > 1:
            raise FramefillError(f"{rivals[0]} and {rivals[1]} both set the encoder's quality: give only one")
        start = self.start or Fraction(0)
        if isinstance(self.end, Fraction) and isinstance(start, Fraction) and self.end <= start:
            raise FramefillError(f"--end must come after the start, but it is {float(self.end):g} s")

    def time_map(self, seconds: Callable[[Time], Fraction]) -> TimeMap:
        """`seconds` puts one of the ramp's times on the job's clock."""
        points = tuple((seconds(time), slow) for time, slow in self.ramp)
        for number, (earlier, later) in enumerate(pairwise(points), 2):
            if later[0] <= earlier[0]:
                raise FramefillError(f"--ramp, point {number}: its time must come after that of point {number - 1}")
        return TimeMap(points) if points else TimeMap.steady(self.slow)

    @classmethod
    def parse(cls, **options: Any) -> Self:
        """Make settings from loosely typed values. An option that is None keeps its default."""
        values: dict[str, Any] = {}
        for name, value in options.items():
            if value is not None:
                values[name] = _PARSERS[name](value, "--" + name.replace("_", "-")) if name in _PARSERS else value
        return cls(**values)


_PARSERS: dict[str, Callable[[Any, str], object]] = {
    "factor": parse_ratio,
    "slow": parse_ratio,
    "fps": parse_rate,
    "input_fps": parse_rate,
    "start": parse_time,
    "end": parse_time,
    "cuts": lambda value, option: Path(value),
    "bitrate": parse_bitrate,
    "encoder_options": parse_encoder_options,
    "skip_stages": lambda value, option: (value,) if isinstance(value, str) else tuple(value),
    "lqr": parse_lqr,
    "fallback": parse_share,
    "model": parse_model,
    "device": parse_device,
    "ramp": parse_ramp,
    "remap": parse_remap,
    "shutter": parse_ratio,
    "replace": parse_frames,
    "force_fallback": parse_frames,
    "retouched": lambda value, option: Path(value),
}
