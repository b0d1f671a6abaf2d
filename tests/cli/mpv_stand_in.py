"""Stands in for mpv in a network namespace, and reads the whole track. The real player's files are its own affair."""

import os
import sys

from loopback import connect

if "--list-options" not in sys.argv:
    assert connect()(f"{os.environ['FRAMEFILL_SERVER']}/0/0.y4m").read().count(b"FRAME\n") == 30
