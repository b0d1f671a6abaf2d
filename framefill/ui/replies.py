"""JSON in and out. It is all ASCII, which lets a file name that is not valid Unicode make the round trip."""

import json
from collections.abc import Awaitable, Callable, Iterator
from threading import Event
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from framefill.errors import FramefillError
from framefill.ui.failures import FieldError, explain
from framefill.ui.pictures import Lines

Endpoint = Callable[[Request], Awaitable[Response]]


def as_json(content: object, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")


def reporting(endpoint: Endpoint) -> Endpoint:
    """A failure becomes a line for the user."""

    async def reply(request: Request) -> Response:
        try:
            return await endpoint(request)
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            return as_json(
                {"error": explain(error), "field": error.field if isinstance(error, FieldError) else None}, 400
            )

    return reply


def calling(function: Callable[..., Any]) -> Endpoint:
    """The request's JSON holds the keywords of the `function`, which runs on a thread and returns JSON or a reply."""

    async def call(request: Request) -> Response:
        result = await run_in_threadpool(function, **await request.json())
        return result if isinstance(result, Response) else as_json(result)

    return reporting(call)


def check(stopping: Event) -> None:
    if stopping.is_set():
        raise FramefillError("framefill is stopping")


class Streamed(StreamingResponse):
    """One JSON object a line. The work that makes them ends when the page stops listening, or at `stopping`."""

    def __init__(self, lines: Lines, stopping: Event) -> None:
        super().__init__(self._encoded(), media_type="application/x-ndjson")
        self._lines, self._stopping = lines, stopping

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            await run_in_threadpool(self._lines.close)

    def _encoded(self) -> Iterator[str]:
        try:
            for line in self._lines:
                check(self._stopping)
                yield json.dumps(line) + "\n"
        except Exception as error:
            yield json.dumps({"error": explain(error)}) + "\n"
