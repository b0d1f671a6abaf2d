"""Having mpv open the user's own files, each with one more video track."""

import os
import re
import subprocess
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from framefill.media.picture import Colour
from framefill.playback.players import MPV_OPTIONS, Player
from framefill.playback.track import VirtualTrack

SCRIPT = Path(__file__).with_name("framefill.lua")
TRACK_OPTIONS = (
    "--hr-seek=yes",  # Else the sound would go on from the file's next key frame, seconds after our picture.
    "--network-timeout=0",  # The first frame may wait for the kernels to compile.
    "--stream-lavf-o-append=reconnect=0",  # A film may be shorter than its header says.
    # Another session has neither the track nor its filter, and would resume without a picture.
    *("--watch-later-options-remove=vid", "--watch-later-options-remove=vf"),
)

# mpv's names for the code points of ITU-T H.273.
MATRICES = {1: "bt.709", 5: "bt.601", 6: "bt.601", 7: "smpte-240m", 8: "ycgco", 9: "bt.2020-ncl", 10: "bt.2020-cl"}
PRIMARIES = {1: "bt.709", 4: "bt.470m", 5: "bt.601-625", 6: "bt.601-525", 7: "bt.601-525", 9: "bt.2020"}
PRIMARIES |= {11: "dci-p3", 12: "display-p3"}
TRANSFERS = dict.fromkeys((1, 6, 7, 12, 14, 15), "bt.1886")
TRANSFERS |= {4: "gamma2.2", 5: "gamma2.8", 8: "linear", 13: "srgb", 16: "pq", 18: "hlg"}
REFERENCE_WHITE = 203  # cd/m², the unit of mpv's signal peak
NOMINAL_PEAKS = {16: 10000, 18: 1000}  # cd/m², of PQ and HLG


def track_command(player: Player, tracks: Sequence[VirtualTrack], url: str, private: Path) -> list[str]:
    """Other users can read a command line, so the `url` goes by the environment, or a file in the folder `private`."""
    has_lua = _has_lua(player)
    command = [player.program, *MPV_OPTIONS, *TRACK_OPTIONS, *[f"--scripts-append={SCRIPT}"] * has_lua, *player.options]
    for number, track in enumerate(tracks):
        adding = _by_script(track, number) if has_lua else _by_options(track, f"{url}/{number}", private / str(number))
        command += ["--{", *adding, *_range(track), str(track.job.source.path), "--}"]
    return command


def track_environment(url: str) -> dict[str, str]:
    """FFmpeg's `no_proxy` overrides both `http_proxy` and mpv's own setting."""
    return os.environ | {"FRAMEFILL_SERVER": url, "no_proxy": f"127.0.0.1,{os.environ.get('no_proxy', '')}"}


def _has_lua(player: Player) -> bool:
    """mpv has the option for its on-screen controller only if it can run that script."""
    asking = [player.program, "--no-config", "--list-options"]
    return b" --osc " in subprocess.run(asking, stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout


def _by_script(track: VirtualTrack, number: int) -> list[str]:
    main = track.job.source.reader.contents.main
    told = {"track": number, "original": main.index if main else 0, "colours": colour_filter(track.picture.colour)}
    return [f"--script-opts-append=framefill-{name}={value}" for name, value in told.items()]


def _by_options(track: VirtualTrack, url: str, config: Path) -> list[str]:
    """With no script to ask mpv, foresee where its clock starts and which number it gives the track."""
    contents = track.job.source.reader.contents
    config.write_text(f"external-files-append={url}/{round(_zero(track) * 10**6)}.y4m\n", encoding="utf-8")
    number = 2 + sum(other.kind in ("video", "cover") for other in contents.others)
    colours = colour_filter(track.picture.colour)
    return [f"--include={config}", f"--vid={number}", *[f"--vf-pre={colours}"] * bool(colours)]


def _zero(track: VirtualTrack) -> Fraction:
    """In Matroska, mpv does not count the audio's priming samples."""
    contents = track.job.source.reader.contents
    return max(contents.start, Fraction(0)) if contents.demuxer == "matroska" else contents.start


def _range(track: VirtualTrack) -> list[str]:
    source = track.job.source
    delay = source.reader.contents.video_start - _zero(track)
    times = {"start": source.start, "end": source.end}
    return [f"--{name}={max(float(delay + time), 0):.6f}" for name, time in times.items() if time]


def colour_filter(colour: Colour) -> str:
    """mpv's filter for the tags that Y4M cannot hold, or nothing if there are none."""
    brightest = int((colour.content_light or "0").partition(",")[0])
    mastered = re.search(r"L\((\d+)", colour.mastering_display or "")
    peak = brightest or (int(mastered[1]) / 10000 if mastered else NOMINAL_PEAKS.get(colour.transfer, 0))
    tags = {
        "colormatrix": MATRICES.get(colour.matrix),
        "primaries": PRIMARIES.get(colour.primaries),
        "gamma": TRANSFERS.get(colour.transfer),
        "light": "hlg" * (TRANSFERS.get(colour.transfer) == "hlg"),
        "sig-peak": round(peak / REFERENCE_WHITE, 4),
    }
    stated = ":".join(f"{name}={value}" for name, value in tags.items() if value)
    return stated and f"format={stated}"
