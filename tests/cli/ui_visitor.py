"""Stands in for the browser that `framefill ui` starts in a network namespace: it previews, converts, and stops it."""

import json
import os
import signal
import sys
import time

from loopback import connect


def call(name, **values):
    return fetch(f"{page}api/{name}", json.dumps(values).encode()).read()


try:
    fetch = connect()
    page = fetch(sys.argv[1]).url
    job = {"video": json.loads(call("state"))["videos"][0]["id"], "form": {"options": {}}}
    call("preview", **job, at=0)
    call("convert", requests=[job])
    while json.loads(call("state"))["jobs"][0]["state"] in ("checking", "waiting", "running"):
        time.sleep(0.05)
finally:
    os.kill(os.getppid(), signal.SIGTERM)
