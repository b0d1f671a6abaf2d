import pytest
from clips import make_clip

import framefill

JOBS = {
    "interpolate": lambda **options: framefill.interpolate("in.mkv", method="blend", **options),
    "evaluate": lambda **options: framefill.evaluate("in.mkv", methods=["blend"], **options),
    "find_scenes": lambda **options: framefill.find_scenes("in.mkv", **options),
    "pack": lambda **options: framefill.pack("in.mkv", "out.mkv", keep=0.6, method="blend", **options),
    "unpack": lambda **options: framefill.unpack(packed(), **options),
}


def packed():
    JOBS["pack"]()
    return "out.mkv"


@pytest.mark.parametrize("name", JOBS)
def test_an_observer_with_the_documented_signature_hears_each_job_begin(name, tmp_path, monkeypatch):
    heard = []

    class Listener(framefill.Observer):
        def begin(self, total, done):
            heard.append((total > 0, done))

    make_clip(tmp_path / "in.mkv")
    monkeypatch.chdir(tmp_path)
    JOBS[name](observer=Listener())
    assert set(heard) == {(True, 0)}
