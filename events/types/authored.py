"""Authored events: what a person or an agent said."""

from typing import Annotated, Any

import msgspec

from loregraph.events.types.base import Event, Visibility
from loregraph.events.types.fields import BatchName, Id, Shape, one_of

DERIVED_RANK = 1
AUTHORED_RANK = 2
ANALYSIS_ORIGIN = "analysis"
"""Of what each clone works out for itself, offline."""
LLM_ORIGIN = "llm"
FOREIGN_ORIGINS = frozenset({"ukb", "cckms", "ua"})

Origin = Annotated[
    str, Shape("|".join(["[0-9a-f]{12}", ANALYSIS_ORIGIN, LLM_ORIGIN, *FOREIGN_ORIGINS]))
]
Field = Annotated[
    str,
    one_of(
        "alive name type significance tags about anchor observation relation evidence extra reset"
        " foreign_version sequence confirmed"
    ),
]


class Write(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True, gc=False):
    """A value for one register of an entity; None empties it.

    `key` tells apart the registers of a field that has many, such as observations.
    """

    field: Field
    key: Id = ""
    """An observation's is a hash. A relation's and an extra's are text."""
    value: Any
    order: int = 0
    hash: Id

    @property
    def slot(self) -> tuple[str, str]:
        return (self.field, self.key)


class EntityEdited(Event, frozen=True, tag="entity.edited"):
    """Writes to one entity. Each one's stamp is `rank`, `ms`, `origin` and its own hash.

    It is the same event in every clone. Unless private, it counts only while something holds it:
    see `ChangesKept` and `ChangesMoved`.
    """

    key: str
    rank: int
    ms: int
    origin: Origin
    author: str
    writes: tuple[Write, ...]
    private: bool = False

    def occurred_ms(self) -> int:
        return self.ms

    def visibility(self) -> Visibility:
        return "private" if self.private else "shared"

    def quotes(self) -> bool:
        return self.rank < AUTHORED_RANK


class ChangesKept(Event, frozen=True, tag="changes.kept"):
    """This clone holds these edits as its own, until `file` has been on the default branch."""

    file: BatchName | None
    """The change file's name; None if all of a command's edits were private."""
    edits: tuple[Id, ...]
    request: str | None = None
    from_export: bool = False
    """They were in a whole export that has since gone, and are in no change file yet."""


class ChatForgotten(Event, frozen=True, tag="chat.forgotten"):
    """The chat stays out of answers, wherever its files are copied and however they grow."""

    session: str | None
    """The id that its files declare."""
    paths: tuple[str, ...]
    asked: tuple[Id, ...]
    answered: tuple[Id, ...]
    """Hashes of how its first requests and answers open, by which a copy with no id is known."""
    author: str


class ErasureRule(msgspec.Struct, frozen=True, omit_defaults=True):
    """Recognises an erased text without holding it."""

    salt: Id
    length: int
    sketch: Id
    hash: Id
    mask: Annotated[str, Shape(r"\[erased(?: \d+)?\]")]
    """Each erasure has its own, so that two erased names do not become one."""
    loose: bool = False
    """It is of the text's words, whatever stands between them."""


class TextErased(Event, frozen=True, tag="text.erased"):
    rules: tuple[ErasureRule, ...]
    masked: tuple[tuple[int, Id], ...]
    """Each position whose body was replaced, with the SHA-256 of its new body."""
    author: str
