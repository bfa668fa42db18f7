"""The viewer's server: on 127.0.0.1 only, behind a token, and a client of the daemon."""

import contextlib
import functools
import os
import secrets
import socket
import subprocess
import sys
import threading
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Route, WebSocketRoute

from loregraph.clients.viewer import api, live, ukb_routes
from loregraph.clients.viewer.assets import Assets
from loregraph.clients.viewer.guard import STATIC_PREFIX, Guard
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project

_USUAL_PORT = 8080
# A look far into the past parses that version of the code first.
_LEAST_TIMEOUT_S = 120.0
_STOP_PATIENCE_S = 3


class Viewer:
    """Listens from the moment that it is made, so its `url` can be given out at once."""

    def __init__(self, project: Project, port: int | None, timeout_s: float) -> None:
        listener = listen(_USUAL_PORT if port is None else port, or_any=port is None)
        self._listener, self.port = listener, listener.getsockname()[1]
        daemon = api.Daemon(project, max(timeout_s, _LEAST_TIMEOUT_S))
        token = secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{self.port}/?token={token}"
        self._guard = Guard(_app(daemon, token), token, self.port)
        config = uvicorn.Config(
            self._guard,
            lifespan="off",
            # A line of the access log would hold the token.
            access_log=False,
            log_config=None,
            log_level="critical",
            proxy_headers=False,
            server_header=False,
            ws_max_size=1024,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    def open_browser(self) -> None:
        """In a process of its own, so that nothing that a browser prints joins our output."""
        if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
            quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            url = f"http://127.0.0.1:{self.port}/?ticket={self._guard.ticket()}"
            command = [sys.executable, "-I", "-m", "webbrowser", "-t", url]
            subprocess.Popen(command, start_new_session=True, **quiet)

    def wait(self) -> None:
        self._thread.join()

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join(_STOP_PATIENCE_S)
        self._listener.close()


def listen(port: int, *, or_any: bool) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        if or_any:
            with contextlib.suppress(OSError):
                return socket.create_server(("127.0.0.1", 0))
        message = f"Cannot listen on port {port}: {error.strerror}. Choose another, or 0 for any."
        raise LoregraphError("port", message) from error


def _app(daemon: api.Daemon, token: str) -> Starlette:
    assets = Assets(STATIC_PREFIX + token)
    # A reload must not undo `daemon stop`.
    start_once = functools.cache(daemon.start)

    def page(_: Request) -> HTMLResponse:
        start_once()
        return assets.page(daemon.project.root.name)

    return Starlette(
        routes=[
            Route("/", page),
            *ukb_routes.routes(daemon),
            *api.routes(daemon),
            WebSocketRoute("/ws", functools.partial(live.follow, daemon.project)),
            Route(STATIC_PREFIX + token + "/{name:path}", assets.file),
        ]
    )
