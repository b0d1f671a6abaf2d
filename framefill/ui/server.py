"""Starting and stopping the server."""

import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import uvicorn

from framefill.errors import FramefillError
from framefill.ui.guard import Guard
from framefill.ui.queue import Queue
from framefill.ui.routes import Routes
from framefill.ui.videos import Videos

LOOPBACK = "127.0.0.1"


class Addresses(NamedTuple):
    """Other users can read a browser's command line, so it gets an address that leads to the page only once."""

    page: str
    single_use: str


@contextmanager
def serving(start: Path | None = None, port: int = 0, workers: int | None = None) -> Iterator[Addresses]:
    """Serve the page, which begins at the file or folder `start`. Leaving the context stops all work."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise FramefillError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from error
    with listener, closing(Videos()) as videos, closing(Queue(workers, videos.tidy)) as queue:
        origin = f"http://{LOOPBACK}:{listener.getsockname()[1]}".removesuffix(":80")  # Browsers leave that port out.
        routes = Routes(videos, queue, start and start.absolute(), workers)
        guard = Guard(routes.app(), origin)
        config = uvicorn.Config(guard, log_level="critical", lifespan="off", ws="none", timeout_graceful_shutdown=5)
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield Addresses(f"{origin}/{guard.token}/", f"{origin}/{guard.ticket}/")
        finally:
            queue.stop()  # First, because Ctrl-C also ends the encoder, and that must not pass for a failure.
            routes.stopping.set()
            server.should_exit = True
            thread.join()
