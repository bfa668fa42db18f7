"""Reads a project's ontologies, in UKB's format. A fault costs only the file or class it is in."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pydantic

from loregraph.daemon.analysers.ontology import model
from loregraph.daemon.analysers.ontology.model import UPPER, Ontologies, OntologyClass, Property
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.paths import ONTOLOGY_FOLDER, Project, stays_inside
from loregraph.events.wire.frames import check_nesting

_MOST_FILES = 50
_MOST_CLASSES = 1000
_MOST_ANCESTORS = 30


class _Class(model.HandWritten, frozen=True):
    description: str = ""
    extends: str | None = None
    relationships: Any = {}
    properties: dict[str, Property] = {}


class _Meta(model.HandWritten, frozen=True):
    name: str | None = None


class _File(model.HandWritten, frozen=True):
    @pydantic.model_validator(mode="before")
    @classmethod
    def _is_whole_text(cls, document: object) -> object:
        check_nesting(document)
        text = json.dumps(document, ensure_ascii=False)
        if any(c == "\ufffd" or "\ud800" <= c <= "\udfff" for c in set(text)):
            raise ValueError("some of its letters are broken; save it as UTF-8")
        return document

    meta: Any = {}
    classes: dict[str, Any] = pydantic.Field(max_length=_MOST_CLASSES)


def load_ontologies(project: Project) -> Ontologies:
    """As they are on disk."""
    root, limit = project.root, limits.SETTINGS_BYTES
    if not stays_inside(root, folder := root / ONTOLOGY_FOLDER):
        return Ontologies(UPPER, (f"{ONTOLOGY_FOLDER} is not used: it leads out of the checkout.",))
    return ontologies_in(folder.glob("*"), lambda path: read_limited(path, limit, within=root))


def ontologies_in(files: Iterable[Path], read: Callable[[Path], bytes]) -> Ontologies:
    paths = sorted(path for path in files if path.name.lower().endswith(".json"))
    problems = []
    if len(paths) > _MOST_FILES:
        problems.append(
            f"{ONTOLOGY_FOLDER} has {len(paths)} files. Only the first {_MOST_FILES} are read."
        )
    declared: dict[str, tuple[str, str, _Class]] = {}
    for path in paths[:_MOST_FILES]:
        shown = f"{ONTOLOGY_FOLDER}/{path.name}"
        try:
            file = _File.model_validate(json.loads(decode_text(read(path))))
        except (OSError, LoregraphError, ValueError, RecursionError) as error:
            problems.append(f"{shown} is not used: {_cause(error)}. Mend or remove it.")
            continue
        try:
            ontology = _Meta.model_validate(file.meta).name or path.stem
        except ValueError as error:
            ontology = path.stem
            problems.append(f"{shown}: its `meta` is not used: {_cause(error)}.")
        for name, body in file.classes.items():
            try:
                if name in declared:
                    raise ValueError(f"{declared[name][0]} defines it already")
                declared[name] = (shown, ontology, _Class.model_validate(body))
            except ValueError as error:
                problems.append(f"{shown}: the class {name} is not used: {_cause(error)}.")
    classes = dict(UPPER)
    for name, (shown, ontology, own) in declared.items():
        try:
            properties = _inherited(name, declared)
        except ValueError as error:
            problems.append(f"{shown}: the class {name} is not used: {error}.")
        else:
            classes[name] = OntologyClass(
                name, ontology, own.description, own.extends, properties, own.relationships
            )
    return Ontologies(classes, tuple(problems))


def _cause(error: Exception) -> str:
    if isinstance(error, pydantic.ValidationError):
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        if first["type"] == "model_type":
            return f"{where or 'it'} must be a JSON object"
        return f"{where}: {first['msg'].removeprefix('Value error, ')}".removeprefix(": ")
    kind = "it is not JSON: " if isinstance(error, json.JSONDecodeError) else ""
    return kind + str(error).rstrip(".")


def _inherited(name: str, declared: dict[str, tuple[str, str, _Class]]) -> dict[str, Property]:
    properties: dict[str, Property] = {}
    line: list[str] = []
    parent: str | None = name
    while parent in declared:
        if parent in line:
            raise ValueError(f"its parents form a cycle, {' → '.join([*line, parent])}")
        if len(line) > _MOST_ANCESTORS:
            raise ValueError(f"it has more than {_MOST_ANCESTORS} ancestors")
        line.append(parent)
        own = declared[parent][2]
        properties, parent = own.properties | properties, own.extends
    if parent and parent not in UPPER:
        raise ValueError(f"{line[-1]} extends {parent}, which no ontology defines")
    return {**(UPPER[parent].properties if parent else {}), **properties}
