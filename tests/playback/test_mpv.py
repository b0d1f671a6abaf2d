"""Real mpv, driven through its IPC."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, suppress
from io import StringIO
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from clips import ffmpeg, make_clip
from PIL import Image

from framefill.cli import run

pytestmark = pytest.mark.skipif(not shutil.which("mpv") or sys.platform == "win32", reason="needs mpv and Unix sockets")

PATIENCE = 180  # seconds, enough to compile the kernels
# A picture tells its time: the brightness of its left half gives the second, and that of its right half the fraction.
CLOCK = "geq=lum='if(lt(X,W/2),20+10*T,20+200*mod(T+0.5,1))':cb=128:cr=128"


class Mpv:
    def __init__(self, connection, folder):
        self._connection, self._replies, self._folder, self._events = connection, connection.makefile(), folder, []

    def __call__(self, *command):
        self._connection.sendall(json.dumps({"command": command}).encode() + b"\n")
        while "event" in (reply := json.loads(self._replies.readline())):
            self._events.append(reply["event"])
        return reply.get("data")

    def __getitem__(self, name):
        return self("get_property", name)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def restart(self, *command):
        """Run a command after which a new picture comes, and wait for that."""
        self["pause"]
        self._events.clear()
        self(*command)
        self.until(lambda: self["pause"] is not None and "playback-restart" in self._events)

    def switch(self):
        before = self["vid"]
        self("keypress", "_")
        self.until(lambda: self["vid"] != before)
        if (
            not self["vid"] and self["options/osc"] is None
        ):  # Without Lua, the key is mpv's own, and passes by no video.
            self("keypress", "_")
            self.until(lambda: self["vid"])
        self.restart("seek", self["time-pos"], "absolute")

    def picture(self):
        self("screenshot-to-file", str(file := self._folder / "shot.png"), "video")
        return np.asarray(Image.open(file).convert("RGB"), float)

    def shown_time(self):
        coarse, fine = (np.median(half) * 219 / 255 + 16 - 20 for half in np.hsplit(self.picture(), 2))
        return round(coarse / 10) + fine / 200 - 0.5


@contextmanager
def playing(*arguments, settings="", saying="", **environment):
    """Paused at the first picture. On leaving, mpv is closed and framefill must end well."""
    with (
        tempfile.TemporaryDirectory() as home,
        socket.socket(socket.AF_UNIX) as connection,
        mock.patch.dict(os.environ, MPV_HOME=home, **environment),
        redirect_stderr(StringIO()) as said,
        ThreadPoolExecutor(1) as thread,
    ):
        Path(home, "mpv.conf").write_text(f"vo=null\nao=null\nscreenshot-high-bit-depth=no\n{settings}")
        options = ["--pause", "--keep-open", f"--input-ipc-server={home}/ipc"]
        job = thread.submit(run, ["play", *map(str, arguments), "--", *options])
        try:
            while connection.connect_ex(f"{home}/ipc"):
                assert not job.done(), (job.result(), said.getvalue())
                time.sleep(0.05)
            connection.settimeout(PATIENCE)
            mpv = Mpv(connection, Path(home))
            mpv.until(lambda: mpv["video-out-params"] and mpv["seeking"] is False)
            yield mpv
            connection.sendall(b"quit\n")
            assert job.result(PATIENCE) == 0, said.getvalue()
            assert saying in said.getvalue()
        finally:
            for child in psutil.Process().children():
                with suppress(psutil.Error):
                    if options[-1] in child.cmdline():
                        child.kill()


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    folder = tmp_path_factory.mktemp("film")
    (folder / "a, b.srt").write_text("1\n00:00:14,000 --> 00:00:16,000\nLate\n")
    return make_clip(folder / "a, b.mkv", "-vf", CLOCK, "-crf", 1, "-c:a", "aac", frames=480, sound=True)


def test_length_seeks_subtitles_and_sound_are_those_of_the_file(film):
    with playing(film) as mpv:
        assert (mpv["duration"], mpv["container-fps"]) == (pytest.approx(20, abs=0.1), 60)
        for command, target, line in (((15, "absolute"), 15, "Late"), ((-12,), 3, "")):
            mpv.restart("seek", *command)
            assert mpv["time-pos"] == pytest.approx(target, abs=0.02)
            assert mpv.shown_time() == pytest.approx(target, abs=1 / 60)
            assert (mpv["sub-text"] or "") == line
        mpv("set_property", "pause", False)
        mpv.until(lambda: mpv["time-pos"] > 4)
        assert mpv["audio-codec-name"] == "aac"
        assert np.median([abs(mpv["avsync"]) for _ in range(20) if not time.sleep(0.02)]) < 1 / 60
        mpv("set_property", "pause", True)
        mpv.switch()
        assert mpv["container-fps"] == pytest.approx(24, abs=0.1)
        mpv.switch()
        assert mpv["container-fps"] == 60
        address = urlsplit(mpv["current-tracks/video/external-filename"])
    with socket.socket() as probe:
        assert address.hostname == "127.0.0.1" and probe.connect_ex((address.hostname, address.port))


@pytest.mark.parametrize("suffix", [".mkv", ".ts"])
def test_a_picture_that_starts_late_keeps_its_place(film, tmp_path, suffix):
    late = ["-map", "1:v", "-map", "0:a", "-c", "copy", "-output_ts_offset", 5]
    ffmpeg("-i", film, "-itsoffset", 2, "-i", film, *late, clip := tmp_path / f"late{suffix}")
    with playing(clip, "--start", 7) as mpv:
        assert (mpv["container-fps"], mpv["time-pos"]) == (60, pytest.approx(9, abs=0.06))
        assert mpv.shown_time() == pytest.approx(7, abs=1 / 24)


def test_colours_and_rotation_are_those_of_the_original(tmp_path):
    tags = "format=yuv420p10le,setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=arib-std-b67"
    make_clip(tmp_path / "flat.mp4", "-vf", tags)
    ffmpeg("-display_rotation", 90, "-i", tmp_path / "flat.mp4", "-c", "copy", clip := tmp_path / "in.mp4")
    with playing(clip) as mpv:
        ours, shown = mpv.picture(), mpv["video-out-params"]
        assert shown["sig-peak"] == pytest.approx(1000 / 203, abs=0.01)
        assert [shown[name] for name in ("colormatrix", "primaries", "gamma")] == ["bt.2020-ncl", "bt.2020", "hlg"]
        mpv.switch()
        assert ours.shape == (64, 48, 3) and abs(ours - mpv.picture()).mean() < 8


def test_several_files_each_get_their_track_and_the_options(film, tmp_path):
    other = make_clip(tmp_path / "b.mp4", size=(32, 32), frames=48)
    with playing(film, other, "--compare", "--repair", "--fps", 50, "--start", 1, "--end", 1.5) as mpv:
        assert (mpv["width"], mpv["container-fps"], mpv["time-pos"]) == (128, 50, pytest.approx(1, abs=0.05))
        mpv("set_property", "pause", False)
        mpv.until(lambda: mpv["playlist-pos"] == 1 and mpv["eof-reached"])
        assert (mpv["width"], mpv["container-fps"], mpv["time-pos"]) == (64, 50, pytest.approx(1.5, abs=0.05))


def test_films_with_colour_tags_play_to_their_end(tmp_path):
    clip = make_clip(tmp_path / "in.mkv", "-colorspace", "bt709", sound=True)
    command = [sys.executable, "-m", "framefill", "play", clip, clip, "--", "--no-config", "--vo=null", "--ao=null"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0 and "Played" in done.stderr, done.stderr


def test_a_film_does_not_inherit_the_colours_of_the_one_before(tmp_path):
    tagged = make_clip(tmp_path / "a.mkv", "-vf", "setparams=colorspace=bt2020nc")
    with playing(tagged, make_clip(tmp_path / "b.mkv")) as mpv:
        assert mpv["video-out-params/colormatrix"] == "bt.2020-ncl"
        mpv.restart("playlist-next")
        assert (mpv["playlist-pos"], mpv["container-fps"], mpv["video-out-params/colormatrix"]) == (1, 60, "bt.601")


def test_no_proxy_hears_of_the_server(film):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        with playing(film, settings=f"http-proxy={url}", http_proxy=url, no_proxy="") as mpv:
            assert mpv["container-fps"] == 60
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_a_saved_position_does_not_name_our_track(tmp_path):
    clip = make_clip(tmp_path / "in.mp4", "-colorspace", "bt709", frames=48)
    with playing(clip, settings=f"watch-later-directory={tmp_path / 'later'}") as mpv:
        mpv.restart("seek", 1)
        mpv("write-watch-later-config")
    saved = "".join(file.read_text() for file in (tmp_path / "later").iterdir())
    assert "start=1" in saved and "vid=" not in saved and "vf=" not in saved


@pytest.mark.parametrize("named", ["Season 1", "season.m3u"])
def test_the_next_episode_is_smoothed_too(film, tmp_path, named):
    (season := tmp_path / "Season 1").mkdir()
    (season / "notes.txt").write_text("no film")
    make_clip(season / "Episode 2.mp4", size=(32, 32), frames=48)
    ffmpeg("-i", film, "-t", 3, "-c:v", "mpeg4", "-q:v", 1, "-bf", 2, "-an", season / "Episode 10é.avi")
    (tmp_path / "season.m3u").write_text("Season 1/Episode 2.mp4\nSeason 1/Episode 10é.avi\n", encoding="utf-8")
    with playing(tmp_path / named, "--start", 1) as mpv:
        assert (mpv["filename"], mpv["container-fps"], mpv["playlist-count"]) == ("Episode 2.mp4", 60, 2)
        mpv.restart("playlist-next")
        assert (mpv["filename"], mpv["container-fps"]) == ("Episode 10é.avi", 60)
        assert mpv.shown_time() == pytest.approx(1, abs=1 / 24)
        mpv.restart("seek", 2.1, "absolute")
        assert mpv.shown_time() == pytest.approx(mpv["time-pos"], abs=1 / 12)


def test_a_file_that_is_loaded_later_is_smoothed_from_its_start(film, tmp_path):
    tagged = make_clip(tmp_path / "100% #1.mkv", "-vf", "setparams=colorspace=bt2020nc")
    pattern = "av://lavfi:testsrc2=size=32x32:rate=25"
    with playing(film, "--start", 10, saying=f"not smoothed: {pattern}") as mpv:
        mpv.restart("loadfile", tagged.as_uri())
        assert (mpv["container-fps"], mpv["video-out-params/colormatrix"], mpv["time-pos"]) == (60, "bt.2020-ncl", 0)
        mpv.restart("loadfile", pattern)
        assert (mpv["path"], mpv["width"], mpv["current-tracks/video/external"]) == (pattern, 32, False)


def test_a_list_of_addresses_under_a_films_name_is_not_followed(film, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        (tmp_path / "1.mkv").write_text(f"#EXTM3U\nhttp://127.0.0.1:{elsewhere.getsockname()[1]}/film.mkv\n")
        shutil.copy(film, tmp_path / "2.mkv")
        with playing(tmp_path) as mpv:
            assert (mpv["filename"], mpv["container-fps"]) == ("2.mkv", 60)
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()


def test_images_come_through_the_pipe_and_a_film_may_follow(film, tmp_path):
    make_clip(tmp_path / "%d.png")
    with playing(tmp_path) as mpv:
        assert (mpv["path"], round(mpv["container-fps"])) == ("-", 60)
        mpv.restart("loadfile", str(film))
        assert (mpv["media-title"], mpv["container-fps"]) == (film.name, 60)
