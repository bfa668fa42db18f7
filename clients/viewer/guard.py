"""Lets in only the page that we opened: it has the token, and no other site speaks for it."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from loregraph.events.support.errors import LoregraphError

STATIC_PREFIX = "/static/"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
        self._tickets: set[str] = set()

    def ticket(self) -> str:
        """Buys the token once. It is for a command line, which other users can read."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = HTTPConnection(scope)
        if (refusal := self._refusal(request)) is None:
            app = self._app
            if self._has_ticket(request):
                self._tickets.remove(request.query_params["ticket"])
                app = RedirectResponse(f"/?token={self._token.decode()}", 303)
            await app(scope, receive, with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            status, code, message = refusal
            reply: Response = JSONResponse(LoregraphError(code, message).as_reply(), status)
            if "text/html" in request.headers.get("accept", ""):
                reply = PlainTextResponse(message, status)
            await reply(scope, receive, with_headers)

    def _has_ticket(self, request: HTTPConnection) -> bool:
        is_page = request.scope["type"] == "http"
        return is_page and request.query_params.get("ticket") in self._tickets

    def _refusal(self, request: HTTPConnection) -> tuple[int, str, str] | None:
        # A site can point its own name at 127.0.0.1, but cannot change the Host that it sends.
        if (host := request.headers.get("host", "").lower()) not in self._hosts:
            return 403, "forbidden", "This server answers only as 127.0.0.1 or localhost."
        if request.headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return 403, "forbidden", "This server answers only its own page."
        if self._has_ticket(request):
            return None
        # No cookie holds the token, as one would be sent to every other port of this machine.
        path = request.scope["path"]
        given = (
            request.query_params.get("token", ""),
            request.headers.get("authorization", "").removeprefix("Bearer "),
            path.removeprefix(STATIC_PREFIX).partition("/")[0],
        )
        if any(secrets.compare_digest(one.encode(errors="replace"), self._token) for one in given):
            return None
        advice = "Open the address that `loregraph view` printed. Its token is new each time."
        return 401, "unauthorised", advice
