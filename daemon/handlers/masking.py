"""The last step of every reply: what came from git or the disk is masked as the log would be."""

import functools
import typing
from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from loregraph.daemon.core.bulk_masking import respelled
from loregraph.events import replies, viewer_replies
from loregraph.events.run_replies import Run
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.fields import Mask

# The log's own events, addresses that a client connects to or opens, and the files that the one who
# has just erased a text must go and mend.
_VERBATIM = (
    *(replies.Events, viewer_replies.Diagrams, replies.Digests),
    *(replies.Running, replies.DaemonInfo, replies.Erased),
)
_NO_TEXT = frozenset({"commit", "head", "chain", "store", "log", "time", "updated", "started"})


def masked(reply: object, mask: Mask) -> object:
    if isinstance(reply, LoregraphError):
        return LoregraphError(reply.code, mask(reply.message))
    changes = respelled(_texts(reply), mask)
    return _with(reply, changes) if changes else reply


def _texts(reply: object) -> set[str]:
    found: set[str] = set()
    left: list[Any] = [reply]
    while left:
        if isinstance(value := left.pop(), str):
            found.add(value)
        elif isinstance(value, list | tuple):
            left += value
        elif isinstance(value, dict):
            left += value.values()
        elif isinstance(value, msgspec.Struct):
            left += filter(None, (getattr(value, name) for name in _text_fields(type(value))))
    return found


def _with(value: Any, changes: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return changes.get(value, value)
    if isinstance(value, list | tuple):
        return [_with(item, changes) for item in value]
    if isinstance(value, dict):
        return {key: _with(item, changes) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        fields = {name: _with(getattr(value, name), changes) for name in _text_fields(type(value))}
        return msgspec.structs.replace(value, **fields)
    return value


@functools.cache
def _text_fields(kind: type[msgspec.Struct]) -> list[str]:
    """A field that is one of a few fixed words is ours, and a client could not decode its mask."""
    fields = () if issubclass(kind, _VERBATIM) else msgspec.structs.fields(kind)
    spared = _NO_TEXT | {"id"} if kind is Run else _NO_TEXT
    return [f.name for f in fields if f.name not in spared and not _is_fixed(f.type)]


def _is_fixed(annotation: object) -> bool:
    parts = (annotation, *typing.get_args(annotation))
    return any(typing.get_origin(part) is Literal for part in parts)
