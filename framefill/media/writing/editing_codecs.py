"""ProRes and DNxHR: the profile, and the form in which it stores the pictures."""

import re
from dataclasses import replace

from framefill.errors import FramefillError
from framefill.media.codecs import DNXHR, FRAME_TAGS, PRORES, Codec, Encoding, Options
from framefill.media.picture import BT601, BT601_PAL, BT709, UNSPECIFIED, Picture
from framefill.media.reading.reader import Reader

PRORES_PROFILES = {"Proxy": "0", "LT": "1", "Standard": "2", "HQ": "3", "4444": "4", "XQ": "5"}
PRORES_NAMES = {name.lower(): number for name, number in PRORES_PROFILES.items()} | {"422": "2", "4444xq": "5"}
PRORES_444 = ("4", "5")
DNXHR_FORMS = {
    "dnxhr_lb": ("422", 8),
    "dnxhr_sq": ("422", 8),
    "dnxhr_hq": ("422", 8),
    "dnxhr_hqx": ("422", 10),
    "dnxhr_444": ("444", 10),
}
DNXHR_NAMES = {profile.removeprefix("dnxhr_"): profile for profile in (*DNXHR_FORMS, "dnxhd")}

# The tags of ITU-T H.273 that prores_aw writes. For any other it writes 0, which FFmpeg then refuses to convert.
QUICK_MATRICES = (BT709, UNSPECIFIED, BT601, 9)
QUICK_PRIMARIES = (BT709, UNSPECIFIED, BT601_PAL, BT601, 9, 11, 12)
QUICK_TRANSFERS = (BT709, UNSPECIFIED, 16, 18)
SAME_CURVE_AS_BT709 = (BT601, 14, 15)


def with_profile_named(encoding: Encoding, codec: Codec) -> Encoding:
    """With the profile, which editors know as "LT" or "HQX", in the spelling that the encoder takes."""
    names = PRORES_NAMES if codec == PRORES else DNXHR_NAMES

    def spelt(profile: str) -> str:
        name = re.sub(r"^(apple|prores|dnxhr|422|[ _-])+(?=.)|[ _-]", "", profile.lower())
        if name not in names and profile not in names.values():
            raise FramefillError(f"-x profile must be one of {', '.join(names)} for {codec.name}, not {profile!r}")
        return names.get(name, profile)

    return replace(
        encoding, options=tuple((name, spelt(v) if name == "profile" else v) for name, v in encoding.options)
    )


def as_dnxhr(stored: Picture, asked: Options) -> tuple[Codec, Picture, str]:
    if stored.width < 256 or stored.height < 120:
        raise FramefillError("the codec dnxhr needs at least 256x120 pixels; prores takes any size")
    usual = "dnxhr_444" if stored.chroma == "444" else "dnxhr_hqx" if stored.layout.bits > 8 else "dnxhr_hq"
    profile = asked.get("profile", usual)
    chroma, bits = DNXHR_FORMS.get(profile, (stored.chroma, stored.layout.bits))
    codec = replace(DNXHR, controls=("b",)) if profile == "dnxhd" else DNXHR  # DNxHD's profiles go by bit rate.
    return codec, replace(stored, chroma=chroma, layout=replace(stored.layout, bits=bits)), profile


def as_prores(stored: Picture, asked: Options, source: Reader, size: str) -> tuple[Codec, Picture, str]:
    own = PRORES_PROFILES.get(source.profile or "") if source.codec == "prores" else None
    own = max(own or "", PRORES_PROFILES["HQ"]) if size == "master" else own
    usual = "4" if stored.chroma == "444" and own not in PRORES_444 else own or "3"
    profile, colour = asked.get("profile", usual), stored.colour
    if stored.layout.alpha and profile not in PRORES_444:
        raise FramefillError("of ProRes's profiles, only 4444 and xq can hold transparency")
    colour = replace(
        colour,
        matrix=BT601 if colour.matrix == BT601_PAL else colour.matrix,
        transfer=BT709 if colour.transfer in SAME_CURVE_AS_BT709 else colour.transfer,
    )
    listed = colour.matrix in QUICK_MATRICES, colour.primaries in QUICK_PRIMARIES, colour.transfer in QUICK_TRANSFERS
    codec = PRORES if all(listed) and FRAME_TAGS.isdisjoint(asked) else replace(PRORES, encoder="prores_ks")
    return codec, replace(stored, chroma="444" if profile in PRORES_444 else "422", colour=colour), profile
