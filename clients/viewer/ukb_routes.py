"""The read routes of UKB's viewer, in the shapes that its clients expect."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.routing import Route

from loregraph.clients.viewer.api import Daemon, as_json
from loregraph.events.requests.base import parse_request
from loregraph.events.requests.daemon import GetStatus
from loregraph.events.requests.viewer import GetCensus, GetOntology, ListEntities, ListRelations
from loregraph.events.support.dates import iso
from loregraph.events.types.registers import key_of
from loregraph.events.viewer_replies import Census, ListedEntity

_ENTITY_ARGUMENTS = {
    "source": "source",
    "startDate": "after",
    "endDate": "before",
    "minConfidence": "min_confidence",
    "searchTerm": "text",
    "limit": "limit",
    "offset": "offset",
}
_RELATION_ARGUMENTS = {"entityId": "entity", "relationType": "type", "limit": "limit"}
_SORTS = {
    "extracted_at": "created",
    "confidence": "confidence",
    "significance": "significance",
    "entity_name": "name",
    "name": "name",
}


def routes(daemon: Daemon) -> list[Route]:
    def route(path: str, answer: Callable[[Daemon, Request], Awaitable[object]]) -> Route:
        return Route(f"/api/{path}", as_json(lambda http: answer(daemon, http)))

    return [
        route("entities", _entities),
        route("relations", _relations),
        route("health", _health),
        route("stats", _stats),
        route("teams", _teams),
        route("ontology/classes", _classes),
        route("ontology/entity-types", _entity_types),
    ]


async def _entities(daemon: Daemon, http: Request) -> object:
    query, given = http.query_params, _renamed(http, _ENTITY_ARGUMENTS)
    types = ",".join([*query.getlist("type"), *query.getlist("types")]).split(",")
    given["type"] = [name.strip() for name in types if name.strip()]
    given["sort"] = _SORTS.get(query.get("sortBy", ""), "updated")
    given["ascending"] = query.get("sortOrder", "").upper() == "ASC"
    asked = parse_request(ListEntities, given, strict=False)
    found = await daemon.call(asked)
    listed = [_entity(one, found.team) for one in found.entities if _is_asked(http, found.team)]
    return {"entities": listed, "count": len(listed), "limit": asked.limit, "offset": asked.offset}


def _entity(entity: ListedEntity, team: str) -> dict[str, Any]:
    """Our fields, and the same under VKB's names."""
    return msgspec.to_builtins(entity) | {  # type: ignore[no-any-return]
        "entity_name": entity.name,
        "entity_type": entity.type,
        "entityType": entity.type,
        "team": team,
        "extracted_at": entity.created,
        "last_modified": entity.updated,
        "metadata": entity.fields.get("metadata") or {},
    }


async def _relations(daemon: Daemon, http: Request) -> object:
    asked = parse_request(ListRelations, _renamed(http, _RELATION_ARGUMENTS), strict=False)
    found = await daemon.call(asked)
    listed = [
        {
            "id": "\t".join(map(key_of, (one.source, one.type, one.target))),
            "from_entity_id": f"entity:{key_of(one.source)}",
            "to_entity_id": f"entity:{key_of(one.target)}",
            **dict.fromkeys(("from", "from_name"), one.source),
            **dict.fromkeys(("to", "to_name"), one.target),
            **dict.fromkeys(("type", "relation_type", "relationType"), one.type),
            "team": found.team,
        }
        for one in found.relations
        if _is_asked(http, found.team)
    ]
    return {"relations": listed, "count": len(listed)}


async def _health(daemon: Daemon, _: Request) -> object:
    status = await daemon.call(GetStatus())
    is_well = all(problem.notice for problem in status.problems)
    return {
        "status": "healthy" if is_well else "degraded",
        "timestamp": iso(time.time_ns() // 1_000_000),
        "freshness": status.freshness,
        "position": status.position,
    }


async def _stats(daemon: Daemon, http: Request) -> object:
    found = await _census(daemon, http)
    return {
        "totalEntities": sum(count for *_, count in found.entities),
        "totalRelations": sum(found.relations.values()),
        "entitiesByTeamAndSource": [
            {"team": found.team, "source": source, "entity_type": kind, "count": count}
            for source, kind, count in found.entities
        ],
        "relationsByTeamAndType": [
            {"team": found.team, "relation_type": kind, "count": count}
            for kind, count in found.relations.items()
        ],
        "lastUpdated": found.updated,
    }


async def _teams(daemon: Daemon, _: Request) -> object:
    found = await daemon.call(GetCensus())
    team = {
        "name": found.team,
        "displayName": found.team.capitalize(),
        "entityCount": sum(count for *_, count in found.entities),
        "lastActivity": found.updated,
    }
    return {"available": [team], "count": 1}


async def _classes(daemon: Daemon, http: Request) -> object:
    """The types in use, as VKB has it, and after them the ontologies' other classes."""
    counts = await _type_counts(daemon, http)
    known = {one["name"]: one for one in (await daemon.call(GetOntology())).classes}
    classes = [
        {
            **known.get(name, {"name": name}),
            "count": counts[name],
            "ontologySource": known[name]["ontology"] if name in known else "unknown",
            "classificationMethod": "type",
        }
        for name in sorted({*counts, *known}, key=lambda name: (-counts[name], name))
    ]
    team = http.query_params.get("team") or "all"
    return {"classes": classes, "totalClasses": len(classes), "team": team}


async def _entity_types(daemon: Daemon, http: Request) -> object:
    types, team = sorted(await _type_counts(daemon, http)), http.query_params.get("team") or "all"
    return {"entityTypes": ["All", *types], "count": len(types), "team": team}


async def _type_counts(daemon: Daemon, http: Request) -> Counter[str]:
    counts = Counter[str]()
    for _, kind, count in (await _census(daemon, http)).entities:
        counts[kind] += count
    return counts


async def _census(daemon: Daemon, http: Request) -> Census:
    found = await daemon.call(GetCensus())
    return found if _is_asked(http, found.team) else Census(entities=[], relations={}, updated=None)


def _renamed(http: Request, names: dict[str, str]) -> dict[str, Any]:
    return {
        ours: value for theirs, ours in names.items() if (value := http.query_params.get(theirs))
    }


def _is_asked(http: Request, team: str) -> bool:
    """A repository has one team."""
    return key_of(team) in map(key_of, (http.query_params.get("team") or team).split(","))
