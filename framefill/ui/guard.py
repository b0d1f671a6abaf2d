"""Who may use the server. It reads and writes the user's files, so that is only the page which has its address.

The token is the first part of every path. A cookie would also be sent to any other server on this computer.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
REFUSAL = "This is not framefill's current address. Open the one that `framefill ui` printed in its terminal."


class Guard:
    """Passes requests under `token` on to the `app`. The first request under `ticket` is sent there."""

    def __init__(self, app: ASGIApp, origin: str) -> None:
        self._app, self._origin = app, origin
        self.token, self.ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._turn_away(scope) or self._app)(dict(scope, root_path=f"/{self.token}"), receive, send_with_headers)

    def _turn_away(self, scope: Scope) -> Response | None:
        headers, given = Headers(scope=scope), scope["path"].removeprefix("/").partition("/")[0].encode()
        if f"http://{headers.get('host')}" == headers.get("origin", self._origin) == self._origin:
            if secrets.compare_digest(given, self.token.encode()):
                return None
            if secrets.compare_digest(given, self.ticket.encode()):
                self.ticket = secrets.token_urlsafe(24)
                return RedirectResponse(f"/{self.token}/", 303)
        return PlainTextResponse(REFUSAL, 403)
