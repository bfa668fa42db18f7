"""The connection to NATS, on a thread of its own. It never stops trying."""

import asyncio
import contextlib
import logging
import os
import re
import ssl
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import CancelledError, Future
from typing import Any, TypeVar

import nats.errors
import nats.js.errors
from nats.aio.client import Client
from nats.aio.subscription import Subscription

from loregraph.daemon.core.diagnostics import log_and_explain
from loregraph.daemon.settings import OrgSettings
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.spelling import ascii_name

logger = logging.getLogger(__name__)
T = TypeVar("T")

PATIENCE_S = 3.0
_RETRY_S = 1.0
_FORBIDDEN_RETRY_S = 30.0
_PING_S = 10
_REFUSED = "it refuses these credentials"
_DENIAL = re.compile(r'permissions violation for (publish|subscription) to "([^"]*)"')


class Bus:
    def __init__(self, settings: OrgSettings) -> None:
        self.settings, self.client = settings, Client()
        self.troubles: dict[str, LoregraphError] = {}
        """Why each duty last failed, until it works again."""
        self._cause, self._failures = "it has not answered yet", 0
        self._awaited: dict[asyncio.Future[None], str] = {}
        self._deaf_to: set[str] = set()
        self._is_closing = False
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run_loop, name="nats", daemon=True).start()
        self.start(self._stay_connected())

    def close(self) -> None:
        with contextlib.suppress(TimeoutError, LoregraphError, nats.errors.Error, OSError):
            self.start(self._shut_down()).result(PATIENCE_S)
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._loop.stop)

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop)
        except RuntimeError:
            work.close()
            raise _left() from None

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """For other threads."""
        return outcome(self.start(work))

    def keep(self, name: str, duty: Callable[[], Awaitable[object]]) -> Future[None]:
        """Do it whenever there is a connection, and again when it ends or fails."""

        async def again_and_again() -> None:
            while True:
                rest_s = _RETRY_S
                try:
                    await self.connected()
                    await duty()
                except Exception as cause:
                    # On a closed connection, the library turns a cancellation into an error.
                    if self._is_closing:
                        return
                    error = self.troubles[name] = self.explained(cause)
                    rest_s = _FORBIDDEN_RETRY_S if error.code == "forbidden" else rest_s
                await asyncio.sleep(rest_s)

        return self.start(again_and_again())

    async def connected(self) -> None:
        """Waits only until each server has been tried once."""
        deadline = self._loop.time() + PATIENCE_S
        while not self.client.is_connected:
            if self._failures >= len(self.settings.servers) or self._loop.time() > deadline:
                raise self.unreachable()
            await asyncio.sleep(0.01)

    def unreachable(self) -> LoregraphError:
        servers = ", ".join(self.settings.servers)
        return LoregraphError("unreachable", f"There is no connection to {servers}: {self._cause}.")

    async def permitted(self, subject: str, work: Awaitable[T]) -> T:
        """`work` publishes on `subject`. NATS tells of a refusal apart, and never replies."""
        denied, task = self._loop.create_future(), asyncio.ensure_future(work)
        self._awaited[denied] = subject.lower()
        try:
            await asyncio.wait((task, denied), return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            raise _forbidden("publish on", subject)
        finally:
            task.cancel()
            del self._awaited[denied]

    async def subscribe(self, subject: str, queue: str = "") -> Subscription:
        self._deaf_to.discard(subject.lower())
        subscription = await self.client.subscribe(subject, queue)
        try:
            await self.client.flush(int(PATIENCE_S))
            if subject.lower() in self._deaf_to:
                self._deaf_to.remove(subject.lower())
                raise _forbidden("subscribe to", subject)
        except BaseException:
            await self.unsubscribe(subscription)
            raise
        return subscription

    async def unsubscribe(self, subscription: Subscription) -> None:
        with contextlib.suppress(nats.errors.Error):
            await subscription.unsubscribe()

    def explained(self, cause: Exception) -> LoregraphError:
        if not isinstance(cause, nats.errors.Error | TimeoutError):
            return log_and_explain(cause)
        if not self.client.is_connected:
            return self.unreachable()
        if any(subject.startswith("_inbox") for subject in self._deaf_to):
            return _forbidden("get replies on", f"{inbox_of(self.settings)}.>")
        if isinstance(cause, nats.js.errors.APIError) and cause.description:
            return LoregraphError("unreachable", f"JetStream says: {cause.description}.")
        return LoregraphError(
            "unreachable", "JetStream does not answer. It is switched off, or has no leader."
        )

    def _run_loop(self) -> None:
        with contextlib.closing(self._loop):
            self._loop.run_forever()

    async def _shut_down(self) -> None:
        self._is_closing = True
        others = asyncio.all_tasks() - {asyncio.current_task()}
        if self.client.is_connected:
            await self.client.close()
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _stay_connected(self) -> None:
        """The library reconnects by itself, but gives up on some errors."""
        while True:
            closed = asyncio.Event()

            async def on_closed(closed: asyncio.Event = closed) -> None:
                closed.set()

            try:
                self.client = Client()
                options = _options(self.settings)
                await self.client.connect(**options, error_cb=self._on_error, closed_cb=on_closed)
                self._deaf_to.clear()
                await closed.wait()
            except Exception as cause:
                await self._on_error(cause)
                self._failures += len(self.settings.servers)
            await asyncio.sleep(_RETRY_S)

    async def _on_error(self, cause: Exception) -> None:
        if denial := _DENIAL.search(str(cause).lower()):
            if denial[1] == "subscription":
                self._deaf_to.add(denial[2])
            for denied, subject in self._awaited.items():
                if subject == denial[2] and not denied.done():
                    denied.set_result(None)
            return
        self._failures += 1
        # A server that refuses a login then hangs up, which tells nothing new.
        if isinstance(cause, ConnectionResetError) and self._cause == _REFUSED:
            return
        if (told := _told(cause)) != self._cause:
            logger.warning("NATS: %s", told)
            self._cause = told


def outcome(future: Future[T]) -> T:
    try:
        return future.result()
    except CancelledError:
        raise _left() from None


def inbox_of(settings: OrgSettings) -> str:
    """Under a user's name, so that permissions can keep others from reading their replies."""
    user = ascii_name(settings.user or "", "-")
    return settings.inbox or (f"_INBOX.{user}" if user else "_INBOX")


def _options(settings: OrgSettings) -> dict[str, Any]:
    creds, nkey, ca, cert, key = (
        path and os.path.expanduser(path)
        for path in (settings.creds, settings.nkey, settings.ca, settings.cert, settings.key)
    )
    for path in filter(None, (creds, nkey, ca, cert, key)):
        open(path, "rb").close()  # Neither library says which file it cannot read.
    tls = ssl.create_default_context(cafile=ca) if ca or cert else None
    if tls and cert:
        tls.load_cert_chain(cert, key, password=lambda: "")
    return {
        "servers": list(settings.servers),
        "name": "loregraph",
        "user": settings.user if settings.password else None,
        "password": settings.password,
        "token": settings.token,
        "user_credentials": creds,
        "nkeys_seed": nkey,
        "tls": tls,
        "inbox_prefix": inbox_of(settings),
        "max_reconnect_attempts": -1,
        "reconnect_time_wait": _RETRY_S,
        "ping_interval": _PING_S,
    }


def _told(cause: Exception) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({cause.verify_message}); see --ca"
    if isinstance(cause, ssl.SSLError):
        return f"TLS failed ({cause.reason or cause.strerror}); see --ca, --cert and --key"
    if isinstance(cause, TimeoutError):
        return "it does not answer"
    if isinstance(cause, ConnectionResetError):
        return "it hangs up, as it does on wrong credentials or a missing certificate"
    if isinstance(cause, ConnectionRefusedError):
        return "nothing listens there"
    if isinstance(cause, OSError) and cause.strerror:
        return f"{cause.filename}: {cause.strerror}" if cause.filename else cause.strerror
    if isinstance(cause, nats.errors.SecureConnWantedError):
        return "it does not offer TLS"
    said = str(cause).removeprefix("nats: ").strip("' .")[:200] or type(cause).__name__
    return _REFUSED if "authorization" in said.lower() else said


def _forbidden(action: str, subject: str) -> LoregraphError:
    return LoregraphError("forbidden", f"NATS does not permit this user to {action} {subject}.")


def _left() -> LoregraphError:
    return LoregraphError("unreachable", "The connection to NATS was closed meanwhile.")
