"""What the viewer asks for."""

from typing import Annotated, Literal

import msgspec

from loregraph.events import viewer_replies
from loregraph.events.requests.base import Position, Query, Request, Texts, Unranked
from loregraph.events.support import limits


class GetGraph(Query[viewer_replies.Graph], frozen=True):
    op = "graph"
    http = "GET"
    expand: Texts = ()
    """The ids of the nodes that show all of their members."""
    reveal: Texts = ()
    """The ids of nodes to show, whatever else is hidden."""
    everything: bool = False
    since: str | None = None
    """A date or a revision. The files that differ from then are shown, and say how."""


class ReadSource(Query[viewer_replies.SourceText], frozen=True):
    op = "source"
    http = "GET"
    path: str
    """Or PATH:SYMBOL."""
    authors: bool = False


class ReadCommit(Query[viewer_replies.CommitPage], frozen=True):
    op = "commit"
    http = "GET"
    revision: str


class ReadChat(Unranked[viewer_replies.ChatExcerpt], frozen=True):
    op = "chat"
    http = "GET"
    path: str
    line: Annotated[int, msgspec.Meta(ge=1)] = 1
    """`limit` turns are given from the one that holds this line, and `before` before it."""
    before: Position = 4
    turn: Position | None = None
    """Only the turn with this index, and nothing left out of it."""


class GetFate(Query[viewer_replies.Fate], frozen=True):
    op = "fate"
    http = "GET"
    path: str


class GetTitles(Query[viewer_replies.Titles], frozen=True):
    op = "titles"
    http = "GET"
    paths: Texts = ()


class GetTimeline(Query[viewer_replies.Timeline], frozen=True):
    op = "timeline"
    http = "GET"


class ListEntities(Query[viewer_replies.Entities], frozen=True):
    op = "entities"
    limit: Annotated[int, msgspec.Meta(ge=1, le=limits.GRAPH_NODES)] = 1000
    offset: Position = 0
    type: Texts = ()
    source: Literal["manual", "auto"] | None = None
    text: str = ""
    after: str | None = None
    before: str | None = None
    min_confidence: float = 0.0
    sort: Literal["updated", "created", "confidence", "significance", "name"] = "updated"
    ascending: bool = False


class ListRelations(Query[viewer_replies.Relations], frozen=True):
    op = "relations"
    limit: Annotated[int, msgspec.Meta(ge=1, le=limits.GRAPH_NODES)] = 1000
    entity: str | None = None
    type: str | None = None


class GetCensus(Query[viewer_replies.Census], frozen=True):
    op = "census"


class GetDiagrams(Request[viewer_replies.Diagrams], frozen=True):
    op = "diagrams"
    http = "GET"
    name: str


class GetOntology(Request[viewer_replies.Ontology], frozen=True):
    op = "ontology"
