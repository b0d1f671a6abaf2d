import pytest
from clips import make_clip
from long_clips import Listener, long_clip

import framefill
from framefill.jobs.chunked.store import discard_chunks


def stopping(error, after):
    def stop():
        raise error

    return Listener(after, stop)


@pytest.mark.parametrize(("making", "after"), [(make_clip, 5), (long_clip, 50)], ids=["whole", "in chunks"])
def test_a_cancelled_job_leaves_nothing_and_spares_the_old_file(tmp_path, making, after):
    source, output = making(tmp_path / "in.mkv"), tmp_path / "out.mkv"
    output.write_text("old")
    with pytest.raises(framefill.Cancelled):
        framefill.interpolate(source, output, overwrite=True, observer=stopping(framefill.Cancelled, after))
    assert (set(tmp_path.iterdir()), output.read_text()) == ({source, output}, "old")


def test_the_chunks_of_an_interrupted_job_stay_until_they_are_discarded(tmp_path):
    source, output = long_clip(tmp_path / "in.mkv"), tmp_path / "out.mkv"
    with pytest.raises(KeyboardInterrupt):
        framefill.interpolate(source, output, observer=stopping(KeyboardInterrupt, 50))
    assert any(tmp_path.glob("out.mkv.framefill/*.done"))
    discard_chunks(output)
    assert list(tmp_path.iterdir()) == [source]
