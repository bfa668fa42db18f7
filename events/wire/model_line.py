"""What passes between the user's one model process and those who use it."""

import socket
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import msgspec

from loregraph import __version__
from loregraph.events.wire.sockets import users_file, users_files

T = TypeVar("T")
_LENGTH_BYTES = 4
_READ_BYTES = 1 << 16


class Order(msgspec.Struct, frozen=True):
    op: Literal["load", "encode", "encode_many", "rerank", "pid", "stop"]
    """`encode_many` is answered in several parts, and at the lowest priority."""
    texts: list[bytes] = []
    """For `rerank`, the question and then the passages."""
    folder: bytes = b""
    identity: bytes = b""
    is_reranker: bool = False


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    vectors: list[bytes] = []
    scores: list[float] = []
    pid: int = 0
    fault: str | None = None
    is_model_at_fault: bool = False


def model_socket() -> Path:
    return users_file(f"{__version__}.models")


def model_sockets() -> list[Path]:
    """Of every version."""
    return users_files("*.models")


class Line:
    """One connection. Unlike ZeroMQ's, it tells at once when the other side has gone."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket, self._unread = connection, bytearray()

    @classmethod
    def to(cls, path: Path, patience_s: float) -> Self:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(patience_s)
            connection.connect(str(path))
        except OSError:
            connection.close()
            raise
        return cls(connection)

    def send(self, message: Any) -> None:
        packed = msgspec.msgpack.encode(message)
        self._socket.sendall(len(packed).to_bytes(_LENGTH_BYTES) + packed)

    def receive(self, kind: type[T], patience_s: float | None = None) -> T:
        """Raises `OSError`. After a `TimeoutError` it may be called again."""
        if self._socket.gettimeout() != patience_s:
            self._socket.settimeout(patience_s)
        unread = self._unread
        while len(unread) < (end := _LENGTH_BYTES + int.from_bytes(unread[:_LENGTH_BYTES])):
            if not (more := self._socket.recv(_READ_BYTES)):
                raise ConnectionResetError("it has ended")
            unread += more
        self._unread = unread[end:]
        return msgspec.msgpack.decode(unread[_LENGTH_BYTES:end], type=kind)

    def close(self) -> None:
        self._socket.close()
