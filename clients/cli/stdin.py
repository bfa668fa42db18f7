"""What `-` means as an argument."""

import sys

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text
from loregraph.events.support.limits import MB

# UTF-16 takes this many bytes for what UTF-8 says in one.
_WIDEST = 2


def piped_text(limit_bytes: int, remedy: str) -> str:
    """The limit is on the text, so that it is the same in every encoding."""
    most = _WIDEST * (limit_bytes + 1)
    raw = sys.stdin.buffer.read(most + 1) if sys.stdin else b""
    if len(raw) > most or len((text := decode_text(raw)).encode()) > limit_bytes:
        raise LoregraphError(
            "too_large", f"Standard input is over the limit of {limit_bytes // MB} MB. {remedy}"
        )
    return text
