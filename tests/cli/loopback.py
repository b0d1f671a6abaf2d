"""For the stand-ins that reach framefill's own servers in a network namespace."""

import fcntl
import socket
import struct
from urllib.request import ProxyHandler, build_opener

SET_INTERFACE_FLAGS, UP = 0x8914, 1


def connect():
    """Bring the namespace's loopback up, and return a function that opens a URL."""
    fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    return build_opener(ProxyHandler({})).open
