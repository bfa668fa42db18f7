"""What the viewer draws: the graph, a file, a chat, history's stops, and lists of knowledge."""

from typing import Annotated, Any, Literal

import msgspec

from loregraph.events.replies import Answer, Entity, Hit, LoggedEvent, Relation, SymbolSpan
from loregraph.events.run_replies import Tally, Unmasked
from loregraph.events.types.fields import Id, Verbatim

NodeKind = Literal["layer", "group", "file", "symbol", "entity", "commit", "session"]


class GraphNode(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    """As its hit's."""
    kind: NodeKind
    label: str
    parent: str | None = None
    size: int = 1
    """Lines, or a group's members."""
    hidden: int = 0
    """How many more it would show if it were expanded."""
    type: str = ""
    layer: str | None = None
    path: str | None = None
    significance: int | None = None
    time: Unmasked | None = None
    change: Literal["added", "changed"] | None = None
    private: bool = False
    """Of an entity or a chat: teammates do not have it, or not under this label."""


class GraphEdge(msgspec.Struct, frozen=True, gc=False):
    source: str
    target: str
    type: str
    weight: float = 1.0


class Graph(Answer, kw_only=True):
    nodes: list[GraphNode]
    """Each comes after its parent."""
    edges: list[GraphEdge]


class Authorship(msgspec.Struct, frozen=True):
    lines: tuple[int, int]
    commit: Id | None
    """None if the lines are not committed."""
    author: str = ""
    time: Unmasked | None = None
    subject: str = ""


class SourceText(Answer, kw_only=True):
    path: str
    text: str
    version: Id = ""
    """It changes with the text and with HEAD. Authors fit any text of the same version."""
    symbol: SymbolSpan | None = None
    """Where this text has the one that was named."""
    authors: list[Authorship] = []


class ChangedFile(msgspec.Struct, frozen=True):
    change: Literal["added", "changed", "deleted", "renamed"]
    path: str
    old_path: str | None
    is_present: bool
    """The checkout still has it."""


class Fate(Answer, kw_only=True):
    commit: Hit | None = None
    """The last that deleted the file, or took its name away."""
    renamed_to: str | None = None
    """Its latest name."""


class CommitPage(Answer, kw_only=True):
    commit: Id
    message: str
    author: str
    authored: Unmasked
    committer: str
    committed: Unmasked
    parents: list[Hit]
    files: list[ChangedFile]
    """All of them. A merge is compared with its first parent."""
    mentions: list[Id]
    """The words of the message that name a commit."""
    chats: list[Hit]
    knowledge: list[Hit]
    """The lessons, decisions, rules and entities that cite it."""
    totals: Tally


class ChatBlock(msgspec.Struct, frozen=True):
    kind: str
    text: str
    left_out: int = 0
    """Characters."""


class ChatTurn(msgspec.Struct, frozen=True):
    role: str
    lines: tuple[int, int]
    time: Unmasked | None
    blocks: list[ChatBlock]


class ChatExcerpt(Answer, kw_only=True):
    path: str
    title: str
    turns: list[ChatTurn]
    earlier: int
    later: int
    """How many turns come before and after these."""
    session: str
    """The chat's id, as `share` and `forget` take it."""
    private: bool
    """Its text is in no commit."""
    noted: Entity | None
    """What somebody said of it."""
    about: list[str]
    """The files that it read or wrote."""


class Titles(Answer, kw_only=True):
    titles: dict[str, str]
    """By path, of those that are chats."""


class Stop(msgspec.Struct, frozen=True):
    commit: Id
    time: Unmasked
    subject: str


class Timeline(Answer, kw_only=True):
    stops: list[Stop]
    """Commits of HEAD's first-parent line, oldest first, thinned out if there are many."""
    commits: int


class ComparedMoment(msgspec.Struct, frozen=True):
    time: Unmasked
    stop: Stop | None
    """The commit that stood then. None before the first."""


class Comparison(Answer, kw_only=True):
    start: ComparedMoment
    end: ComparedMoment
    files: list[ChangedFile]
    """All of them, whatever the limit."""
    lists: dict[str, list[Hit]]
    """By kind and change, such as `commit.added` or `entity.changed`. None is empty."""
    totals: Tally


class Named(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that an event names."""

    node: str
    label: str
    lines: tuple[int, int] | None = None
    as_of: Id | None = None
    """A commit that has it, if it is gone now."""
    private: bool = False


class EventLine(msgspec.Struct, frozen=True):
    position: int
    type: Unmasked
    occurred: Unmasked
    visibility: Unmasked
    gist: str
    about: list[Named]
    private: bool
    """It holds knowledge or talk that teammates lack. `visibility` is private of a commit too."""


class LogExcerpt(Answer, kw_only=True):
    events: list[EventLine]
    total: int
    types: Annotated[list[str], Verbatim]
    """All that `type` can be."""


class OpenedEvent(Answer, kw_only=True):
    event: Annotated[LoggedEvent, Verbatim]
    named: Annotated[dict[str, Named], Verbatim]
    """By the string that stands for it in the body."""


class ListedEntity(Entity, kw_only=True):
    id: str
    source: Literal["manual", "auto"]
    confidence: float
    created: str | None


class Entities(Answer, kw_only=True):
    entities: list[ListedEntity]
    total: int
    """Of those that pass the filters."""
    team: str = ""


class Relations(Answer, kw_only=True):
    relations: list[Relation]
    total: int
    team: str = ""


class Census(Answer, kw_only=True):
    entities: list[tuple[str, str, int]]
    """Source, type and count."""
    relations: dict[str, int]
    updated: Unmasked | None
    team: str = ""


class Ontology(msgspec.Struct):
    classes: list[dict[str, Any]]
    problems: list[str]


class Diagrams(msgspec.Struct):
    images: Annotated[list[str | None], Verbatim]
    """As SVG, for each diagram of an insight document; None for one that is not rendered."""
