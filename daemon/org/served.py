"""Answers the organisation's questions, in a daemon that `org serve` has started on a mirror.

It tells its state on standard output, a line for each change, and stops when its input ends.
"""

import asyncio
import contextlib
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import msgspec
import nats.errors
from nats.aio.msg import Msg
from nats.js.errors import NoStreamResponseError

from loregraph.daemon.core.diagnostics import log_and_explain
from loregraph.daemon.org import streams
from loregraph.daemon.org.asking import ROLL_CALL
from loregraph.daemon.org.bus import Bus
from loregraph.daemon.org.member import Member
from loregraph.daemon.org.names import subject
from loregraph.daemon.org.questions import admitted, question_frame
from loregraph.daemon.org.shortlist import SOUNDING, Sounding
from loregraph.daemon.org.sounding import Sounder
from loregraph.events.replies import Found
from loregraph.events.requests.search import Recall, Search
from loregraph.events.support.errors import LoregraphError
from loregraph.events.wire import frames

SERVING = "serving"
_TELL_FIRST_WITHIN_S = 0.05
_TELL_EVERY_S = 2.0
_QUEUE = "loregraph"
_THREADS = 2
_MOST_WAITING = 64
_ANNOUNCE_EVERY_S = 3600.0
_LOOK_EVERY_S = 5.0


def begin_serving(
    member: Member,
    catch_up: Callable[[], None],
    respond: Callable[[bytes], bytes],
    sounder: Sounder,
    stop: Callable[[], None],
) -> None:
    def await_end() -> None:
        # Unbuffered, as a worker process or the interpreter's exit would wait for a buffer's lock.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as supervisor:
            supervisor.read()
        stop()

    def serve() -> None:
        try:
            _serve(member, catch_up, respond, sounder)
        except Exception as cause:
            print(log_and_explain(cause).message, flush=True)
        finally:
            stop()

    for work in (await_end, serve):
        threading.Thread(target=work, name="served", daemon=True).start()


def _serve(
    member: Member,
    catch_up: Callable[[], None],
    respond: Callable[[bytes], bytes],
    sounder: Sounder,
) -> None:
    """Returns when the connection's settings change; the supervisor then starts another daemon."""
    bus = member.asker().bus
    answerer = _Answerer(bus, member.repository(), respond, sounder)
    catch_up()
    member.settle()
    answerer.listen()
    told = ""
    while member.settings() and member.asker().bus is bus:
        troubles = [error.message for error in list(bus.troubles.values())]
        if told and not bus.client.is_connected:
            troubles = ["The connection to NATS is lost, and is being tried again."]
        state = troubles[0] if troubles else SERVING if answerer.is_serving else told
        if state != told:
            print(told := state, flush=True)
        time.sleep(_TELL_EVERY_S if told else _TELL_FIRST_WITHIN_S)


class _Answerer:
    """Servers of one repository are a queue group: NATS gives each question to one of them."""

    def __init__(
        self, bus: Bus, name: str, respond: Callable[[bytes], bytes], sounder: Sounder
    ) -> None:
        self._bus, self._name, self._respond, self._sounder = bus, name, respond, sounder
        self._is_announced = self._is_listening = False
        self._threads = ThreadPoolExecutor(_THREADS, "answer")
        self._waiting: set[asyncio.Task[None]] = set()
        self._under_way: dict[bytes, asyncio.Future[bytes]] = {}
        # At once, so that askers are told of it while it is being indexed.
        bus.keep("announcing", self._announce)

    @property
    def is_serving(self) -> bool:
        return self._is_announced and self._is_listening and self._bus.client.is_connected

    def listen(self) -> None:
        self._warm_up()
        self._bus.keep("answering", self._listen)

    def _warm_up(self) -> None:
        """A first question loads code and the model, which no asker should wait for."""
        frame = self._answer(question_frame(Search(query="error", limit=1)))
        found = msgspec.json.decode(frame).get("result", {}).get("results", [])
        for text in ("KeyError: 'the test fails'", *(hit["snippet"] for hit in found)):
            self._answer(question_frame(request := Recall(text=text)))
            self._answer(Sounding.of(request, lambda _: b"").frame())

    async def _announce(self) -> None:
        bus, reconnects = self._bus, self._bus.client.stats["reconnects"]
        try:
            await streams.announce(bus, self._name)
        except NoStreamResponseError:
            await streams.create_missing(bus)
            await streams.announce(bus, self._name)
        self._is_announced = True
        bus.troubles.pop("announcing", None)
        # And after a reconnection, as the server may have come back empty.
        client, due = bus.client, time.monotonic() + _ANNOUNCE_EVERY_S
        while time.monotonic() < due and client.stats["reconnects"] == reconnects:
            if client.is_closed:
                break
            await asyncio.sleep(_LOOK_EVERY_S)

    async def _listen(self) -> None:
        client = self._bus.client
        subscription = await self._bus.subscribe(subject("ask", self._name, "*"), _QUEUE)
        self._is_listening = True
        self._bus.troubles.pop("answering", None)
        try:
            while not client.is_closed:
                with contextlib.suppress(TimeoutError):
                    task = asyncio.create_task(
                        self._reply(await subscription.next_msg(_LOOK_EVERY_S))
                    )
                    self._waiting.add(task)
                    task.add_done_callback(self._waiting.discard)
        finally:
            self._is_listening = False

    async def _reply(self, message: Msg) -> None:
        # Else an asker could have us publish, with our permissions, on a subject of their choice.
        if not message.reply.startswith("_INBOX"):
            return
        if message.subject.endswith(f".{ROLL_CALL}"):
            reply = frames.encode_reply(Found(results=[]), msgpack=False)
        elif len(self._waiting) > _MOST_WAITING:
            reply = _refusal("busy")
        else:
            reply = await self._answering(message.data)
        with contextlib.suppress(nats.errors.Error):
            await self._bus.client.publish(message.reply, reply)

    def _answering(self, question: bytes) -> "asyncio.Future[bytes]":
        """A question that is repeated because we are slow must not make us slower."""
        if question not in self._under_way:
            loop = asyncio.get_running_loop()
            future = loop.run_in_executor(self._threads, self._answer, question)
            future.add_done_callback(lambda _: self._under_way.pop(question))
            self._under_way[question] = future
        return self._under_way[question]

    def _answer(self, question: bytes) -> bytes:
        """With no notes or messages, which may name this machine's paths."""
        try:
            envelope = frames.decode_request(question)
            if envelope.op == SOUNDING:
                if (promise := self._sounder.promise(Sounding.sent_in(envelope))) is None:
                    return _refusal("unknown")
                return frames.encode_reply(promise, msgpack=False)
            reply = msgspec.json.decode(self._respond(admitted(envelope)), type=frames.Reply)
        except Exception as cause:
            return _refusal(log_and_explain(cause).code)
        if reply.error:
            return _refusal(reply.error.code)
        found = msgspec.json.decode(reply.result, type=Found)
        found.notes = []
        most = self._bus.client.max_payload
        while len(frame := frames.encode_reply(found, msgpack=False)) > most:
            if found.leads:
                found.leads = []
            elif found.results:
                found.results, found.truncated = found.results[: len(found.results) // 2], True
            else:
                break
        return frame


def _refusal(code: str) -> bytes:
    return frames.encode_reply(
        LoregraphError(code, "The question was not answered."), msgpack=False
    )
