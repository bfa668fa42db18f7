"""Read from a manifest the few settings that say where imports lead."""

import json
from collections.abc import Iterator
from typing import Any

from loregraph.events.support.jsonc import as_strict_json
from loregraph.events.support.parsing import parse_toml
from loregraph.events.types.code_facts import Binding, FileFacts


def read_manifest(text: str, language: str) -> FileFacts:
    try:
        settings = list(_settings(text, language))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return FileFacts(language, partly_parsed=True)
    bindings = (Binding(*setting) for setting in settings if isinstance(setting[2], str))
    return FileFacts(language, bindings=tuple(bindings))


def _settings(text: str, language: str) -> Iterator[tuple[str, str, Any]]:
    if language == "go.mod":
        for words in map(str.split, text.split("\n")):
            if words[:1] == ["module"] and words[1:]:
                yield "", "name", words[1].strip('"')
                break
    elif language == "cargo.toml":
        cargo = parse_toml(text)
        library = cargo.get("lib", {})
        yield "", "name", library.get("name") or cargo.get("package", {}).get("name")
        yield "", "main", library.get("path")
    else:
        document = json.loads(as_strict_json(text))
        for key in ("name", "source", "module", "main"):
            yield "", key, document.get(key)
        options = document.get("compilerOptions", {})
        yield "", "baseUrl", options.get("baseUrl")
        for alias, targets in options.get("paths", {}).items():
            for target in targets:
                yield "paths", alias, target
