"""Each client's requests and replies in their turn, so that one client cannot starve the rest."""

import collections
from collections.abc import Callable
from typing import NamedTuple

from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.wire import frames

_MOST_RUNNING_EACH = 4
_MOST_WAITING_EACH = 256
_MOST_BYTES_EACH = 2 * limits.REQUEST_BYTES
_MOST_UNSENT_EACH = 20_000
_MOST_RUNNING = 256
_MOST_RUNNING_BYTES = 5 * limits.REQUEST_BYTES // 2
_ALWAYS_FITS_BYTES = 65_536


class Message(NamedTuple):
    route: list[bytes]
    """The client's id, then whatever it put before its empty frame."""
    frame: bytes

    @property
    def size(self) -> int:
        return sum(map(len, self.route)) + len(self.frame)


class _Peer:
    def __init__(self) -> None:
        self.waiting: collections.deque[Message] = collections.deque()
        self.unsent: collections.deque[Message] = collections.deque()
        self.running = 0
        self.held_bytes = 0
        """Of `waiting` and `unsent`."""


class Peers:
    """A client that does not read is not served further, so its replies cannot pile up."""

    def __init__(self, start: Callable[[Message], None], send: Callable[[Message], bool]) -> None:
        """`send` is false if the client has no room for that reply yet."""
        self._start, self._send = start, send
        self._peers: dict[bytes, _Peer] = collections.defaultdict(_Peer)
        self._running = self._running_bytes = 0

    @property
    def is_working(self) -> bool:
        return self._running > 0

    @property
    def is_held_up(self) -> bool:
        return any(peer.unsent for peer in self._peers.values())

    def take(self, request: Message) -> None:
        peer = self._peers[request.route[0]]
        is_full = len(peer.waiting) >= _MOST_WAITING_EACH
        if is_full or peer.held_bytes + request.size > _MOST_BYTES_EACH:
            self.refuse(request, _busy())
        else:
            peer.waiting.append(request)
            peer.held_bytes += request.size

    def refuse(self, request: Message, refusal: LoregraphError) -> None:
        peer = self._peers[request.route[0]]
        # ZeroMQ can neither stop reading one client nor hang up on it. Past this, it is ignored.
        has_room = len(peer.unsent) < _MOST_UNSENT_EACH and peer.held_bytes < 2 * _MOST_BYTES_EACH
        if has_room:
            reply = frames.encode_reply(refusal, msgpack=frames.is_msgpack(request.frame))
            _hold(peer, Message(request.route, reply))

    def finish(self, request: Message, reply: bytes) -> None:
        peer = self._peers[request.route[0]]
        peer.running -= 1
        self._running -= 1
        self._running_bytes -= request.size
        _hold(peer, Message(request.route, reply))

    def advance(self) -> bool:
        """Send what can be sent, and start what may start. False if no reply went."""
        has_sent = False
        for name, peer in list(self._peers.items()):
            while peer.unsent and self._send(peer.unsent[0]):
                peer.held_bytes -= peer.unsent.popleft().size
                has_sent = True
            while peer.waiting and not peer.unsent and peer.running < _MOST_RUNNING_EACH:
                self._start_next(peer)
            if not (peer.waiting or peer.unsent or peer.running):
                del self._peers[name]
        return has_sent

    def _start_next(self, peer: _Peer) -> None:
        request = peer.waiting.popleft()
        peer.held_bytes -= request.size
        is_full = self._running_bytes + request.size > _MOST_RUNNING_BYTES
        is_full &= request.size > _ALWAYS_FITS_BYTES
        if is_full or self._running >= _MOST_RUNNING:
            self.refuse(request, _busy())
        else:
            peer.running += 1
            self._running += 1
            self._running_bytes += request.size
            self._start(request)


def _hold(peer: _Peer, reply: Message) -> None:
    peer.unsent.append(reply)
    peer.held_bytes += reply.size


def _busy() -> LoregraphError:
    return LoregraphError("busy", "The daemon has too many requests. Try again.")
