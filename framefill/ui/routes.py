"""What the page can ask of the server."""

import json
import mimetypes
import os
from pathlib import Path
from threading import Event
from typing import Any

import anyio
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from framefill.errors import FramefillError
from framefill.jobs.describe import Description
from framefill.media.writing.containers import BY_SUFFIX
from framefill.settings.parsing import MOST_POINTS
from framefill.settings.timeline import DEFAULT_FACTOR
from framefill.ui import folders, options, orders, pictures
from framefill.ui.failures import blaming, reworded
from framefill.ui.orders import Order
from framefill.ui.queue import Queue
from framefill.ui.replies import Streamed, as_json, calling, check, reporting
from framefill.ui.typed import typed_path, unquoted
from framefill.ui.videos import Videos, length_with

Json = dict[str, Any]


class Routes:
    """Each of the `CALLS` is a method, which the page reaches by a POST to api/ and its name."""

    CALLS = (
        *("setup", "state", "browse", "make_folder", "add", "remove", "thumbnails", "cuts", "plan", "preview"),
        *("convert", "answer", "retry", "cancel", "dismiss", "reveal"),
    )

    def __init__(self, videos: Videos, queue: Queue, start: Path | None, workers: int | None) -> None:
        self._videos, self._queue, self._workers = videos, queue, workers
        self.stopping = Event()  # ends the requests that take long
        self._begins_with_browsing = bool(start and start.is_dir())
        self._folder = Path.cwd() if start is None else start if start.is_dir() else start.parent
        if start and not start.is_dir():
            videos.add(start)

    def app(self) -> Starlette:
        # Windows takes these from its registry, where they are often wrong, and browsers insist on them.
        for kind, suffix in {"text/javascript": ".js", "text/css": ".css", "image/svg+xml": ".svg"}.items():
            mimetypes.add_type(kind, suffix)
        return Starlette(
            routes=[
                *(Route(f"/api/{name}", calling(getattr(self, name)), methods=["POST"]) for name in self.CALLS),
                Route("/api/drop", reporting(self.drop), methods=["POST"]),
                Route("/api/poster", reporting(self.poster)),
                Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
            ]
        )

    def setup(self) -> Json:
        return {
            "options": options.catalogue(),
            "defaultFactor": DEFAULT_FACTOR,
            "mostRampPoints": MOST_POINTS,
            "endings": [*BY_SUFFIX, "/"],
            "places": folders.places(),
            "folder": str(self._folder),
            "beginsWithBrowsing": self._begins_with_browsing,
        }

    def state(self) -> Json:
        self._videos.notice_changes()
        return {"videos": [video.as_json() for video in self._videos], "jobs": [job.as_json() for job in self._queue]}

    def browse(self, path: str, inside: str | None = None) -> Json:
        """The path of a file gives its folder."""
        found = typed_path(path, Path(inside or self._folder)).resolve()
        return folders.listing(found.parent) | {"file": str(found)} if found.is_file() else folders.listing(found)

    def make_folder(self, name: str, inside: str) -> Json:
        (folder := Path(inside, unquoted(name))).mkdir(parents=True, exist_ok=True)
        return folders.listing(folder.resolve())

    def add(self, paths: list[str]) -> list[str]:
        return [self._videos.add(Path(path)).id for path in paths]

    async def drop(self, request: Request) -> Response:
        with self._videos.receiving(request.query_params["name"]) as path:
            async with await anyio.open_file(path, "wb") as file:
                async for block in request.stream():
                    check(self.stopping)
                    await file.write(block)
            # A long job resumes only if its input's time is the same.
            os.utime(path, ns=(modified := int(request.query_params["modified"]) * 10**6, modified))
            return as_json(self._videos.add(path, is_dropped=True).id)

    def remove(self, videos: list[str]) -> None:
        for video in videos:
            self._videos.remove(video)
        self._queue.tidy()

    async def poster(self, request: Request) -> Response:
        path = Path(json.loads(request.query_params["path"]))
        return Response(await run_in_threadpool(pictures.poster, path), media_type="image/jpeg")

    def thumbnails(self, video: str, times: list[float]) -> Response:
        return Streamed(pictures.thumbnails(self._described(video), times), self.stopping)

    def cuts(self, video: str, start: float) -> Response:
        return Streamed(pictures.cuts(self._described(video), start), self.stopping)

    def plan(self, video: str, form: Json) -> Json:
        """What the job would give. Its `start`, `end` and `cuts` are in seconds of the video, however they came."""
        order = Order.of(self._videos[video], form)
        with blaming(order.options, Path(order.input)):
            self._videos.retime(video, options.settings_of(order.options).input_fps)
        order, job = order.planned()
        source, cuts = job.source, () if job.cuts is None and job.settings.scenes == "none" else job.cuts
        length = length_with((carried.track for carried in job.output.carried), source)
        return {
            "name": job.output.path.name,
            "folder": str(job.output.path.parent),
            "command": order.command,
            "rate": float(job.timeline.rate),
            "duration": float(job.timeline.time_map.length(length)),
            "start": float(source.start),
            "end": source.end and float(source.end),
            "cuts": None if cuts is None else [float(source.start + cut) for cut in cuts],
            "notes": [*map(reworded, job.output.notes)],
            "warnings": [*map(reworded, job.output.warnings)],
        }

    def preview(self, video: str, form: Json, at: float, side: int = pictures.PREVIEW_SIDE) -> Response:
        job = orders.plan_preview(self._videos[video], form)
        return Streamed(pictures.preview(job, at, side, self._workers), self.stopping)

    def convert(self, requests: list[Json]) -> list[str]:
        """Each request has a `video` and its `form`."""
        wanted = [Order.of(self._videos[request["video"]], request["form"]) for request in requests]
        return [conversion.id for conversion in self._queue.add(wanted)]

    def answer(self, job: str, existing: str, for_all: bool = False) -> None:
        self._queue.answer(self._queue[job], existing, for_all)

    def retry(self, job: str) -> None:
        self._queue.retry(self._queue[job])

    def cancel(self, job: str) -> None:
        self._queue.cancel(self._queue[job])

    def dismiss(self, jobs: list[str]) -> None:
        for job in jobs:
            self._queue.remove(self._queue[job])

    def reveal(self, job: str) -> None:
        folders.reveal(Path(self._queue[job].order.output))

    def _described(self, video: str) -> Description:
        if description := self._videos[video].description:
            return description
        raise FramefillError("that video has not been read")
