"""One frame each way, in JSON or MessagePack. A reply uses its request's encoding."""

import math
from typing import Annotated, Any

import msgspec

from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request

WIRE_VERSION = 1
_NESTS = (dict, list)


class Envelope(msgspec.Struct, frozen=True, omit_defaults=True):
    v: int
    op: str
    args: dict[str, Any] = {}
    cwd: str | None = None
    request_id: Annotated[str, msgspec.Meta(max_length=200)] | int | None = None
    env: dict[str, str] = {}
    """Keys and proxies, which the daemon holds in memory."""


class ErrorBody(msgspec.Struct, frozen=True):
    code: str
    message: str


class Reply(msgspec.Struct, frozen=True):
    """A reply whose result is not decoded yet."""

    ok: bool
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: ErrorBody | None = None


def is_msgpack(frame: bytes) -> bool:
    """A request is a map, and MessagePack's maps start with bytes that JSON never does."""
    return bool(frame) and (0x80 <= frame[0] <= 0x8F or frame[0] in (0xDE, 0xDF))


def decode_request(frame: bytes) -> Envelope:
    if len(frame) > limits.REQUEST_BYTES:
        raise too_large_request()
    try:
        if is_msgpack(frame):
            envelope = msgspec.msgpack.decode(frame, type=Envelope)
        else:
            envelope = msgspec.json.decode(frame, type=Envelope)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise bad_request(
            f'Not a request ({error}). Send {{"v": 1, "op": "status", "args": {{}}}}.'
        ) from error
    except RecursionError as error:
        raise too_deep() from error
    if envelope.v != WIRE_VERSION:
        raise LoregraphError(
            "unsupported_version",
            f"This daemon speaks wire version {WIRE_VERSION}, not {envelope.v}.",
        )
    check_nesting(envelope.args, limits.REQUEST_VALUES)
    return envelope


def check_nesting(value: object, most_values: float = math.inf) -> None:
    level: list[Any] = [value] if isinstance(value, _NESTS) else []
    for _ in range(limits.JSON_NESTING):
        if (most_values := most_values - sum(map(len, level))) < 0:
            many = f"{limits.REQUEST_VALUES:,} values"
            raise LoregraphError("too_large", f"A request may hold {many} at most. Split it.")
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, _NESTS)
        ]
        if not level:
            return
    raise too_deep()


def too_large_request() -> LoregraphError:
    most = limits.REQUEST_BYTES // limits.MB
    return LoregraphError("too_large", f"A request may be {most} MB at most.")


def too_deep() -> LoregraphError:
    return LoregraphError("too_large", f"Values may be nested {limits.JSON_NESTING} deep at most.")


def encode_reply(outcome: object, *, msgpack: bool) -> bytes:
    """`outcome` is a reply, or the error that took its place."""
    if isinstance(outcome, LoregraphError):
        reply = {"ok": False, **outcome.as_reply()}
    else:
        reply = {"ok": True, "result": outcome}
    return msgspec.msgpack.encode(reply) if msgpack else msgspec.json.encode(reply)
