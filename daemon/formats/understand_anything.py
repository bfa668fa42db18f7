"""Understand Anything's `knowledge-graph.json`. Every field is kept."""

from typing import Any

import pydantic

from loregraph.daemon.formats.intake import encoding_fault
from loregraph.daemon.formats.salvage import salvage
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
    if (b'"nodes"' not in raw and b"\0" not in raw[:64]) or b'"entityType"' in raw:
        return False
    documents = salvage(decode_text(raw)).documents
    return any(isinstance(d, dict) and "nodes" in d and "entities" not in d for d in documents)


def read_graph(raw: bytes) -> tuple[dict[str, Any], list[Rejected]]:
    salvaged = salvage(text := decode_text(raw))
    if misspelt := encoding_fault(raw, text):
        salvaged.faults.append(misspelt)
    if salvaged.faults or salvaged.conflict_line:
        cause = next(iter(salvaged.faults), f"line {salvaged.conflict_line}: conflict markers")
        raise LoregraphError("unreadable", f"It cannot be read: {cause}.")
    [document] = salvaged.documents
    if not isinstance(document, dict) or not isinstance(document.get("nodes"), list):
        raise LoregraphError("unreadable", "It has no list of `nodes`.")
    rejected = []
    for name, model in _MODELS.items():
        given, document[name] = document.get(name), []
        for number, record in enumerate(given if isinstance(given, list) else (), start=1):
            try:
                model.model_validate(record)
                document[name].append(record)
            except pydantic.ValidationError as error:
                fault = error.errors()[0]
                label = isinstance(record, dict) and (record.get("id") or record.get("title"))
                cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".lstrip(": ")
                rejected.append(Rejected(str(label or f"{name} {number}")[:300], cause))
    if not isinstance(document.get("project"), dict):
        document["project"] = {}
    return document, rejected
