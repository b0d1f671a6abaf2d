import signal
import subprocess
import sys
from pathlib import Path

import pytest

from framefill.errors import FramefillError
from framefill.media.writing.destination import Destination
from framefill.media.writing.naming import Naming
from framefill.media.writing.path_guard import PathGuard

OLD = {"00000001.png": "old", "00000002.png": "old", "00000003.png": "old", "notes.txt": "mine"}
NEW = {"00000001.png": "new", "00000002.png": "new"}
MOVES = 4


def swap(folder, monkeypatch, step, mishap):
    """Replace OLD by NEW, with a mishap before the move `step`."""
    for name, text in OLD.items():
        (folder / name).write_text(text)
    moves, replace = [], Path.replace

    def move(source, target):
        moves.append(source)
        if len(moves) == step + 1:
            mishap()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", move)
    destination = Destination(folder, overwrite=True, naming=Naming(".png"))
    with destination.reporting(), destination.scratch() as finished:
        for name, text in NEW.items():
            (finished / name).write_text(text)
        destination.publish(finished)


def texts(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.mark.parametrize("step", range(MOVES))
def test_ctrl_c_waits_for_the_swap_of_images(tmp_path, monkeypatch, step):
    with pytest.raises(KeyboardInterrupt):
        swap(tmp_path, monkeypatch, step, lambda: signal.raise_signal(signal.SIGINT))
    assert texts(tmp_path) == OLD | NEW


@pytest.mark.parametrize("step", range(MOVES))
def test_a_swap_that_fails_puts_the_old_images_back(tmp_path, monkeypatch, step):
    def refuse():
        raise PermissionError("a viewer has it open")

    with pytest.raises(FramefillError, match="cannot be written"):
        swap(tmp_path, monkeypatch, step, refuse)
    assert texts(tmp_path) == OLD


OWNER = """
import pathlib, sys
from framefill.media.scratch import scratch
with scratch(pathlib.Path(sys.argv[1])) as folder:
    (folder / "pictures").touch()
    print(folder / "pictures", flush=True)
    input()
"""


def save(path):
    with Destination(path, overwrite=True).saving() as file:
        file.touch()


def test_a_scratch_folder_is_removed_once_its_owner_is_dead(tmp_path):
    (tmp_path / ".framefill-notes").mkdir()
    command = [sys.executable, "-c", OWNER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        pictures = Path(owner.stdout.readline().strip())
        save(tmp_path / "out")
        assert pictures.is_file()
        owner.kill()
        owner.wait()
    save(tmp_path / "out")
    assert {path.name for path in tmp_path.iterdir()} == {".framefill-notes", "out"}


def test_a_scratch_folder_outlives_another_job_of_the_same_process(tmp_path):
    with Destination(tmp_path / "first", overwrite=False).scratch() as folder:
        save(tmp_path / "second")
        assert folder.is_dir()


def test_results_are_not_made_in_a_private_folder(tmp_path):
    (ordinary := tmp_path / "ordinary").mkdir()
    with Destination(tmp_path / "out", overwrite=False).scratch() as folder:
        assert folder.stat().st_mode == folder.parent.stat().st_mode == ordinary.stat().st_mode


def test_names_that_differ_in_case_clash_only_where_they_are_one_file(tmp_path):
    footprint = PathGuard()
    footprint.write(tmp_path / "clip.mp4", "the first")
    try:
        footprint.write(tmp_path / "Clip.mp4", "the second")
        clash = False
    except FramefillError:
        clash = True
    (tmp_path / "clip.mp4").touch()
    assert clash == (tmp_path / "Clip.mp4").exists()
