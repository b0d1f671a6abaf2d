"""`framefill play`, with stand-ins for the players."""

import logging
import shutil
import sys
from importlib import import_module

import pytest
from clips import make_clip, read_luma

from framefill.cli import run
from framefill.cli.options import PICTURES
from framefill.errors import FramefillError
from framefill.playback import play
from framefill.playback.players import Player
from framefill.playback.track import VirtualTrack


@pytest.fixture
def film(tmp_path):
    return make_clip(tmp_path / "in.mkv", sound=True)


def test_without_a_player_it_says_how_to_get_one(film, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    assert run(["play", str(film)]) == 1
    assert "install mpv" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has mpv's console wrapper")
def test_mpv_is_started_without_its_wrapper(tmp_path, monkeypatch):
    for name in ("mpv.com", "mpv.bat", "mpv.exe"):
        (tmp_path / name).touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (tmp_path / "mpv.exe").samefile(Player.find().program)


def test_play_says_when_it_compiles(film, monkeypatch, capsys):
    def compiling(*arguments):
        logging.getLogger("framefill.motion").info("Compiling")
        return play.PlaybackReport({}, 0, [])

    monkeypatch.setattr(play, "play", compiling)
    for options, said in (([], "Compiling\n"), (["-q"], "")):
        assert (run(["play", str(film), *options]), capsys.readouterr().err) == (0, said)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_ffplay_gets_its_options_and_each_film_through_a_pipe(film, tmp_path, monkeypatch):
    (ffplay := tmp_path / "ffplay").write_text(f'#!/bin/sh\necho "$@" >> options\n{shutil.which("cat")} > shown.mkv\n')
    ffplay.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert run(["play", str(film), str(film), "--", "-fs"]) == 0
    assert (tmp_path / "options").read_text().count(" -fs -i pipe:0") == 2
    assert len(read_luma("shown.mkv")) == 30
    shutil.copy(film, "-dash.mkv")
    assert run(["play", "--", "-dash.mkv"]) == 0


@pytest.mark.skipif(not shutil.which("mpv"), reason="needs mpv")
def test_without_lua_the_track_is_chosen_past_a_cover(film, tmp_path, monkeypatch, capfd):
    cover = ["-attach", make_clip(tmp_path / "art.png", frames=1), "-metadata:s:t", "mimetype=image/png"]
    covered = make_clip(tmp_path / "covered.mkv", *cover, sound=True)
    monkeypatch.setattr("framefill.playback.mpv._has_lua", lambda player: False)
    shown = ["--msg-level=all=info", "--term-playing-msg=shown at ${=container-fps}"]
    assert run(["play", str(covered), str(film), "--", "--no-config", "--vo=null", "--ao=null", *shown]) == 0
    assert capfd.readouterr().out.count("shown at 60") == 2


@pytest.mark.skipif(not shutil.which("mpv"), reason="needs mpv")
def test_a_failure_to_read_closes_the_player_and_is_reported(film, monkeypatch, capsys):
    def failing(*arguments):
        raise FramefillError("the disk is gone")

    monkeypatch.setattr(VirtualTrack, "read", failing)
    assert run(["play", str(film), "--", "--no-config", "--vo=null", "--ao=null", "--loop"]) == 1
    assert "the disk is gone" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "without"), [("play", set()), ("evaluate", {"--cuts", "--compare"})])
def test_the_picture_options_are_those_of_the_main_command(name, without):
    def picture_options(module):
        parameters = import_module(f"framefill.cli.{module}").command.params
        return {one.opts[0] for one in parameters if getattr(one, "heading", None) == PICTURES}

    assert picture_options("fill") - picture_options(name) == without
