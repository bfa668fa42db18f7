"""Passes HTTP requests on to the daemon, and its replies back as they are."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request as HttpRequest
from starlette.responses import Response
from starlette.routing import Route

from loregraph.clients.client.connection import Connection
from loregraph.events.requests.base import ReplyT, Request, parse_request
from loregraph.events.requests.catalog import REQUESTS
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request, explain
from loregraph.events.support.paths import Project
from loregraph.events.wire import frames
from loregraph.events.wire.daemon_lock import Presence

Endpoint = Callable[[HttpRequest], Awaitable[Response]]

READS = [kind for kind in REQUESTS.values() if kind.http == "GET"]
WRITES = [kind for kind in REQUESTS.values() if kind.http == "POST"]
_STATUSES = {"bad_request": 400, "bad_workflow": 400, "not_found": 404, "too_large": 413}
_STATUSES |= dict.fromkeys(("not_joined", "exists"), 409)
_STATUSES |= dict.fromkeys(
    ("indexing", "rebuilding", "busy", "no_daemon", "stopped", "timeout"), 503
)


class _RunningOnly(Connection):
    """It starts no daemon, so one that the user has stopped stays stopped."""

    def daemon(self) -> Presence:
        if presence := self.running_daemon():
            return presence
        raise LoregraphError("stopped", "The daemon is stopped.")


class Daemon:
    def __init__(self, project: Project, timeout_s: float) -> None:
        self.project, self._timeout_s = project, timeout_s

    async def call(self, request: Request[ReplyT]) -> ReplyT:
        return await run_in_threadpool(self.exchange, request, request.reply_type())

    def start(self) -> None:
        """A failure is left for the page to meet, which then shows it."""
        with contextlib.suppress(LoregraphError):
            Connection(self.project, self.project.root, self._timeout_s).daemon()

    def exchange(
        self,
        request: Request,
        reply: type[ReplyT],
        request_id: str | None = None,
        may_start: bool = True,
    ) -> ReplyT:
        """On a socket of its own, so that a slow answer holds up no other."""
        kind = Connection if may_start else _RunningOnly
        connection = kind(self.project, self.project.root, self._timeout_s)
        with contextlib.closing(connection):
            return connection.call(request, reply, request_id=request_id)


def routes(daemon: Daemon) -> list[Route]:
    def endpoint(kind: type[Request]) -> Endpoint:
        async def answer(http: HttpRequest) -> object:
            given = await _body(http) if http.method == "POST" else _query(http)
            request = parse_request(kind, given, strict=False)
            request_id, may_start = (
                http.headers.get("x-request-id"),
                "x-no-start" not in http.headers,
            )
            return await run_in_threadpool(
                daemon.exchange, request, msgspec.Raw, request_id, may_start
            )

        return as_json(answer)

    reads = [Route(f"/api/{kind.op}", endpoint(kind), methods=["GET", "POST"]) for kind in READS]
    return reads + [Route(f"/api/{kind.op}", endpoint(kind), methods=["POST"]) for kind in WRITES]


def as_json(answer: Callable[[HttpRequest], Awaitable[object]]) -> Endpoint:
    async def endpoint(http: HttpRequest) -> Response:
        try:
            reply, status = await answer(http), 200
        except Exception as cause:
            error = explain(cause)
            reply = error.as_reply()
            # A browser logs each status of 400 or more as an error, even an expected one.
            status = 200 if "x-errors-in-body" in http.headers else _STATUSES.get(error.code, 500)
        return Response(msgspec.json.encode(reply), status, media_type="application/json")

    return endpoint


def _query(http: HttpRequest) -> dict[str, Any]:
    found = {name: http.query_params.getlist(name) for name in http.query_params if name != "token"}
    return {name: values if values[1:] else values[0] for name, values in found.items()}


async def _body(http: HttpRequest) -> dict[str, Any]:
    body = bytearray()
    async for chunk in http.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            raise frames.too_large_request()
    try:
        return msgspec.json.decode(body or b"{}", type=dict[str, Any])
    except RecursionError as error:
        raise frames.too_deep() from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise bad_request(f"The body must be a JSON object: {error}.") from error
