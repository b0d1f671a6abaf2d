"""ProRes and DNxHR: the profile, and the form in which it stores the pictures."""

from dataclasses import replace

from framefill.errors import FramefillError
from framefill.media.codecs import DNXHR, FRAME_TAGS, PRORES, Codec, Options
from framefill.media.picture import BT601, BT601_PAL, BT709, UNSPECIFIED, Picture
from framefill.media.reading.reader import Reader

PRORES_PROFILES = {"Proxy": "0", "LT": "1", "Standard": "2", "HQ": "3", "4444": "4", "XQ": "5"}
PRORES_444 = ("4", "5")
DNXHR_FORMS = {
    "dnxhr_lb": ("422", 8),
    "dnxhr_sq": ("422", 8),
    "dnxhr_hq": ("422", 8),
    "dnxhr_hqx": ("422", 10),
    "dnxhr_444": ("444", 10),
}

# The tags of ITU-T H.273 that prores_aw writes. For any other it writes 0, which FFmpeg then refuses to convert.
QUICK_MATRICES = (BT709, UNSPECIFIED, BT601, 9)
QUICK_PRIMARIES = (BT709, UNSPECIFIED, BT601_PAL, BT601, 9, 11, 12)
QUICK_TRANSFERS = (BT709, UNSPECIFIED, 16, 18)
SAME_CURVE_AS_BT709 = (BT601, 14, 15)


def as_dnxhr(stored: Picture, asked: Options) -> tuple[Codec, Picture, str]:
    if stored.width < 256 or stored.height < 120:
        raise FramefillError("the codec dnxhr needs at least 256x120 pixels; prores takes any size")
    usual = "dnxhr_444" if stored.chroma == "444" else "dnxhr_hqx" if stored.layout.bits > 8 else "dnxhr_hq"
    profile = asked.get("profile", usual)
    chroma, bits = DNXHR_FORMS.get(profile, (stored.chroma, stored.layout.bits))
    codec = replace(DNXHR, controls=("b",)) if profile == "dnxhd" else DNXHR  # DNxHD's profiles go by bit rate.
    return codec, replace(stored, chroma=chroma, layout=replace(stored.layout, bits=bits)), profile


def as_prores(stored: Picture, asked: Options, source: Reader) -> tuple[Codec, Picture, str]:
    own = PRORES_PROFILES.get(source.profile or "") if source.codec == "prores" else None
    usual = "4" if stored.chroma == "444" and own not in PRORES_444 else own or "3"
    profile, colour = asked.get("profile", usual), stored.colour
    if stored.layout.alpha and profile not in PRORES_444:
        raise FramefillError(f"ProRes's profile {profile} cannot hold transparency; 4 and 5 can")
    colour = replace(
        colour,
        matrix=BT601 if colour.matrix == BT601_PAL else colour.matrix,
        transfer=BT709 if colour.transfer in SAME_CURVE_AS_BT709 else colour.transfer,
    )
    listed = colour.matrix in QUICK_MATRICES, colour.primaries in QUICK_PRIMARIES, colour.transfer in QUICK_TRANSFERS
    codec = PRORES if all(listed) and FRAME_TAGS.isdisjoint(asked) else replace(PRORES, encoder="prores_ks")
    return codec, replace(stored, chroma="444" if profile in PRORES_444 else "422", colour=colour), profile
