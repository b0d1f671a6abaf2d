import json
import os
import subprocess
import sys

import pytest
from clips import make_clip, moving_luma, read_luma, write_y4m

from framefill.cli import run

COMMAND = [sys.executable, "-m", "framefill"]


@pytest.fixture
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_y4m(tmp_path / "clip.y4m", moving_luma(6))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_bare_command_writes_one_file_and_one_line(clip, capsys):
    assert run(["clip.y4m"]) == 0
    assert names(clip.parent) == ["clip.y4m", "clip_48fps.y4m"]
    (line,) = [line for line in capsys.readouterr().err.splitlines() if not line.startswith("Compil")]
    assert "clip_48fps.y4m: 12 frames (6 new), 24 to 48 fps" in line


def test_a_quiet_run_says_nothing_and_reports_to_a_file(clip, capsys):
    assert run(["clip.y4m", "--fps", "59.94", "-o", "out.y4m", "--quiet", "--report", "done.json"]) == 0
    assert tuple(capsys.readouterr()) == ("", "")
    report = json.loads((clip.parent / "done.json").read_text())
    assert (report["output_rate"], report["frames"]) == ("60000/1001", len(read_luma("out.y4m")))


def test_a_quiet_run_still_warns_of_a_cut_off_input(clip, capsys):
    clip.write_bytes(clip.read_bytes()[:-100])
    assert run(["clip.y4m", "--quiet"]) == 0
    assert "ends early" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["missing.mp4"], "missing.mp4"),
        ([""], "input is empty"),
        (["clip.y4m", "-o", ""], "output is empty"),
        (["clip.y4m", "--factor", "1001"], "--factor"),
        (["clip.y4m", "--fps", "99999"], "--fps"),
        (["clip.y4m", "--method", "magic"], "--method"),
        (["clip.y4m", "--workers", "0"], "--workers"),
        (["clip.y4m", "--fator", "2"], "--fator"),
        (["clip.y4m", "--start", "9"], "--start"),
        (["clip.y4m", "-o", "out.mp4", "--codec", "nonesuch"], "nonesuch"),
        (["clip.y4m", "-o", "nowhere/out.mp4"], "nowhere"),
        (["clip.y4m", "-y", "-o", "clip.y4m"], "input"),
        (["clip.y4m", "-y", "--report", "clip.y4m"], "--report"),
        (["clip.y4m", "--report", "nowhere/done.json"], "nowhere"),
        (["clip.y4m", "clip.y4m", "-o", "out.mp4"], "several inputs"),
        (["clip.y4m", "-o", "seq.%04d.png"], "-o frames/"),
        (["clip.y4m", "-o", "seq.####.exr"], "-o frames/"),
        (["clip.y4m", "out.mp4"], "put -o before it"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_refusal_is_one_line_and_leaves_nothing(clip, capsys, arguments, named):
    before = clip.read_bytes()
    assert run(arguments) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert (names(clip.parent), clip.read_bytes()) == (["clip.y4m"], before)


@pytest.mark.parametrize(("option", "name"), [("-o", "out.y4m"), ("--report", "done.json")])
def test_a_file_is_replaced_only_with_y(clip, option, name):
    (existing := clip.with_name(name)).write_bytes(b"precious")
    assert run(["clip.y4m", option, name]) == 1
    assert existing.read_bytes() == b"precious"
    assert run(["clip.y4m", option, name, "-y"]) == 0
    assert existing.read_bytes() != b"precious"


def test_a_bad_input_is_named_first_and_does_not_stop_the_rest(clip, capsys):
    clip.with_name("bad.mp4").write_text("not a video")
    make_clip(clip.with_name("last.mp4"), frames=3)
    assert run(["clip.y4m", "bad.mp4", "last.mp4", "-o", "results/", "--report", "done.json"]) == 1
    assert names(clip.with_name("results")) == ["clip_48fps.y4m", "last_48fps.mp4"]
    assert "bad.mp4" in capsys.readouterr().err.splitlines()[0]
    assert ["error" in record for record in json.loads(clip.with_name("done.json").read_text())] == [False, True, False]


def test_a_result_replaces_neither_another_input_nor_another_result(clip):
    other = write_y4m(clip.with_name("clip_48fps.y4m"), moving_luma(3))
    before = other.read_bytes()
    assert run(["clip.y4m", other.name, "-y"]) == 1
    assert other.read_bytes() == before

    clip.with_name("more").mkdir()
    write_y4m(clip.with_name("more") / "clip.y4m", moving_luma(2))
    assert run(["clip.y4m", "more/clip.y4m", "-o", "results/", "-y"]) == 1
    assert len(read_luma("results/clip_48fps.y4m")) == 12


def test_encoder_options_reach_the_encoder(clip):
    assert run(["clip.y4m", "-o", "out.mp4", "--crf", "31", "-x", "x264-params=keyint=7"]) == 0
    assert all(setting in clip.with_name("out.mp4").read_bytes() for setting in (b"crf=31", b"keyint=7 "))


def test_ctrl_c_leaves_nothing(clip, capsys, monkeypatch):
    def interrupt(self, frames):
        raise KeyboardInterrupt

    monkeypatch.setattr("framefill.cli.progress.ProgressBar.advance", interrupt)
    assert run(["clip.y4m", "-o", "out.mp4"]) == 130
    assert names(clip.parent) == ["clip.y4m"]
    assert "interrupted" in capsys.readouterr().err


def test_a_terminal_gets_a_progress_bar(clip, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert run(["clip.y4m"]) == 0
    assert "0/12" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such name")
@pytest.mark.parametrize(
    "command", [[], ["--start", "9"], ["scenes", "--start", "9"], ["pack", "-o", "\x1b]0;.mkv"]], ids=str
)
def test_a_name_cannot_steer_the_terminal(clip, capsys, monkeypatch, command):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run([*command, clip.rename("\x1b]0;\x07\n\x9b\u202eé.y4m").name])
    said = "".join(capsys.readouterr())
    assert "\\x1b]0;" in said and set(said).isdisjoint("\x1b\x07\x9b\u202e")


def test_a_resumed_job_says_so_and_its_bar_starts_where_it_was(clip, capsys, monkeypatch):
    def interrupt(self):
        raise KeyboardInterrupt

    source = make_clip(clip.with_name(f"{'long name ' * 9}.mp4"), frames=30, rate=1)
    with monkeypatch.context() as patch:
        patch.setattr("framefill.cli.progress.ProgressBar.finish", interrupt)
        assert run([source.name, "-o", "out.mp4"]) == 130
    assert "the same command carries on" in capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert run([source.name, "-o", "out.mp4"]) == 0
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("Resuming: 3 of 3", "60/60", " left", "joining", "Wrote out.mp4: 60 frames"))
    assert source.name not in shown


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("closing", ["2>&-", "<&- >&- 2>&-", ""], ids=["closed", "all closed", "reader gone"])
def test_a_batch_needs_no_standard_error(clip, closing):
    write_y4m(clip.with_name("more.y4m"), moving_luma(2))
    unread, pipe = os.pipe()
    os.close(unread)
    command = ["sh", "-c", f'"$@" {closing}', "sh", *COMMAND, "clip.y4m", "more.y4m", "--method", "blend"]
    with os.fdopen(pipe, "wb") as stderr:
        assert subprocess.run(command, stderr=stderr).returncode == 0
    assert [len(read_luma(f"{name}_48fps.y4m")) for name in ("clip", "more")] == [12, 4]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_video_for_a_closed_standard_output_is_a_failure(clip):
    command = ["sh", "-c", '"$@" >&-', "sh", *COMMAND, "clip.y4m", "--method", "blend", "-o", "-"]
    done = subprocess.run(command, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "standard output: cannot be written" in line


def test_wildcards_are_expanded_where_the_shell_does_not(clip, capsys, monkeypatch):
    monkeypatch.setattr("framefill.cli.options.SHELL_EXPANDS_WILDCARDS", False)
    for name in ("a[1].y4m", "a1.y4m"):
        clip.with_name(name).write_bytes(clip.read_bytes())
    assert run(["a[1].y4m", "c*.y?m", "--method", "blend", "-o", "results/"]) == 0
    assert names(clip.with_name("results")) == ["a[1]_48fps.y4m", "clip_48fps.y4m"]
    assert run(["scenes", "a*.y4m"]) == 2
    assert "matches 2 files" in capsys.readouterr().err


def test_pipes_carry_the_same_frames_as_files(clip):
    piped = subprocess.run(
        [*COMMAND, "-", "--loop", "-o", "-"], input=clip.read_bytes(), capture_output=True, check=True
    )
    assert run(["clip.y4m", "--loop", "-o", "out.y4m"]) == 0
    assert piped.stdout == clip.with_name("out.y4m").read_bytes()


@pytest.mark.parametrize(
    ("argument", "unwanted"),
    [
        ("--help", {"numpy"}),
        ("clip.y4m", {"av", "sklearn", "matplotlib", "imageio", "distributed", "scipy.interpolate"}),
    ],
)
def test_slow_imports_wait_until_they_are_needed(clip, argument, unwanted):
    script = "import sys; from framefill.cli import run; assert run(sys.argv[1:]) == 0; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, argument], capture_output=True, text=True, check=True)
    assert not unwanted & set(done.stdout.split())
