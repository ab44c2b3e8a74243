"""Who may reach the console: only a browser that has the token, on a page that the console itself has served.

The token is the first part of every path. A cookie would also be sent to each other server on the same computer.
"""

import secrets
import socket
from collections.abc import Collection
from urllib.parse import parse_qs

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
NO_TOKEN = "This needs the whole address that gripstack printed, with its token. Each start makes a new one."
HEADERS = {
    # Vue compiles its templates in the page. Nothing comes from elsewhere, and no other page may frame this one.
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def own_names(network: bool) -> tuple[str, ...]:
    """The names by which a browser may call this computer, beside the address at which it has reached it."""
    name = socket.gethostname().lower()
    return (*LOOPBACK, name, f"{name}.local") if network else LOOPBACK


class Guard:
    """Stands before an app that is mounted at `/TOKEN`, for HTTP and WebSockets. `/?token=TOKEN` leads there."""

    def __init__(self, app: ASGIApp, token: str, names: Collection[str]) -> None:
        self._app, self._token, self._names = app, token, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._turn_away(scope)
        if answer and scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before it is accepted, which the server answers with 403
        else:
            await (answer or self._app)(scope, receive, send_with_headers)

    def _turn_away(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if not port.isdecimal():  # any port will do, since a tunnel's may differ
            name = host
        if name not in self._names and name != scope["server"][0]:
            return PlainTextResponse("The console does not answer to that host name: use its address.", 403)
        if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return PlainTextResponse("Another site's page may not use the console.", 403)
        if scope["path"] == "/" and self._is_token(parse_qs(scope["query_string"]).get(b"token", [b""])[0]):
            return RedirectResponse(f"/{self._token}/")
        if not self._is_token(scope["raw_path"][1:].partition(b"/")[0]):
            return PlainTextResponse(NO_TOKEN, 403)
        return None

    def _is_token(self, given: bytes) -> bool:
        return secrets.compare_digest(given, self._token.encode())
