"""Makes events ready to append: without secrets, encoded, and with their ids."""

import hashlib
from typing import Any

import msgspec

from loregraph.events.secrets import mask_secrets, may_hold_secret
from loregraph.events.support.ordering import ordered_json
from loregraph.events.types.base import Event, Visibility, type_of
from loregraph.events.types.catalog import decode_event
from loregraph.events.types.fields import mask_fields, texts_in

REDACTED = "[redacted:"


class Draft(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A redacted, encoded event: the only thing the log accepts. Workers can make them."""

    id: str
    type: str
    version: int
    occurred_ms: int | None
    visibility: Visibility
    body: bytes

    def event(self) -> Event | None:
        return decode_event(self.type, self.version, self.body)


def draft(event: Event) -> Draft:
    body = ordered_json(event)
    if _is_suspect(body) and _holds_secret(event):
        body = ordered_json(_masked(event))
    return Draft(
        id_of(body), type_of(event), event.version, event.occurred_ms(), event.visibility(), body
    )


def id_of(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:32]


def without_secrets(value: Any) -> Any:
    is_clean = not (_is_suspect(msgspec.json.encode(value)) and _holds_secret(value))
    return value if is_clean else _masked(value)


def _holds_secret(value: object) -> bool:
    """Few suspects do, and to take one apart by its types is slow."""
    return any(mask_secrets(text) is not text for text in texts_in(value))


def _masked(value: Any) -> Any:
    return mask_fields(value, mask_secrets, suspect=_is_suspect)


def _is_suspect(encoded: bytes) -> bool:
    # Every write has a field of this name. Inside a text, its quotes would be escaped.
    return may_hold_secret(encoded.replace(b'"key":"', b'"'))
