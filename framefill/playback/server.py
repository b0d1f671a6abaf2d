"""Serving virtual tracks to a player on this computer."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from threading import Lock, Thread, current_thread
from weakref import WeakSet

from framefill.errors import ReaderLeft
from framefill.playback.buffer import PlaybackBuffer
from framefill.playback.track import VirtualTrack

PATH = re.compile(r"/([\w-]+)/([0-9]{1,6})/(-?[0-9]{1,18})\.y4m", re.ASCII)  # secret, track, the clock's zero in µs
RANGE = re.compile(r"bytes=([0-9]{1,19})-")  # the only form that FFmpeg sends
FRAMES_BEFORE_START = 12
POLL_SECONDS = 0.05

Parts = tuple[list[memoryview], str]


class TrackServer(ThreadingHTTPServer):
    """A player reads one place at a time, so each request ends the work on the one before."""

    daemon_threads = True  # Closing waits for those that draw, and not for a client that is slow to ask.

    def __init__(self, track_of: Callable[[int], VirtualTrack | None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.track_of, self.secret = track_of, secrets.token_urlsafe()
        self.failure: Exception | None = None
        self._lock, self._is_closing = Lock(), False
        self._current: PlaybackBuffer[Parts] | None = None
        self._drawing = WeakSet[Thread]()

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own would ask a name server about this computer.

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/{self.secret}"

    @contextmanager
    def running(self) -> Iterator[None]:
        Thread(target=self.serve_forever, args=(POLL_SECONDS,), name="framefill-server", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                self._is_closing = True
                if self._current:
                    self._current.abandon()
            self.shutdown()
            self.server_close()
            for thread in list(self._drawing):
                thread.join()

    def stream(self, track: VirtualTrack, offset: int, write: Callable[[memoryview], object]) -> None:
        def send(frame: Parts) -> None:
            for part in frame[0]:
                write(part)
            track.drawing.counts[frame[1]] += 1

        with self._lock:
            if self._is_closing:
                return
            if self._current:
                self._current.abandon()
            buffer = self._current = track.drawing.buffer(send, FRAMES_BEFORE_START)
            self._drawing.add(current_thread())
        try:
            with suppress(ReaderLeft), closing(track.read(offset)) as frames:
                for frame in frames:
                    buffer.put(frame)
                    track.drawing.observe(buffer)
                buffer.finish()
        except Exception as error:  # It is raised again in the thread that waits for the player.
            self.failure = error
        finally:
            buffer.abandon()


class _Handler(BaseHTTPRequestHandler):
    server: TrackServer
    timeout = 5  # seconds, for the request to arrive

    def handle(self) -> None:
        with suppress(ConnectionError):  # A player hangs up whenever it seeks.
            super().handle()

    def do_GET(self) -> None:
        server, path = self.server, PATH.fullmatch(self.path)
        track = server.track_of(int(path[2])) if path and secrets.compare_digest(path[1], server.secret) else None
        if not (path and track):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        track = track.on_clock(Fraction(int(path[3]), 10**6))
        asked = RANGE.fullmatch(self.headers.get("Range", ""))
        offset, size = int(asked[1]) if asked else 0, track.size
        if offset >= size:
            self.send_error(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
            return
        self.send_response(HTTPStatus.PARTIAL_CONTENT if asked else HTTPStatus.OK)
        self.send_header("Content-Length", str(size - offset))
        if asked:
            self.send_header("Content-Range", f"bytes {offset}-{size - 1}/{size}")
        self.end_headers()
        self.connection.settimeout(None)  # The viewer may pause for any time.
        server.stream(track, offset, self.connection.sendall)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not news, and hold the secret."""
