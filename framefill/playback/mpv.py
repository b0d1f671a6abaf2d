"""Having mpv open the user's own files, each with one more video track."""

import json
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from framefill.media.picture import Colour
from framefill.playback.films import Films
from framefill.playback.players import Player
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


class Tracks:
    """The tracks of one run of mpv, by number. Its script and we talk through the private `folder`.

    For each file that mpv opens, the script writes the name to NUMBER.name and asks the server for that track. By the
    time of the reply, NUMBER.json holds what else the script needs.
    """

    def __init__(self, player: Player, films: Films, folder: Path) -> None:
        self._films, self._folder, self._has_lua = films, folder, _has_lua(player)
        self._tracks: dict[int, VirtualTrack | None] = {}

    def track_of(self, number: int) -> VirtualTrack | None:
        if number not in self._tracks:
            with suppress(FileNotFoundError):
                request = self._folder / f"{number}.name"
                if track := self._add(number, os.fsdecode(request.read_bytes())):
                    request.with_suffix(".json").write_text(json.dumps(_details(track)), encoding="utf-8")
        return self._tracks.get(number)

    def options(self) -> list[str]:
        return [*TRACK_OPTIONS, *[f"--scripts-append={SCRIPT}"] * self._has_lua]

    def environment(self, url: str) -> dict[str, str]:
        """Other users can read a command line, so the `url` is on none. `no_proxy` overrides mpv's own proxy too."""
        direct = f"127.0.0.1,{os.environ.get('no_proxy', '')}"
        ours = {"FRAMEFILL_SERVER": url, "FRAMEFILL_FOLDER": str(self._folder), "no_proxy": direct}
        return os.environ | ours | {"_started_from_console": "yes"}  # Else mpv.exe would not use the terminal.

    def playlist(self, names: Sequence[str], url: str) -> Iterator[str]:
        for number, name in enumerate(names):
            # A file that has not been read yet may be a list of addresses under a film's name.
            yield from ("--{", "--access-references=no")
            if not self._has_lua and (track := self._add(number, name)):
                yield from _in_place_of_script(track, f"{url}/{number}", self._folder / f"{number}.conf")
            yield from (name, "--}")

    def _add(self, number: int, name: str) -> VirtualTrack | None:
        film = self._films.open(name)
        self._tracks[number] = VirtualTrack.of(film) if film else None
        return self._tracks[number]


def _has_lua(player: Player) -> bool:
    """mpv has the option for its on-screen controller only if it can run that script."""
    asking = [player.program, "--no-config", "--list-options"]
    return b" --osc " in subprocess.run(asking, stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout


def _details(track: VirtualTrack) -> dict[str, object]:
    main = track.job.source.reader.contents.main
    return {"original": main.index if main else 0, "colours": colour_filter(track.picture.colour), **_range(track)}


def _in_place_of_script(track: VirtualTrack, url: str, config: Path) -> list[str]:
    """With no script to ask mpv, foresee where its clock starts and which number it gives the track."""
    contents = track.job.source.reader.contents
    config.write_text(f"external-files-append={url}/{round(_zero(track) * 10**6)}.y4m\n", encoding="utf-8")
    number = 2 + sum(other.kind in ("video", "cover") for other in contents.others)
    options = {"include": config, "vid": number, "vf-pre": colour_filter(track.picture.colour), **_range(track)}
    return [f"--{name}={value}" for name, value in options.items() if value]


def _zero(track: VirtualTrack) -> Fraction:
    """In Matroska, mpv does not count the audio's priming samples."""
    contents = track.job.source.reader.contents
    return max(contents.start, Fraction(0)) if contents.demuxer == "matroska" else contents.start


def _range(track: VirtualTrack) -> dict[str, str]:
    source = track.job.source
    delay = source.reader.contents.video_start - _zero(track)
    times = {"start": source.start, "end": source.end}
    return {name: f"{max(float(delay + time), 0):.6f}" for name, time in times.items() if time}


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
