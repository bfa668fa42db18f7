"""Puts a question to every repository that is served."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import nats.errors

from loregraph.daemon.org import streams
from loregraph.daemon.org.bus import Bus, outcome
from loregraph.daemon.org.names import subject
from loregraph.daemon.org.questions import OrgQuery, question_frame
from loregraph.daemon.org.shortlist import Promise, Sounding, is_worth_sounding, shortlist
from loregraph.daemon.settings import OrgSettings
from loregraph.events.replies import Found, OrgStatus, Unanswered
from loregraph.events.requests.search import Recall
from loregraph.events.support.errors import LoregraphError
from loregraph.events.wire import frames
from loregraph.events.wire.merging import EVERY_REPOSITORY, merge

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


class _Refusal(NamedTuple):
    """Why there is no answer from a server that did reply."""

    reason: str


class _Heard(NamedTuple):
    answers: dict[str, Found]
    unanswered: list[Unanswered]
    passed_over: list[str]
    """They told how near their best match comes, and others came nearer."""


class Asker:
    def __init__(self, settings: OrgSettings) -> None:
        self.bus = Bus(settings)
        self._names: list[str] | None = None
        self._forbidden_until: dict[str, float] = {}

    def ask(
        self,
        request: OrgQuery,
        own: str,
        ask_own: Callable[[], Found],
        signed: Callable[[str], bytes],
    ) -> Found:
        """The asker's `own` repository answers here, with its private knowledge and its edits."""
        sounding = Sounding.of(request, signed).frame() if isinstance(request, Recall) else b""
        asking = self.bus.start(self._ask_all(request, question_frame(request), sounding, but=own))
        try:
            here = ask_own()
            answers, unanswered, passed_over = outcome(asking)
        finally:
            asking.cancel()
        merged = merge({own: here, **answers}, unanswered, request.limit)
        merged.repositories = sorted([*merged.repositories, *passed_over])
        if passed_over and all(one.results for one in answers.values()):
            merged.notes.append("More repositories may know of it. A higher --limit reads more.")
        if not (answers or unanswered):
            merged.notes.append("No other repository is served to you; see `loregraph org serve`.")
        return merged

    def status(self) -> OrgStatus:
        """The connection, and who answers."""
        answers, unanswered, _ = self.bus.run(self._ask_all(None, b"", b"", but=None))
        return OrgStatus(
            joined=True,
            servers=list(self.bus.settings.servers),
            connected=self.bus.client.is_connected,
            shares=list(self.bus.settings.repositories),
            served=sorted(answers),
            unanswered=[one for one in unanswered if one.repository != EVERY_REPOSITORY],
            problems=[one.reason for one in unanswered if one.repository == EVERY_REPOSITORY],
        )

    async def _ask_all(
        self, request: OrgQuery | None, question: bytes, sounding: bytes, but: str | None
    ) -> _Heard:
        """With no request, a roll call. A repository that the user may not read is not named."""
        bus = self.bus
        try:
            await bus.connected()
            if len(question) > bus.client.max_payload:
                raise LoregraphError("too_large", "The query is over NATS's `max_payload`.")
            listed = await self._served()
        except Exception as cause:
            return _Heard({}, [Unanswered(EVERY_REPOSITORY, bus.explained(cause).message)], [])
        now = time.monotonic()
        names = [n for n in listed if n != but and self._forbidden_until.get(n, 0) <= now]
        op, replies, passed_over = request.op if request else ROLL_CALL, {}, []
        fits = len(sounding) <= bus.client.max_payload
        if isinstance(request, Recall) and fits and is_worth_sounding(request, len(names)):
            replies = await self._ask_each(names, op, sounding, Promise)
            promises = {name: one for name, one in replies.items() if isinstance(one, Promise)}
            # One that cannot tell, as a server of an older release cannot, is asked in full.
            names = [name for name, one in replies.items() if isinstance(one, _Refusal)]
            names += shortlist(promises, request.limit)
            passed_over = [name for name in promises if name not in names]
        replies |= await self._ask_each(names, op, question, Found)
        answers = {name: reply for name, reply in replies.items() if isinstance(reply, Found)}
        reasons = {
            n: one.reason if isinstance(one, _Refusal) else one for n, one in replies.items()
        }
        silent = [Unanswered(name, one) for name, one in reasons.items() if isinstance(one, str)]
        return _Heard(answers, silent, passed_over)

    async def _ask_each(
        self, names: list[str], op: str, question: bytes, kind: type
    ) -> dict[str, Any]:
        asked = (self._ask_one(name, op, question, kind) for name in names)
        return dict(zip(names, await asyncio.gather(*asked), strict=True))

    async def _served(self) -> list[str]:
        """Questions need no JetStream, so the last list serves while that elects a leader."""
        if self._names is None:
            self._names = await streams.served(self.bus)
        else:
            with contextlib.suppress(TimeoutError, nats.errors.Error):
                self._names = await asyncio.wait_for(streams.served(self.bus), _LISTING_PATIENCE_S)
        return self._names

    async def _ask_one(self, name: str, op: str, question: bytes, kind: type) -> object:
        """Its answer, or why there is none; None if it is forbidden."""
        where = subject("ask", name, op)
        try:
            raw = await self.bus.permitted(where, self._first_reply(where, question))
            reply = msgspec.json.decode(raw, type=frames.Reply)
            if reply.error:
                return _Refusal(_REASONS.get(reply.error.code, "It failed; see its server's log."))
            return msgspec.json.decode(reply.result, type=kind)
        except LoregraphError:
            self._forbidden_until[name] = time.monotonic() + _FORBIDDEN_FOR_S
            return None
        except nats.errors.NoRespondersError:
            return "No server for it is ready."
        except (TimeoutError, nats.errors.Error):
            return f"It did not reply in {self.bus.settings.timeout_seconds:g} s."
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return _Refusal("This loregraph cannot read its reply.")

    async def _first_reply(self, where: str, question: bytes) -> bytes:
        """Asked again while it is awaited: NATS may have picked a server that hangs."""
        timeout_s, tries = self.bus.settings.timeout_seconds, []
        try:
            for _ in range(_TRIES):
                asking = self.bus.client.request(where, question, 2 * timeout_s)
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
