"""ROUTER for requests and PUB for the newest position. Only the serving thread touches them."""

import collections
import contextlib
import json
import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import zmq

from loregraph.daemon.core.peers import Message, Peers
from loregraph.daemon.core.worker import Stopping
from loregraph.events.support import limits
from loregraph.events.support.errors import bad_request, explain
from loregraph.events.support.files import signature
from loregraph.events.wire import frames

Respond = Callable[[bytes], bytes]

_HEARTBEAT_S = 1.0
_HANDLER_THREADS = 16
_RETRY_S = (0.001, 0.25)
_DESCRIPTORS = 10_240
_DRAIN_PATIENCE_S = 10.0
_LINGER_MS = 500


class Server:
    def __init__(self, stem: Path) -> None:
        self._files = (f"{stem}.sock", f"{stem}.pub")
        self.endpoint, self.announce = (f"ipc://{file}" for file in self._files)
        _allow_many_clients()
        self._context = zmq.Context()
        self._router = self._context.socket(zmq.ROUTER)
        # An oversized request gets a refusal; a far larger one only loses its connection.
        self._router.maxmsgsize = 4 * limits.REQUEST_BYTES
        self._router.rcvhwm = self._router.sndhwm = 16
        # Otherwise a reply for which its client has no room yet is dropped, silently.
        self._router.router_mandatory = True
        self._publisher = self._context.socket(zmq.XPUB)
        # It tells of each new subscriber, who then need not wait for a heartbeat.
        self._publisher.xpub_verbose = True
        self._announced: dict[str, int] | None = None
        self._publisher.sndhwm = 16
        # Subscribers send only their greeting and an empty prefix.
        self._publisher.maxmsgsize = 1024
        self._router.bind(self.endpoint)
        self._publisher.bind(self.announce)
        self._bound = [signature(file) for file in self._files]
        self._wake_read, self._wake_write = os.pipe()
        os.set_blocking(self._wake_write, False)
        self._pool = ThreadPoolExecutor(_HANDLER_THREADS, "handler")
        self._outbox: collections.deque[tuple[Message, bytes]] = collections.deque()
        self._accepted: list[Message] = []
        self._peers = Peers(self._accepted.append, self._send)
        self._retry_s = _RETRY_S[0]
        self.is_stopping = self._is_interrupted = self.has_subscribers = False
        self.requests = 0
        """How many have come."""
        self._poller = zmq.Poller()
        self._poller.register(self._router, zmq.POLLIN)
        self._poller.register(self._publisher, zmq.POLLIN)
        self._poller.register(self._wake_read, zmq.POLLIN)

    def wake(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._wake_write, b".")

    def stop(self) -> None:
        """Safe from any thread, and from a signal handler."""
        self.is_stopping = True
        self.wake()

    def interrupt(self) -> None:
        """Have `serve` return. Requests wait until it is called again."""
        self._is_interrupted = True
        self.wake()

    def is_quiet(self) -> bool:
        return not (self._peers.is_working or self._peers.is_held_up or self._router.poll(0))

    def is_reachable(self) -> bool:
        """False once a cleaner of /tmp has removed a socket."""
        return all(map(os.path.exists, self._files))

    def serve(
        self,
        respond: Respond,
        announcement: Callable[[], dict[str, int]],
        is_needed: Callable[[], bool],
    ) -> None:
        next_beat = 0.0
        while not (self.is_stopping or self._is_interrupted):
            self._exchange(respond, max(next_beat - time.monotonic(), 0))
            if beat := time.monotonic() >= next_beat:
                next_beat = time.monotonic() + _HEARTBEAT_S
                # Not `|=`, which would undo a stop that comes during the check.
                if not is_needed():
                    self.stop()
            if (news := announcement()) != self._announced or beat:
                self._announced = news
                self._publisher.send(json.dumps(news).encode())
        self._is_interrupted = False

    def drain(self, respond: Respond) -> None:
        """Answer the requests that were accepted, and refuse newer ones."""
        deadline = time.monotonic() + _DRAIN_PATIENCE_S
        while self._peers.is_working and time.monotonic() < deadline:
            self._exchange(respond, 0.1)
        # A client that is behind gets a moment to read, and no more.
        deadline = time.monotonic() + _LINGER_MS / 1000
        while (self._peers.is_working or self._peers.is_held_up) and time.monotonic() < deadline:
            self._exchange(respond, 0.1)

    def rebind(self) -> None:
        for socket, file in zip((self._router, self._publisher), self._files, strict=True):
            if not os.path.exists(file):
                socket.bind(f"ipc://{file}")
        self._bound = [signature(file) for file in self._files]

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._context.destroy(linger=_LINGER_MS)
        # If the repository was deleted and made anew, these paths are another daemon's by now.
        for file, bound in zip(self._files, self._bound, strict=True):
            if signature(file) == bound:
                Path(file).unlink(missing_ok=True)

    def _exchange(self, respond: Respond, timeout_s: float) -> None:
        if self._peers.is_held_up:
            # A ROUTER cannot be polled for one client's room.
            timeout_s = min(timeout_s, self._retry_s)
        ready = dict(self._poller.poll(int(timeout_s * 1000) + 1))
        if self._wake_read in ready:
            os.read(self._wake_read, 4096)
        if self._publisher in ready:
            # It tells of leaving only when the last one leaves.
            self.has_subscribers = not self._publisher.recv().startswith(b"\0")
            self._announced = None
        while self._outbox:
            self._peers.finish(*self._outbox.popleft())
        if self._router in ready:
            self._accept(self._router.recv_multipart())
        soonest, latest = _RETRY_S
        self._retry_s = soonest if self._peers.advance() else min(2 * self._retry_s, latest)
        for request in self._accepted:
            self._pool.submit(self._answer, respond, request)
        self._accepted.clear()

    def _accept(self, parts: list[bytes]) -> None:
        self.requests += 1
        # A REQ socket ends its route with an empty frame; a DEALER need not.
        split = parts.index(b"") + 1 if b"" in parts[:-1] else 1
        request = Message(parts[:split], parts[-1])
        if len(parts) != split + 1:
            self._peers.refuse(request, bad_request("A request is one frame."))
        elif len(request.frame) > limits.REQUEST_BYTES:
            self._peers.refuse(request, frames.too_large_request())
        elif self.is_stopping:
            self._peers.refuse(request, Stopping())
        else:
            self._peers.take(request)

    def _answer(self, respond: Respond, request: Message) -> None:
        try:
            reply = respond(request.frame)
        except Exception as cause:  # Memory ran out while it explained a failure.
            reply = frames.encode_reply(explain(cause), msgpack=frames.is_msgpack(request.frame))
        self._outbox.append((request, reply))
        self.wake()

    def _send(self, reply: Message) -> bool:
        try:
            self._router.send_multipart([*reply.route, reply.frame], zmq.DONTWAIT)
        except zmq.Again:
            return False
        except zmq.ZMQError as error:
            # The client has gone, and its reply is done with.
            if error.errno != zmq.EHOSTUNREACH:
                raise
        return True


def _allow_many_clients() -> None:
    """libzmq aborts the process if it has no descriptor for a new connection."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(_DESCRIPTORS, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
