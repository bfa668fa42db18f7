"""What the viewer asks for, beyond the verbs."""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.handlers.call import Call, check_query_size
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.workflows.insights.documents import Documents
from loregraph.events.requests.base import Query, several
from loregraph.events.requests.viewer import (
    GetCensus,
    GetDiagrams,
    GetFate,
    GetGraph,
    GetOntology,
    GetTimeline,
    GetTitles,
    ListEntities,
    ListRelations,
    ReadChat,
)
from loregraph.events.support.dates import date_argument
from loregraph.events.viewer_replies import (
    Census,
    ChatExcerpt,
    Diagrams,
    Entities,
    Fate,
    Graph,
    Ontology,
    Relations,
    Timeline,
    Titles,
)
from loregraph.projections.queries import chat_and_timeline
from loregraph.projections.queries.drawn_graph import draw_graph
from loregraph.projections.queries.fate import fate_of
from loregraph.projections.queries.knowledge import listing
from loregraph.projections.view import View

Listed = TypeVar("Listed", Entities, Relations, Census)


@handles
def graph(request: GetGraph, call: Call) -> Graph:
    then = call.as_of(request.since) if request.since else None
    return call.answer(request, lambda view: draw_graph(view, request, then), code="needed")


@handles
def chat(request: ReadChat, call: Call) -> ChatExcerpt:
    return call.answer(request, lambda view: chat_and_timeline.chat(view, call.ledger.log, request))


@handles
def fate(request: GetFate, call: Call) -> Fate:
    return call.answer(request, lambda view: fate_of(view, request.path), code="needed")


@handles
def titles(request: GetTitles, call: Call) -> Titles:
    paths = several(request.paths)
    return call.answer(request, lambda view: chat_and_timeline.titles(view, paths))


@handles
def timeline(request: GetTimeline, call: Call) -> Timeline:
    return call.answer(request, chat_and_timeline.timeline)


@handles
def entities(request: ListEntities, call: Call, team: TeamSettings) -> Entities:
    check_query_size(request.text)
    first = date_argument(request.after, now_ms(), day_end=False) if request.after else 0
    last = date_argument(request.before, now_ms(), day_end=True) if request.before else 2**62
    span_ms = (first, last)
    return _of_team(call, team, request, lambda view: listing.list_entities(view, request, span_ms))


@handles
def relations(request: ListRelations, call: Call, team: TeamSettings) -> Relations:
    return _of_team(call, team, request, lambda view: listing.list_relations(view, request))


@handles
def census(request: GetCensus, call: Call, team: TeamSettings) -> Census:
    return _of_team(call, team, request, listing.census)


@handles
def ontology(_: GetOntology, call: Call) -> Ontology:
    # Imported here because pydantic takes longer to load than the first picture does.
    from loregraph.daemon.workflows.ontologies import load_ontologies

    found = load_ontologies(call.project)
    classes = [
        dataclasses.asdict(one)
        | {"properties": {name: kind.model_dump() for name, kind in one.properties.items()}}
        for one in found.classes.values()
    ]
    return Ontology(classes, list(found.problems))


@handles
def diagrams(request: GetDiagrams, call: Call, documents: Documents) -> Diagrams:
    return Diagrams(documents.images_of(call.project, request.name))


def _of_team(
    call: Call, team: TeamSettings, request: Query, query: Callable[[View], Listed]
) -> Listed:
    answer = call.answer(request, query, code="wanted")
    answer.team = team.current().team
    return answer
