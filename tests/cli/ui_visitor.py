"""Stands in for the browser that `framefill ui` starts in a network namespace: it previews, converts, and stops it."""

import fcntl
import json
import os
import signal
import socket
import struct
import sys
import time
from urllib.request import ProxyHandler, build_opener

SET_INTERFACE_FLAGS, UP = 0x8914, 1


def call(name, **values):
    return fetch(f"{page}api/{name}", json.dumps(values).encode()).read()


try:
    fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    fetch = build_opener(ProxyHandler({})).open
    page = fetch(sys.argv[1]).url
    job = {"video": json.loads(call("state"))["videos"][0]["id"], "form": {"options": {}}}
    call("preview", **job, at=0)
    call("convert", **job)
    while json.loads(call("state"))["jobs"][0]["state"] in ("waiting", "running"):
        time.sleep(0.05)
finally:
    os.kill(os.getppid(), signal.SIGTERM)
