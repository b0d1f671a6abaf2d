import os
import re
import shutil
import subprocess
import sys

import av
import pytest
from clips import decoded, make_clip
from long_clips import UNEVEN, Listener, content, long_clip, unbroken

import framefill
from framefill.jobs.chunked.fingerprint import BLOCK_BYTES, file_digest, fingerprint, package_digest
from framefill.jobs.job import plan_job
from framefill.media import open_source

CHUNK, WHOLE = 20, 80  # Output frames, at the default factor.
IN_LAST_CHUNK = 65
QUICK = {"method": "blend", "quality": "fast"}  # test_chunks.py compares the other methods' frames.


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return long_clip(tmp_path_factory.mktemp("long") / "in.mp4")


@pytest.fixture(scope="module")
def expected(source):
    return unbroken(source, **QUICK)


@pytest.fixture
def output(tmp_path):
    (tmp_path / "results").mkdir()
    return tmp_path / "results" / "out.mp4"


def run(source, output, observer=None, **options):
    observer = observer or Listener()
    framefill.interpolate(source, output, lossless=True, observer=observer, **QUICK | options)
    assert list(output.parent.iterdir()) == [output]
    return observer


def ctrl_c():
    raise KeyboardInterrupt


def interrupt(source, output, after, **options):
    with pytest.raises(KeyboardInterrupt):
        run(source, output, Listener(after, ctrl_c), **options)
    assert not output.exists()


def test_a_variable_rate_survives_the_join_even_where_a_chunk_is_empty(tmp_path, output):
    source = long_clip(tmp_path / "in.mp4", *UNEVEN, rate=4)
    interrupt(source, output, 40, factor=1)
    assert run(source, output, factor=1).done_before > 0
    assert content(output) == unbroken(source, factor=1, **QUICK)


KILLED_RUN = """
import sys, threading
from pathlib import Path

import psutil
from long_clips import Listener

import framefill
from framefill.media.writing.destination import Destination

source, output, when = sys.argv[1:]
die = psutil.Process().kill


def watch_for_the_join():
    while not any(Path(output + ".framefill").glob("*/*/unfinished")):
        pass
    die()


if when == "join":
    listener = Listener(80, threading.Thread(target=watch_for_the_join, daemon=True).start)
    Destination.publish = lambda *_: threading.Event().wait(60)  # It cannot win the race.
else:
    listener = Listener(int(when), die)
framefill.interpolate(source, output, lossless=True, observer=listener, method="blend", quality="fast")
"""


@pytest.mark.parametrize(("when", "saved"), [(10, 0), (IN_LAST_CHUNK, 3 * CHUNK), ("join", WHOLE)])
def test_after_a_kill_the_same_job_does_only_the_rest(source, expected, output, when, saved):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_RUN, source, output, str(when)], env=environment, capture_output=True
    )
    assert killed.returncode != 0 and b"Traceback" not in killed.stderr
    assert not output.exists()
    heard = run(source, output)
    assert (heard.done_before, heard.made) == (saved, WHOLE - saved)
    assert ["Resuming" in message for message in heard.messages] == [True] * (saved > 0)
    assert content(output) == expected


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*-00001.mp4", lambda data: data[: len(data) // 2]),
        ("*-00001.mp4", lambda data: data[:2000] + bytes(64) + data[2064:]),
        ("*-00001.mp4", None),
        ("*-00001.done", lambda data: b""),
    ],
    ids=["cut short", "zeroed", "deleted", "empty receipt"],
)
def test_a_damaged_chunk_is_made_again(source, expected, output, pattern, damage):
    interrupt(source, output, IN_LAST_CHUNK)
    (file,) = output.with_name("out.mp4.framefill").glob(pattern)
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    assert run(source, output).made == 2 * CHUNK
    assert content(output) == expected


def test_a_chunk_that_is_lost_while_the_job_runs_is_made_again(source, expected, output):
    heard = run(source, output, Listener(IN_LAST_CHUNK, lambda: next(output.parent.glob("*/*-00001.mp4")).unlink()))
    assert heard.made == WHOLE + CHUNK
    assert content(output) == expected


@pytest.mark.parametrize("when", [CHUNK + 1, WHOLE], ids=["in a chunk", "in the join"])
def test_after_a_full_disk_the_job_carries_on(source, expected, output, when):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # The next FFmpeg inherits this limit. It leaves room for receipts.
    heard = Listener(when, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1])))
    try:
        with pytest.raises(framefill.FramefillError, match=r"out\.mp4: cannot be written"):
            run(source, output, heard)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "kept in out.mp4.framefill" in heard.messages[-1] and not output.exists()
    assert run(source, output).done_before == min(when - 1 + CHUNK, WHOLE)
    assert content(output) == expected


def test_an_input_that_changes_while_the_job_runs_gives_no_result(source, tmp_path, output):
    source = shutil.copy(source, tmp_path)
    with pytest.raises(framefill.FramefillError, match="input changed"):
        run(source, output, Listener(CHUNK + 1, lambda: os.utime(source, (0, 0))))
    assert not any(output.parent.iterdir())


def test_the_content_of_a_list_of_cuts_is_part_of_the_job(source, output, tmp_path):
    def fingerprint_with_cut_at(frame):
        (cuts := tmp_path / "cuts.json").write_text(f"[{frame}]")
        return fingerprint(plan_job(source, output, framefill.Settings(cuts=cuts), overwrite=False))

    assert fingerprint_with_cut_at(5) == fingerprint_with_cut_at(5) != fingerprint_with_cut_at(6)


def test_images_resume_with_the_result_in_their_own_folder(tmp_path):
    make_clip(tmp_path / "%03d.png", frames=60)
    output, options = tmp_path / "out.mkv", {"input_fps": 2, **QUICK}
    interrupt(tmp_path, output, 41, **options)
    framefill.interpolate(tmp_path, output, lossless=True, observer=(heard := Listener()), **options)
    assert (heard.done_before, len(decoded(output))) == (40, 120)


def test_a_changed_image_starts_the_job_afresh_even_if_its_size_and_time_are_kept(tmp_path):
    make_clip(tmp_path / "%03d.bmp", frames=24)
    output, options = tmp_path / "out.mkv", {"input_fps": 1, **QUICK}
    interrupt(tmp_path, output, CHUNK + 1, **options)
    before = (image := tmp_path / "003.bmp").stat()
    image.write_bytes((tmp_path / "020.bmp").read_bytes())
    os.utime(image, ns=(before.st_atime_ns, before.st_mtime_ns))
    framefill.interpolate(tmp_path, output, lossless=True, observer=(heard := Listener()), **options)
    frames = [frame.to_ndarray(format="rgb24") for frame in decoded(output)]
    assert heard.done_before == 0 and (frames[2 * 2] == frames[2 * 19]).all()


def test_only_the_images_in_use_are_part_of_the_job(tmp_path, monkeypatch):
    monkeypatch.setattr("framefill.jobs.job.NEIGHBOURS", 1)
    make_clip(tmp_path / "%d.bmp", frames=5)
    job = plan_job(tmp_path, tmp_path / "out.mkv", framefill.Settings.parse(input_fps=1, start=2, end=3), False)
    counted = []
    for image in sorted(tmp_path.iterdir()):
        before = fingerprint(job)
        image.write_bytes(image.read_bytes() + b"more")
        counted.append(fingerprint(job) != before)
    assert counted == [False, True, True, True, False]


def test_every_byte_of_a_large_image_counts(tmp_path):
    size, digests = BLOCK_BYTES * 7 // 2, set()
    places = [*range(0, size, BLOCK_BYTES // 4), size - 1]
    for place in places:
        (tmp_path / "image").write_bytes(bytes(place) + b"x" + bytes(size - place - 1))
        digests.add(file_digest(tmp_path / "image"))
    assert len(digests) == len(places)


def test_the_build_is_told_by_code_and_data_but_not_by_caches_or_its_place(tmp_path):
    def build(changes):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        for name, text in ({"a/code.py": "1", "b/c/weights.npz": "1"} | changes).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return package_digest(folder)

    assert build({}) == build({"a/__pycache__/kernel.nbi": "", ".DS_Store": ""})
    assert len({build({}), build({"a/code.py": "2"}), build({"b/c/weights.npz": "2"})}) == 3


@pytest.mark.parametrize("stem", ["a" * 250, "é" * 125], ids=["plain", "two bytes each"])
def test_an_output_with_the_longest_of_names_resumes(source, output, stem):
    output, options = output.with_stem(stem), {"end": 22}
    interrupt(source, output, CHUNK + 1, **options)
    assert run(source, output, **options).done_before == CHUNK


def test_a_folder_for_images_holds_its_own_work(source, output):
    folder = output.parent
    with pytest.raises(KeyboardInterrupt):
        framefill.interpolate(source, folder, fps=1, **QUICK, observer=Listener(11, ctrl_c))
    assert list(folder.parent.iterdir()) == [folder]
    framefill.interpolate(source, folder, fps=1, **QUICK, observer=(heard := Listener()))
    assert (heard.done_before, sorted(folder.iterdir())) == (10, [folder / f"{n:08}.png" for n in range(1, 41)])


def test_other_files_in_the_work_folder_are_left_alone(source, output):
    (folder := output.with_name("out.mp4.framefill")).mkdir()
    (notes := folder / "framefill-notes.txt").touch()
    framefill.interpolate(source, output, fps=1, **QUICK)
    assert list(folder.iterdir()) == [notes]


@pytest.mark.parametrize("making", [[], UNEVEN], ids=["even", "uneven"])
def test_a_recording_that_cannot_be_sought_resumes_too(tmp_path, output, making):
    source = long_clip(tmp_path / "in.ts", *making, "-frames:v", 60, rate=4)
    source.write_bytes(2 * source.read_bytes())  # Its clock jumps back.
    assert not open_source(source).seekable
    output, options = output.with_suffix(".ts"), {"factor": 1.5, **QUICK}
    interrupt(source, output, 130, **options)
    assert run(source, output, **options).done_before > 0
    assert content(output) == unbroken(source, **options)


@pytest.mark.parametrize("change", ["input", "settings", "version", "code"])
def test_a_changed_job_starts_afresh(source, tmp_path, output, monkeypatch, change):
    source = shutil.copy(source, tmp_path)
    interrupt(source, output, CHUNK + 1)
    if change == "input":
        long_clip(source, "-vf", "hflip")
    if change == "version":
        monkeypatch.setattr(framefill, "__version__", "99.0")
    if change == "code":
        monkeypatch.setattr("framefill.jobs.chunked.fingerprint.package_digest", lambda folder: "edited")
    heard = run(source, output, grain=change != "settings")
    assert heard.made == WHOLE
    assert "afresh" in heard.messages[0]


def test_a_failure_before_the_first_chunk_leaves_nothing(source, output):
    interrupt(source, output, 5)
    assert not any(output.parent.iterdir())


def test_a_second_run_at_the_same_output_is_turned_away(source, expected, output):
    def intrude():
        with pytest.raises(framefill.FramefillError, match="another run"):
            framefill.interpolate(source, output, factor=3, overwrite=True, lossless=True)

    assert run(source, output, Listener(CHUNK + 1, intrude)).after is None
    assert content(output) == expected


def test_a_warning_outlives_the_run_that_found_it(source, tmp_path, output):
    data = bytearray(source.read_bytes())
    with av.open(source) as container:
        for packet in list(container.demux(video=0))[5:36:30]:
            data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    (damaged := tmp_path / "damaged.mp4").write_bytes(data)
    interrupt(damaged, output, IN_LAST_CHUNK)
    (warning,) = framefill.interpolate(damaged, output, lossless=True, **QUICK).warnings
    assert re.search(r"damaged frames between 0:0.* and 0:3", warning)
