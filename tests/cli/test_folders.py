"""A folder of videos as the input."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from clips import make_clip, read_luma

from framefill.cli import run
from framefill.cli.progress import ProgressBar


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def video(name, *options, frames=4, **form):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return make_clip(Path(name), *options, frames=frames, **form)


def convert(*arguments):
    return run([*arguments, "--method", "blend", "--scenes", "none"])


def files(folder):
    """Those that are not hidden, with when each was written."""
    found = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.stat().st_mtime_ns for path in found}


def test_the_tree_is_kept_and_all_else_is_named(capsys):
    for name in ("a.mp4", "day 2/a.mp4", "day 2/B.MOV", ".trash/old.mp4", "a_48fps.mp4.framefill/framefill-0-0.mp4"):
        video(f"in/{name}")
    video("in/photos/photo.jpg", frames=1)
    for name in ("._a.mp4", "a.srt"):
        Path("in", name).write_text("no video")
    assert convert("in", "-o", "out", "--report", "done.json") == 0
    assert set(files("out")) == {"a_48fps.mp4", "day 2/a_48fps.mp4", "day 2/B_48fps.MOV"}
    assert len(read_luma("out/day 2/B_48fps.MOV")) == 8 and not Path("out/photos").exists()
    said = capsys.readouterr().err
    assert all(part in said for part in ("3 of 3", "left in all", "2 not video", "a.srt", "photo.jpg", "3 converted"))
    assert [record["frames"] for record in json.loads(Path("done.json").read_text())] == [8, 8, 8]


@pytest.mark.parametrize("output", [[], ["-o", "in/"], ["-o", "in/out/"], ["-o", "out/"]], ids=str)
def test_a_rerun_makes_only_what_is_new(output, capsys):
    video("in/sub/a.mp4")
    assert convert("in", *output) == 0
    first = files(".")
    video("in/b.mp4")
    assert convert("in", *output) == 0
    assert first.items() <= files(".").items() and len(files(".")) == 4
    assert "), 1 done already" in capsys.readouterr().err


def test_results_are_no_inputs_even_without_their_originals():
    for name in ("a.mp4", "b.mp4", "drone_24fps.mp4"):
        video(f"in/{name}")
    assert convert("in/b.mp4") == convert("in", "-o", "in/first/") == 0
    Path("in/a.mp4").unlink()
    assert convert("in", "--factor", "3", "-o", "out/") == 0
    assert set(files("out")) == {"b_72fps.mp4", "drone_24fps_72fps.mp4"}


def test_an_interrupted_run_carries_on(monkeypatch):
    def interrupt(self, frames):
        if Path("out/a_48fps.mp4").exists():
            raise KeyboardInterrupt

    video("in/a.mp4"), video("in/sub/b.mp4")
    with monkeypatch.context() as patch:
        patch.setattr(ProgressBar, "advance", interrupt)
        assert convert("in", "-o", "out/") == 130
    first = files("out")
    assert convert("in", "-o", "out/") == 0
    assert (len(first), len(files("out"))) == (1, 2) and first.items() <= files("out").items()


def test_another_job_of_the_same_name_does_not_pass_for_done(capsys):
    video("card 1/a.mp4"), video("card 2/a.mp4", "-vf", "hflip")
    assert convert("card 1", "-o", "out/") == convert("card 1", "--fps", "48", "-o", "out/") == 0
    first = files("out")
    for arguments, cause in ((["card 2"], "another video"), (["card 1", "--crf", "40"], "other settings")):
        assert convert(*arguments, "-o", "out/") == 1
        assert cause in capsys.readouterr().err and files("out") == first
    assert convert("card 2", "-o", "out/", "-y") == convert("card 2", "-o", "out/") == 0
    assert files("out") != first


def test_a_result_that_was_made_alone_is_done_unless_it_is_a_preview(capsys):
    video("in/a.mp4"), video("in/b.mp4", frames=12)
    assert convert("in/a.mp4") == convert("in/b.mp4", "--end", "0.2") == 0
    Path("in/.framefill.json").write_text("[damaged")
    assert convert("in") == 1
    said = capsys.readouterr().err
    assert "1 done already, 1 failed" in said and "b_48fps.mp4: already exists" in said


def test_a_video_at_the_rate_is_not_encoded_again():
    fast = video("in/a.mp4", rate="60000/1001")
    assert convert("in", "--fps", "60") == convert("in", "--fps", "60", "-o", "out/") == 0
    assert set(files("in")) == {"a.mp4"} and Path("out/a_60fps.mp4").read_bytes() == fast.read_bytes()
    assert convert("in", "--fps", "60", "--slow", "2", "-o", "slow/") == 0
    assert len(read_luma("slow/a_60fps_slow2.mp4")) == 8


def test_videos_with_one_stem_each_keep_their_result():
    video("in/a.wmv", frames=6)
    assert convert("in", "-o", "out/") == 0
    video("in/a.mkv"), video("in/a.mp4")
    assert convert("in", "-o", "out/") == convert("in", "-o", "out/", "-y") == convert("in", "-o", "fresh/") == 0
    lengths = [{name: len(read_luma(f"{folder}/{name}")) for name in files(folder)} for folder in ("out", "fresh")]
    assert lengths[0] == {"a_48fps.mkv": 12, "a.mkv_48fps.mkv": 8, "a_48fps.mp4": 8}
    assert lengths[1] == {"a_48fps.mkv": 8, "a.wmv_48fps.mkv": 12, "a_48fps.mp4": 8}


def test_a_damaged_video_fails_alone(capsys):
    video("in/good.mp4")
    Path("in/bad").mkdir()
    Path("in/bad/empty.mp4").touch()
    assert convert("in", "-o", "out/") == 1
    assert set(files("out")) == {"good_48fps.mp4"} and not Path("out/bad").exists()
    assert "), 1 failed" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_links_neither_loop_nor_double(capsys):
    video("in/b.mp4"), video("elsewhere.mp4")
    links = {"loop": ".", "a.mp4": "b.mp4", "c.mp4": "../elsewhere.mp4", "gone.mp4": "nowhere", "self.mp4": "self.mp4"}
    for name, target in links.items():
        Path("in", name).symlink_to(target)
    assert convert("in", "-o", "out/", "-q") == 0
    assert set(files("out")) == {"b_48fps.mp4", "c_48fps.mp4"}
    assert "gone.mp4" in capsys.readouterr().err


def test_several_folders_keep_their_names():
    video("one/a.mp4"), video("two/a.mp4"), video("b.mp4")
    assert convert("one", "two", "b.mp4", "-o", "out/") == 0
    assert set(files("out")) == {"one/a_48fps.mp4", "two/a_48fps.mp4", "b_48fps.mp4"}


def test_images_beside_a_subfolder_of_videos_can_still_be_a_sequence():
    video("shots/%d.png"), video("shots/previews/old.mp4")
    assert convert("shots", "-o", "out.mp4") == convert("shots", "--input-fps", "12", "-o", "frames/") == 0
    assert len(read_luma("out.mp4")) == len(files("frames")) == 8


@pytest.mark.parametrize("output", ["out.mp4", "-", ""])
def test_a_folder_of_videos_needs_a_folder_for_its_results(output, capsys):
    video("in/a.mp4")
    assert convert("in", "-o", output) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1 and set(files(".")) == {"in/a.mp4"}


def test_images_are_announced_and_kept_out_of_a_folder_of_videos(capsys):
    clip = video("a.mp4")
    assert convert("a.mp4", "-o", "frames/") == 0
    assert "numbered images" in capsys.readouterr().err.splitlines()[0]
    Path("out").mkdir()
    shutil.copy(clip, "out/finished.MP4")
    assert convert("a.mp4", "-o", "out/", "-y") == 1
    assert "holds videos" in capsys.readouterr().err and set(files("out")) == {"finished.MP4"}
