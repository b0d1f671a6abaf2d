"""Laying a user's encoder options over our own, so that each takes effect or is refused."""

import re

from framefill.errors import FramefillError
from framefill.media.codecs import FRAME_TAGS, RATE_CONTROLS, Codec, Encoding, Options
from framefill.media.ffmpeg import unused_options


def with_users_options(defaults: Options, codec: Codec, encoding: Encoding) -> Options:
    """The user's come last, so they also win where an option has two names."""
    asked: Options = {}
    for name, value in encoding.options:
        earlier = (defaults | asked).get(name)
        asked[name] = f"{earlier}:{value}" if earlier and name.endswith("-params") else value
    for name, number in {"crf": encoding.crf, "b": encoding.bitrate}.items():
        if number is not None:
            if name in asked:
                given = _as_typed(name, encoding)
                raise FramefillError(f"{given} and -x {name} both set the encoder's quality: give only one")
            asked[name] = _checked_crf(number, codec) if name == "crf" else str(number)
    # A bit rate of 0 only says that there is none.
    controls = [name for name in RATE_CONTROLS if name in asked and (name != "b" or asked[name] != "0")]
    own = [name for name in codec.scales if name in asked and name not in RATE_CONTROLS]  # AMF's, which go together
    _check_controls(controls + own[:1], codec, encoding)
    if "maxrate" in asked and "b" not in controls:
        _check_cap(controls, codec, encoding)
    if asked and (unused := unused_options(codec.encoder, asked)):
        raise FramefillError(f"{_as_typed(unused[0], encoding)} does not apply to the codec {codec.name}")
    for tag in FRAME_TAGS & asked.keys():  # They go into a filter graph.
        if not re.fullmatch(r"[\w-]+", asked[tag]):
            raise FramefillError(f"-x {tag} must be a name such as bt709, not {asked[tag]!r}")

    displaced = {"q", "qmin"} if controls and not encoding.lossless else set()
    options = {name: value for name, value in defaults.items() if name not in displaced | set(asked)}
    if "maxrate" in asked:  # Without these, encoders pass over it.
        options |= dict.fromkeys(["bufsize", "b"] if "b" in options else ["bufsize"], asked["maxrate"])
    return options | asked


def _as_typed(name: str, encoding: Encoding) -> str:
    if name == "crf" and encoding.crf is not None:
        return "--crf"
    return "--bitrate" if name == "b" and encoding.bitrate is not None else f"-x {name}"


def _checked_crf(crf: float, codec: Codec) -> str:
    if codec.scales and not codec.worst_crf:
        takes = f"--size, --bitrate or -x {next(iter(codec.scales))}"
        raise FramefillError(f"--crf does not apply to the encoder {codec.encoder}; it takes {takes}")
    if not codec.worst_crf:
        raise FramefillError(f"--crf does not apply to the codec {codec.name}")
    if not 0 <= crf <= codec.worst_crf:
        raise FramefillError(f"--crf must be from 0 to {codec.worst_crf} for {codec.name}, not {crf:g}")
    return f"{crf:g}"


def _check_controls(controls: list[str], codec: Codec, encoding: Encoding) -> None:
    """An encoder obeys one way of setting its quality, and silently passes over the others."""
    given = [_as_typed(name, encoding) for name in controls]
    for name, option in zip(controls, given, strict=True):
        if codec.controls is not None and name not in codec.controls:
            takes = f"it takes -x {' or '.join(codec.controls)}" if codec.controls else "its profile sets the quality"
            hint = "it is always lossless" if codec.lossy is None else takes
            raise FramefillError(f"{option} does not apply to the codec {codec.name}; {hint}")
    is_ceiling = controls == ["b", "crf"] and "b" in (codec.lossy or {})
    ours = ["--lossless"] * encoding.lossless + ["--size"] * (encoding.size != "standard")
    if len(rivals := ours + given) > 1 and (ours or not is_ceiling):
        hint = "; -x maxrate caps the bit rate of a quality" * (controls == ["b", "crf"])
        raise FramefillError(f"{rivals[0]} and {rivals[1]} both set the encoder's quality: give only one{hint}")


def _check_cap(controls: list[str], codec: Codec, encoding: Encoding) -> None:
    """A highest bit rate needs a mode in which the encoder may lower the quality."""
    if codec.controls == () or encoding.lossless or "lossless" in controls:
        raise FramefillError(f"-x maxrate does not apply to {'lossless ' * encoding.lossless}{codec.name} video")
    if "qp" in controls:
        raise FramefillError("-x maxrate does not apply to the constant quantiser of -x qp")
    if not codec.caps_quality:
        raise FramefillError(f"the encoder {codec.encoder} obeys -x maxrate only with a --bitrate")
