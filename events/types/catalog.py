"""Every event type this release can read: each `Event` that a module of this folder declares."""

import functools
import importlib
from pathlib import Path

import msgspec

from loregraph.events.types.base import Event, type_of

for _file in Path(__file__).parent.glob("[a-z]*.py"):
    importlib.import_module(f"{__package__}.{_file.stem}")

EVENT_TYPES = {type_of(kind): kind for kind in sorted(Event.__subclasses__(), key=type_of)}
_decoder = functools.cache(msgspec.json.Decoder)


def decode_event(type_name: str, version: int, body: bytes) -> Event | None:
    """The event, or None if its type, version or a field is from a newer release."""
    kind = EVENT_TYPES.get(type_name)
    if kind is None or version > kind.version:
        return None
    try:
        event: Event = _decoder(kind).decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    return event
