"""Files' contents as the index takes them: keyed by what they hold, and outside the log."""

import msgspec


class IndexedSection(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A section's words, already prepared by `index_text`."""

    kind: str
    key: str
    title: str
    body: str
    aside: str
    text: str | None
    """Kept for quoting, where no facts can stand in for it."""


class IndexedContent(msgspec.Struct, frozen=True, array_like=True):
    key: str
    packed: bytes
    """Its `Content`, encoded."""
    passages: list[IndexedSection]
