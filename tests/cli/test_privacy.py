"""No command opens a connection, or writes a file that was not asked for.

Each runs in a network namespace of its own. Nothing can be reached from there, and the kernel counts every attempt.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from clips import make_clip

import framefill
from framefill.cli import SUBCOMMANDS

ISOLATED = ["unshare", "--map-root-user", "--net"]
pytestmark = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode != 0,
    reason="needs network namespaces",
)

COMMANDS = {  # with the files that each is asked for
    "fill": (["in.mkv", "--quality", "best", "-o", "out.mp4"], {"out.mp4"}),
    "scenes": (["scenes", "in.mkv", "--plot", "out.png"], {"out.png"}),
    "evaluate": (["evaluate", "in.mkv", "--html", "out.html"], {"out.html"}),
    "pack": (["pack", "in.mkv", "-o", "out.mkv"], {"out.mkv"}),
    "unpack": (["unpack", "packed.mkv", "-o", "out.mkv"], {"out.mkv"}),
    "roundtrip": (["roundtrip", "in.mkv", "--method", "blend", "--crf", "30", "-o", "out.svg"], {"out.svg"}),
    "ui": (["ui", "in.mkv"], {"in_48fps.mkv", ".framefill.json"}),
    "play": (["play", "in.mkv", "--quality", "best"], set()),
}


def traces(folder, *arguments):
    """Run Python with its home, its temporary files and its work in `folder`. Returns its attempts and new files."""
    before = set(folder.rglob("*"))
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "ORT_", "MPL", "CI"))}
    places = {"HOME": str(folder), "TMPDIR": str(folder), "PATH": f"{folder}:{os.environ['PATH']}"}
    counting = ["sh", "-c", '"$@" >&2 && cat /proc/net/snmp', "sh", sys.executable, *arguments]
    done = subprocess.run([*ISOLATED, *counting], cwd=folder, env=kept | places, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    lines = [line.split() for line in done.stdout.splitlines()]
    tables = zip(lines[::2], lines[1::2], strict=True)
    counts = {row[0] + name: count for names, row in tables for name, count in zip(names, row, strict=True)}
    # Once a stand-in has brought the loopback up, an attempt there is refused, or is a datagram.
    attempts = sum(int(counts[name]) for name in ("Ip:OutNoRoutes", "Tcp:AttemptFails", "Udp:OutDatagrams"))
    written = {path.relative_to(folder).as_posix() for path in set(folder.rglob("*")) - before}
    return attempts, written


@pytest.mark.parametrize("before", ["", "import loopback; loopback.connect(); "], ids=["down", "up"])
def test_an_attempt_and_a_file_would_be_noticed(tmp_path, before):
    shutil.copy(Path(__file__).with_name("loopback.py"), tmp_path)
    code = "import socket, pathlib; socket.socket().connect_ex(('127.0.0.1', 9)); (pathlib.Path.home() / 'id').touch()"
    assert traces(tmp_path, "-Bc", before + code) == (1, {"id"})


@pytest.mark.parametrize("name", ["fill", *SUBCOMMANDS])
def test_a_command_leaves_only_what_was_asked_for(tmp_path, monkeypatch, name):
    clip = make_clip(tmp_path / "in.mkv")
    if name == "unpack":
        framefill.pack(clip, tmp_path / "packed.mkv", keep=0.5)
    player = shlex.join([sys.executable, str(Path(__file__).with_name("mpv_stand_in.py"))])
    (tmp_path / "mpv").write_text(f'#!/bin/sh\nexec {player} "$@"\n')
    (tmp_path / "mpv").chmod(0o755)
    (tmp_path / ".local/state").mkdir(parents=True)  # for the queue, while it has unfinished jobs
    monkeypatch.setenv("BROWSER", shlex.join([sys.executable, str(Path(__file__).with_name("ui_visitor.py")), "%s"]))
    arguments, wanted = COMMANDS[name]
    assert traces(tmp_path, "-m", "framefill", *arguments) == (0, wanted)
