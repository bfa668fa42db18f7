"""Understand Anything's `knowledge-graph.json`. Every field is kept."""

from typing import Any

import pydantic

from loregraph.daemon.formats.fields import check
from loregraph.daemon.formats.salvage import read_json, salvage
from loregraph.events.replies import Rejected
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text


class _Node(pydantic.BaseModel, strict=True):
    id: str
    type: str
    name: str = ""
    filePath: str | None = None
    summary: str | None = None
    tags: list[str] | None = None


class _Edge(pydantic.BaseModel, strict=True):
    source: str
    target: str
    type: str


class _Group(pydantic.BaseModel, strict=True):
    description: str | None = None
    nodeIds: list[str] | None = None


class _Layer(_Group):
    name: str


class _Step(_Group):
    title: str
    order: float | None = pydantic.Field(None, strict=False)


_MODELS: dict[str, type[pydantic.BaseModel]] = {
    "nodes": _Node,
    "edges": _Edge,
    "layers": _Layer,
    "tour": _Step,
}


def is_graph(raw: bytes) -> bool:
    """Cheap enough to ask of a large export."""
    if b'"entityType"' in raw or '"nodes"' not in (text := decode_text(raw)):
        return False
    documents = salvage(text).documents
    return any(isinstance(d, dict) and "nodes" in d and "entities" not in d for d in documents)


def read_graph(raw: bytes) -> tuple[dict[str, Any], list[Rejected]]:
    try:
        document = read_json(raw).whole()
    except ValueError as error:
        raise LoregraphError("unreadable", f"It cannot be read: {error}.") from None
    if not isinstance(document, dict) or not isinstance(document.get("nodes"), list):
        raise LoregraphError("unreadable", "It has no list of `nodes`.")
    rejected = []
    for name, model in _MODELS.items():
        given, document[name] = document.get(name), []
        for number, record in enumerate(given if isinstance(given, list) else (), start=1):
            try:
                check(model, record)
                document[name].append(record)
            except ValueError as error:
                label = isinstance(record, dict) and (record.get("id") or record.get("title"))
                rejected.append(Rejected(str(label or f"{name} {number}")[:300], str(error)))
    if not isinstance(document.get("project"), dict):
        document["project"] = {}
    return document, rejected
