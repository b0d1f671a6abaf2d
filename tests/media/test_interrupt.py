import os
import signal
from io import BytesIO

import pytest
from clips import make_clip, moving_luma, write_y4m

from framefill.media import Request, open_source, plan_output
from framefill.media.reading.callbacks import open_through
from framefill.media.reading.demuxing import packets
from framefill.media.writing.encoding import NutWriter


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an alarm to stand in for Ctrl-C")
def test_ctrl_c_is_heard_while_the_encoder_is_busy(tmp_path):
    source = open_source(write_y4m(tmp_path / "clip.y4m", moving_luma(1, 720, 1280)))
    output = plan_output(source, tmp_path / "out.mkv", Request(rate=source.rate))
    unread, full = os.pipe()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with os.fdopen(unread, "rb"), os.fdopen(full, "wb", buffering=0) as pipe, pytest.raises(KeyboardInterrupt):
            writer, frame = NutWriter(pipe, output.encoder), next(source.frames())
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            writer.write(frame)
    finally:
        signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize("interrupt", [KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("after_bytes", [0, 100_000])
def test_an_interrupted_read_is_not_the_end_of_the_input(tmp_path, interrupt, after_bytes):
    data = BytesIO(make_clip(tmp_path / "in.nut", "-c:v", "rawvideo", frames=48).read_bytes())

    def read(size):
        if data.tell() >= after_bytes:
            raise interrupt
        return data.read(size)

    with pytest.raises(interrupt), open_through(read, container_options={"probesize": "32"}) as container:
        list(packets(container))
