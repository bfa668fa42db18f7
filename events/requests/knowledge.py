"""Reading and writing entities."""

from typing import Annotated

import msgspec

from loregraph.events.requests.base import (
    Limit,
    Query,
    Texts,
    Writing,
)
from loregraph.events.support import limits


class Show(Query, frozen=True, kw_only=True):
    op = "show"
    name: str


class GetHistory(Query, frozen=True, kw_only=True):
    op = "history"
    name: str
    limit: Limit = limits.RESULTS


class Add(Writing, frozen=True, kw_only=True):
    op = "add"
    name: str
    type: str | None = None
    observation: Texts = ()
    significance: Annotated[int, msgspec.Meta(ge=1, le=10)] | None = None
    tag: Texts | None = None
    about: Texts | None = None
    evidence: Texts = ()
    insight: str | None = None
    """Its insight document, as markdown."""
    private: bool = False
    only_new: bool = False
    """Refuse a name that is taken."""


class Correct(Writing, frozen=True, kw_only=True):
    """Only what somebody changed of an entity that they read, as one write."""

    op = "correct"
    name: str
    type: str | None = None
    significance: Annotated[int, msgspec.Meta(ge=1, le=10)] | None = None
    add_observation: Texts = ()
    remove_observation: Texts = ()
    reword: tuple[tuple[str, str], ...] = ()
    """Each an observation as it was, and as it is to be."""
    add_tag: Texts = ()
    remove_tag: Texts = ()
    add_about: Texts = ()
    remove_about: Texts = ()


class Relate(Writing, frozen=True, kw_only=True, rename={"source": "from", "target": "to"}):
    op = "relate"
    source: str
    type: str
    target: str


class Forget(Writing, frozen=True, kw_only=True):
    op = "forget"
    name: str
    observation: Texts = ()
    relation: tuple[tuple[str, str], ...] = ()


class Share(Writing, frozen=True, kw_only=True):
    op = "share"
    name: str
