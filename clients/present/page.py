"""A page and its blocks: what a reply says, but not yet how it is drawn."""

from collections.abc import Sequence
from typing import Any

import msgspec

from loregraph.clients.present.inline import Text, option
from loregraph.events.replies import Answer, Status


class Item(msgspec.Struct):
    """One entry of a list. A terminal gives it one line or, if it has a `kind`, a paragraph."""

    title: Text
    text: Text = None
    kind: str = ""
    place: Text = None
    details: Sequence[Text] = ()
    marks: Sequence[Text] = ()
    """Warnings, such as that it is private."""
    facts: dict[str, Sequence[Text]] = {}
    """By label, which may be empty."""
    has_text_below: bool = False
    """A terminal gives its text a second line."""
    shared: Text = None
    """What it may have in common with its neighbours. A terminal says that once, above them."""


class Section(msgspec.Struct):
    """A list. An empty one is not drawn."""

    heading: Text
    items: list[Item]
    """Best first."""
    total: int = 0
    """How many there are, if that is more than `items` has."""
    has_more: bool = False
    """There are more than `total`, but nobody counted them."""
    is_selection: bool = False
    """The items are highlights, so their number is no total."""
    bullet: str = ""
    """What a terminal puts before each."""

    def __post_init__(self) -> None:
        self.total = max(self.total, len(self.items))

    def first(self, limit: int) -> "Section":
        return msgspec.structs.replace(self, items=self.items[:limit])

    @property
    def is_cut(self) -> bool:
        return self.has_more or len(self.items) < self.total


Facts = dict[str, Text]
"""A line for each label. One with nothing to say is not drawn."""
Block = Text | Facts | Section


class Page(msgspec.Struct):
    blocks: list[Block]
    title: Text = None
    """One that repeats the question is for agents alone: a person has only just typed it."""
    notes: Sequence[str] = ()
    state: Answer | Status | None = None
    """How fresh it is, and what is still being indexed."""
    has_more: bool = False
    """The daemon left something out, in a list that it does not name."""
    for_more: Text = ("Raise ", option("limit"), " for more.")
    structured: dict[str, Any] | None = None
    """The same facts for programs."""
    also_structured: Sequence[Block] = ()
    """The long blocks that `structured` holds whole."""
    is_failure: bool = False

    @property
    def sections(self) -> list[Section]:
        return [block for block in self.blocks if isinstance(block, Section)]

    def first(self, limit: int) -> "Page":
        """With at most so many items in each list."""
        return self.showing([limit] * len(self.sections))

    def showing(self, counts: Sequence[int]) -> "Page":
        """With so many items in each list, in turn."""
        limits = iter(counts)
        blocks = [b.first(next(limits)) if isinstance(b, Section) else b for b in self.blocks]
        return msgspec.structs.replace(self, blocks=blocks)

    @property
    def left_out(self) -> Text:
        is_cut = self.has_more or any(section.is_cut for section in self.sections)
        return ("Some items are left out. ", self.for_more) if is_cut else None
