"""Every event type this release can read."""

import msgspec

from loregraph.events.types import authored, derived, lessons, links, llm, observed, runs
from loregraph.events.types.base import Event, type_of

_KINDS: tuple[type[Event], ...] = (
    authored.ChangesKept,
    authored.ChatForgotten,
    authored.EntityEdited,
    authored.TextErased,
    derived.BlobParsed,
    derived.CodeIndexed,
    derived.UpdateCompleted,
    observed.ChangesHeard,
    observed.ChangesMoved,
    observed.ChangesRead,
    observed.CheckoutChanged,
    observed.CheckoutVanished,
    observed.CommitSeen,
    observed.EventLost,
    observed.ForeignGraphRead,
    observed.IdentitiesMapped,
    observed.LogRepaired,
    observed.RefMoved,
    observed.TranscriptKept,
    observed.TranscriptRead,
    observed.TranscriptVanished,
    observed.TurnGrew,
    observed.TurnSeen,
    *lessons.EVENTS,
    *links.EVENTS,
    llm.LlmReplied,
    *runs.RUN_EVENTS,
    runs.FindingsKept,
)
EVENT_TYPES = {type_of(kind): kind for kind in _KINDS}

_DECODERS = {name: msgspec.json.Decoder(kind) for name, kind in EVENT_TYPES.items()}


def decode_event(type_name: str, version: int, body: bytes) -> Event | None:
    """The event, or None if its type, version or a field is from a newer release."""
    kind = EVENT_TYPES.get(type_name)
    if kind is None or version > kind.version:
        return None
    try:
        return _DECODERS[type_name].decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
