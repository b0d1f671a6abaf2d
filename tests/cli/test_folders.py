"""A folder of videos as the input."""

import json
import os
import shutil
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from clips import make_clip, read_luma, read_times, write_y4m

from framefill.cli import run
from framefill.cli.progress import ProgressBar
from framefill.jobs.manifest import Manifest, is_result, record_result
from framefill.jobs.video_folder import distinct_names
from framefill.media.writing.destination import Destination
from framefill.settings import Settings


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
    return {path.relative_to(folder).as_posix(): path.stat().st_ctime_ns for path in found}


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
    assert convert("in", "-o", "in/first/") == 0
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


def retouch(path):
    """Change the last byte, and keep the size and the date."""
    before, content = Path(path).stat(), Path(path).read_bytes()
    Path(path).write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return Path(path).read_bytes()


def large_video(name):
    """Over a mebibyte, of which any byte may change."""
    Path(name).parent.mkdir(exist_ok=True)
    return write_y4m(name, np.full((3, 480, 640), 90))


needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, or the time of a change of status")


@pytest.mark.parametrize("force", [[], ["-y"]], ids=str)
def test_an_original_is_no_result_whatever_its_name(force):
    video("in/run.mp4"), video("in/2019/ski.mov"), video("in/2024/ski_25fps.mp4", rate=25)
    before = video("in/run_60fps.mp4", rate=60).read_bytes()
    assert convert("in", "--fps", "60", *force) == convert("in", "--fps", "60", *force) == 0
    assert Path("in/run_60fps.mp4").read_bytes() == before
    assert {"run.mp4_60fps.mp4", "2024/ski_25fps_60fps.mp4"} < set(files("in")) and len(files("in")) == 7


@needs_posix
@pytest.mark.parametrize("kind", ["unrelated", "edited", "link", "link to nothing"])
def test_a_file_of_the_users_is_neither_done_nor_replaced(kind, capsys):
    video("in/a.mp4"), video("mine.mp4")
    assert convert("in", "-o", "out/") == 0
    if kind == "edited":
        retouch("out/a_48fps.mp4")
    elif kind == "unrelated":
        video("out/a_48fps.mp4", "-vf", "hflip", frames=8, rate=48)
    else:
        Path("out/a_48fps.mp4").unlink()
        Path("out/a_48fps.mp4").symlink_to("../mine.mp4" if kind == "link" else "../nothing.mp4")
    before = files(".")
    assert convert("in", "-o", "out/") == 1
    assert "move it away" in capsys.readouterr().err
    assert convert("in", "-o", "out/", "-y") == convert("in", "-o", "out/") == 0
    assert [name for name, _ in files(".").items() ^ before.items()] == ["out/a.mp4_48fps.mp4"]


@needs_posix
def test_a_name_that_framefill_chose_is_not_written_through_a_link():
    video("a.mp4")
    Path("a_48fps.mp4").symlink_to("nothing.mp4")
    assert convert("a.mp4") == 1 and set(files(".")) == {"a.mp4"}


@needs_posix
def test_a_rerun_notices_a_change_of_the_last_byte(capsys):
    large_video("in/a.y4m")
    assert convert("in", "-o", "out/") == 0
    retouch("in/a.y4m")
    assert convert("in", "-o", "out/") == 1
    assert "before a.y4m changed" in capsys.readouterr().err


def test_a_rerun_notices_edited_cuts_and_a_rate_that_is_to_be_constant(capsys):
    video("in/a.mp4", "-vf", "select='n-7'", "-fps_mode", "vfr", frames=24)
    (cuts := Path("cuts.json")).write_text("[3]")
    assert convert("in", "-o", "cut/", "--cuts", "cuts.json") == convert("in", "-o", "out/", "--factor", "2") == 0
    cuts.write_text("[15]")
    assert convert("in", "-o", "cut/", "--cuts", "cuts.json") == convert("in", "-o", "out/", "--fps", "48") == 1
    assert capsys.readouterr().err.count("other settings") == 2


def test_a_copied_tree_is_done_and_is_read_only_once(capsys, monkeypatch):
    video("first/a.mp4")
    assert convert("first") == 0
    shutil.copytree("first", "second", copy_function=shutil.copyfile)
    assert convert("second") == 0
    monkeypatch.delattr("framefill.jobs.manifest._read")
    assert convert("second") == 0
    assert capsys.readouterr().err.count("0 converted, 1 done already") == 2


@pytest.mark.parametrize("is_changed", [False, True])
def test_the_manifest_of_version_0_2_still_counts(is_changed):
    source = large_video("in/a.y4m")
    Path("in/a_60fps.y4m").write_bytes(b"result")
    origin = {"name": "a.y4m", "content": "ae549345b09e71fb", "rate": "b313ac8a90b3e94b", "options": "e70014d623138a43"}
    Path("in/.framefill.json").write_text(json.dumps({"a_60fps.y4m": [6, origin]}))
    if is_changed:
        retouch(source), os.utime("in/a_60fps.y4m", (1e9, 1e9))
    before = files("in")
    assert convert("in", "--fps", "60") == is_changed
    source.touch()
    assert convert("in", "--fps", "60") == is_changed
    assert files("in").keys() == before.keys() and Path("in/a_60fps.y4m").read_bytes() == b"result"


@pytest.mark.parametrize("text", ["[damaged", "[" * 100_000, '{"a": [1, {}], "b": {"input": []}, "": 3}'], ids=len)
def test_a_damaged_manifest_lists_nothing(text):
    video("in/a.mp4")
    Path("in/.framefill.json").write_text(text)
    assert convert("in") == convert("in") == 0 and len(files("in")) == 2


@needs_posix
@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_the_manifest_is_not_written_through_a_link(link):
    video("in/a.mp4")
    assert convert("in") == 0
    before = (other := Path("in/.framefill.json").rename("other").absolute()).read_bytes()
    getattr(Path("in/.framefill.json"), link)(other)
    video("in/b.mp4")
    assert convert("in") == convert("in") == 0
    assert other.read_bytes() == before and len(files("in")) == 4


def test_a_result_is_listed_as_soon_as_it_has_its_name(monkeypatch):
    def publish_and_stop(self, finished, publish=Destination.publish):
        publish(self, finished)
        raise KeyboardInterrupt

    video("in/a.mp4")
    monkeypatch.setattr(Destination, "publish", publish_and_stop)
    assert convert("in") == 130 and is_result(Path("in/a_48fps.mp4"))


def test_other_programs_can_list_and_name_results():
    first, second, third = video("1/a.mp4"), Path("2/a.mp4"), Path("3/A.mp4")
    names = distinct_names([(one, Path(f"{one.stem}_48fps.mp4")) for one in (first, second, third)])
    assert list(map(str, names)) == ["a_48fps.mp4", "a.mp4_48fps.mp4", "A_48fps (2).mp4"]
    result = video(names[0])
    assert not is_result(result)
    record_result(result, first, Settings())
    assert is_result(result) and Manifest(Path()).seems_ours(result)
    assert not is_result(video(result, frames=5)) and not Manifest(Path()).seems_ours(result)


def test_only_an_unchanged_report_on_the_same_videos_is_replaced():
    video("in/a.mp4"), video("other/a.mp4")
    assert convert("in", "--report", "done.json") == 0
    video("in/b.mp4")
    assert convert("in", "--report", "done.json") == convert("in", "--report", "done.json") == 0
    assert convert("other", "--report", "done.json") == 1
    (report := Path("done.json")).write_text(edited := report.read_text().replace("done already", "watched"))
    assert convert("in", "--report", "done.json") == 1 and report.read_text() == edited


def test_results_have_the_dates_of_their_videos():
    for name, rate in (("a.avi", 30), ("b.mp4", 60)):
        os.utime(video(f"in/{name}", rate=rate), (1.5e9, 1.5e9))
    assert convert("in", "--fps", "60", "-o", "out/") == 0
    assert [Path("out", name).stat().st_mtime for name in files("out")] == [1.5e9, 1.5e9]


def test_a_faster_video_keeps_its_frames(capsys):
    fast = video("in/a.mp4", rate=240, frames=12)
    assert convert("in", "--fps", "60", "-o", "out/") == convert("in", "--fps", "60", "--crf", "30") == 0
    assert Path("out/a_240fps.mp4").read_bytes() == fast.read_bytes() and len(read_luma("in/a_240fps.mp4")) == 12
    assert capsys.readouterr().err.count("faster than that already") == 2


def test_a_variable_rate_is_evened_out_though_its_mean_is_right():
    video("in/a.mp4", "-vf", "select='lt(n,30)+not(mod(n,3))'", "-fps_mode", "vfr", rate=90, frames=60)
    assert convert("in", "--fps", "60", "-o", "out/") == 0
    assert set(np.diff(read_times("out/a_60fps.mp4"))) == {Fraction(1, 60)}


@pytest.mark.parametrize("inputs", [["in"], ["in/a.mp4", *(f"in/b{number}.mp4" for number in range(30))]], ids=len)
def test_of_many_videos_one_is_written_before_the_next_is_opened(inputs, capsys):
    video("in/a.mp4"), Path("in/b0.mp4").touch()
    assert convert(*inputs, "-o", "out/") == 1
    said = capsys.readouterr().err
    assert said.index("Wrote") < said.index("b0.mp4")


def test_a_dry_run_lists_what_the_run_then_does(capsys):
    video("in/done.mp4")
    assert convert("in", "--fps", "60", "-o", "out/") == 0
    video("in/new/a.mkv"), video("in/new/a.wmv", rate=25), video("in/fast.mp4", rate=120), Path("in/a.txt").touch()
    os.utime("in/done.mp4")
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    assert convert("in", "--fps", "60", "-o", "out/", "--dry-run", "--report", "done.json") == 0
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before
    assert capsys.readouterr().out.replace(os.sep, "/").splitlines() == [
        "copy       in/fast.mp4 -> out/fast_120fps.mp4 (faster than that already)",
        "convert    in/new/a.mkv -> out/new/a_60fps.mkv (24 to 60 fps)",
        "convert    in/new/a.wmv -> out/new/a.wmv_60fps.mkv (25 to 60 fps)",
        "pass over  in/done.mp4 (done already)",
        "pass over  in/a.txt (not video)",
    ]
    assert convert("in", "--fps", "60", "-o", "out/") == 0
    assert set(files("out")) == {"done_60fps.mp4", "fast_120fps.mp4", "new/a_60fps.mkv", "new/a.wmv_60fps.mkv"}


def test_folders_of_one_name_stay_apart():
    folders = ["1/DCIM", "2/dcim", "old/2/DCIM", "clips"]
    for folder in folders:
        video(f"cards/{folder}/a.mp4")
    assert convert(*(f"cards/{folder}" for folder in folders), "-o", "out/") == 0
    assert set(files("out")) == {f"{name}/a_48fps.mp4" for name in ("1/DCIM", "cards/2/dcim", "old/2/DCIM", "clips")}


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


@needs_posix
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
