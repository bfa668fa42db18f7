"""Puts a question to every repository that is served."""

import asyncio
import contextlib
import time

import msgspec
import nats.errors

from loregraph.daemon.org import streams
from loregraph.daemon.org.bus import Bus
from loregraph.daemon.org.names import subject
from loregraph.events.replies import Found, Unanswered
from loregraph.events.support.errors import LoregraphError
from loregraph.events.wire import frames
from loregraph.events.wire.merging import EVERY_REPOSITORY

ROLL_CALL = "ping"
_TRIES = 4
_LISTING_PATIENCE_S = 0.25
_FORBIDDEN_FOR_S = 60.0
_REASONS = {
    "bad_request": "It cannot take these options.",
    "busy": "It has too many requests.",
    "indexing": "It is still indexing.",
    "rebuilding": "It is still indexing.",
}

Gathered = tuple[dict[str, Found], list[Unanswered]]


class Asker:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._names: list[str] | None = None
        self._forbidden_until: dict[str, float] = {}

    async def ask(self, op: str, question: bytes, but: str | None) -> Gathered:
        """A repository that the user may not read is not even named."""
        bus = self._bus
        try:
            await bus.connected()
            if len(question) > bus.client.max_payload:
                raise LoregraphError("too_large", "The query is over NATS's `max_payload`.")
            listed = await self._served()
        except Exception as cause:
            return {}, [Unanswered(EVERY_REPOSITORY, bus.explained(cause).message)]
        now = time.monotonic()
        names = [n for n in listed if n != but and self._forbidden_until.get(n, 0) <= now]
        replies = await asyncio.gather(*(self._ask_one(name, op, question) for name in names))
        pairs = list(zip(names, replies, strict=True))
        answers = {name: reply for name, reply in pairs if isinstance(reply, Found)}
        return answers, [Unanswered(name, reply) for name, reply in pairs if isinstance(reply, str)]

    async def _served(self) -> list[str]:
        """Questions need no JetStream, so the last list serves while that elects a leader."""
        if self._names is None:
            self._names = await streams.served(self._bus)
        else:
            with contextlib.suppress(TimeoutError, nats.errors.Error):
                self._names = await asyncio.wait_for(streams.served(self._bus), _LISTING_PATIENCE_S)
        return self._names

    async def _ask_one(self, name: str, op: str, question: bytes) -> Found | str | None:
        """Its answer, or why there is none; None if it is forbidden."""
        where = subject("ask", name, op)
        try:
            raw = await self._bus.permitted(where, self._first_reply(where, question))
            reply = msgspec.json.decode(raw, type=frames.Reply)
            if reply.error:
                return _REASONS.get(reply.error.code, "It failed; see its server's log.")
            return msgspec.json.decode(reply.result, type=Found)
        except LoregraphError:
            self._forbidden_until[name] = time.monotonic() + _FORBIDDEN_FOR_S
            return None
        except nats.errors.NoRespondersError:
            return "No server for it is ready."
        except (TimeoutError, nats.errors.Error):
            return f"It did not reply in {self._bus.settings.timeout_seconds:g} s."
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return "This loregraph cannot read its reply."

    async def _first_reply(self, where: str, question: bytes) -> bytes:
        """Asked again while it is awaited: NATS may have picked a server that hangs."""
        timeout_s, tries = self._bus.settings.timeout_seconds, []
        try:
            for _ in range(_TRIES):
                asking = self._bus.client.request(where, question, 2 * timeout_s)
                tries.append(asyncio.create_task(asking))
                done, _ = await asyncio.wait(
                    tries, timeout=timeout_s / _TRIES, return_when=asyncio.FIRST_COMPLETED
                )
                if done:
                    return done.pop().result().data
            raise TimeoutError
        finally:
            for task in tries:
                task.cancel()
