"""Serves the console: its page, the robot's meshes, and the stop."""

import asyncio
import errno
import logging
import secrets
import signal
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Response
from fastapi.responses import PlainTextResponse
from nicegui import Client, app, ui

from gripstack.console.body import Body
from gripstack.console.guard import Guard, own_names
from gripstack.console.headline import sentence
from gripstack.console.page.tab import Tab
from gripstack.console.playhead import Replay
from gripstack.console.steering import Steering
from gripstack.errors import GripstackError

FIRST_PORT, PORTS = 8765, 50
MAX_PAGES = 20
STYLE = Path(__file__).with_name("browser") / "console.css"
ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">
<path d="M3 2v7h10V2M8 9v6" fill="none" stroke="#1f5fbf" stroke-width="2.5"/></svg>"""


def listen(port: int | None, network: bool) -> socket.socket:
    """A socket on loopback, or on every address. Without a port, it takes the first that is free from `FIRST_PORT`."""
    for each in range(FIRST_PORT, FIRST_PORT + PORTS) if port is None else [port]:
        try:
            return socket.create_server(("" if network else "127.0.0.1", each))
        except OSError as error:
            problem = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
    raise GripstackError(f"cannot listen on port {each}, since {problem}: give another with --port")


def serve(source: Steering | Replay, listener: socket.socket, network: bool, tell: Callable[[str], None]) -> None:
    """Serve until a signal comes. `tell` is given the page's address, as soon as that works."""
    token, body = secrets.token_hex(16), Body(source.subject)

    @ui.page("/", response_timeout=30)
    def page() -> Response | None:
        if sum(client.has_socket_connection for client in Client.instances.values()) >= MAX_PAGES:
            return PlainTextResponse(f"{MAX_PAGES} pages are open, which is the limit: close one.", 503)
        ui.add_css(STYLE)
        Tab(source, body)
        return None

    @app.get("/mesh/{number}")
    def mesh(number: int) -> Response:
        try:
            return Response(body.mesh(number), media_type="application/octet-stream")
        except GripstackError as error:
            return PlainTextResponse(str(error), 404)

    if isinstance(source, Steering):
        _serve_stop(source)
        app.on_shutdown(source.recorder.end)
    host = socket.gethostname() if network else "127.0.0.1"
    app.on_startup(lambda: tell(f"http://{host}:{listener.getsockname()[1]}/?token={token}"))
    logging.getLogger("nicegui").setLevel(logging.ERROR)  # it warns of a missing page by its address, token and all
    outer = FastAPI(openapi_url=None)
    ui.run_with(
        outer,
        mount_path=f"/{token}",
        favicon=ICON,
        language="en-US",
        tailwind=False,
        binding_refresh_interval=None,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    config = uvicorn.Config(
        Guard(outer, token, own_names(network)),
        log_level="warning",
        access_log=False,  # each line would have the token
        proxy_headers=False,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, server.handle_exit)  # uvicorn takes only the other two
    server.run([listener])


def _serve_stop(steering: Steering) -> None:
    """A request of its own, so that it works while the page's WebSocket is broken."""

    @app.post("/stop")
    async def stop() -> Response:
        try:
            await asyncio.wrap_future(steering.stop())
        except GripstackError as error:
            why = str(error).rpartition("cut the power if need be: ")[2]  # the page says that itself
            return PlainTextResponse(sentence(why), 503)
        return PlainTextResponse("stopped")
