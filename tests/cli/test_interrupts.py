"""A Ctrl-C is never lost, and never raised where that would do harm."""

import subprocess
import sys

import pytest

SWALLOWING = """
import signal

def swallow():
    try:
        signal.raise_signal(signal.{stop})
    except KeyboardInterrupt:
        print("swallowed")
"""
PLACES = {
    "import": "import swallows_on_import",
    "compiler": """
import numba
from swallowing import swallow

numba.extending.overload(swallow)(lambda: swallow() or (lambda: None))
numba.njit(lambda: swallow())()
""",
}
PROGRAM = """
import time
from framefill.cli.interrupts import handle_interrupts

handle_interrupts()
try:
    exec({place!r})
    time.sleep(20)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize(("place", "stop"), [("import", "SIGINT"), ("import", "SIGTERM"), ("compiler", "SIGINT")])
def test_a_signal_waits_until_fragile_code_has_returned(tmp_path, place, stop):
    (tmp_path / "swallowing.py").write_text(SWALLOWING.format(stop=stop))
    (tmp_path / "swallows_on_import.py").write_text("from swallowing import swallow\nswallow()")
    (tmp_path / "program.py").write_text(PROGRAM.format(place=PLACES[place]))
    done = subprocess.run([sys.executable, tmp_path / "program.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("interrupted\n", "")
