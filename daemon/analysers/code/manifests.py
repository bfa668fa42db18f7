"""Read from a manifest the few settings that say where imports lead."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from loregraph.daemon.analysers.code.trees import grammar_of, parse
from loregraph.events.support.toml import parse_toml
from loregraph.events.types.code_facts import Binding, FileFacts

_GO_MODULE = re.compile(r'^module[ \t]+"?([^\s"]+)', re.MULTILINE)


def read_manifest(text: str, language: str) -> FileFacts:
    try:
        settings = list(_settings(text, language))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return FileFacts(language, partly_parsed=True)
    bindings = (Binding(*setting) for setting in settings if isinstance(setting[2], str))
    return FileFacts(language, bindings=tuple(bindings))


def _settings(text: str, language: str) -> Iterator[tuple[str, str, Any]]:
    if language == "go.mod":
        if module := _GO_MODULE.search(text):
            yield "", "name", module[1]
    elif language == "cargo.toml":
        cargo = parse_toml(text)
        library = cargo.get("lib", {})
        yield "", "name", library.get("name") or cargo.get("package", {}).get("name")
        yield "", "main", library.get("path")
    else:
        # JavaScript's grammar allows the comments and trailing commas that these files may have.
        root, is_broken = parse(grammar_of("javascript"), f"[{text}\n]".encode())
        if is_broken:
            raise ValueError("It is not JSON.")
        [document] = _json_value(root.children[0].children[0])
        for key in ("name", "source", "module", "main"):
            yield "", key, document.get(key)
        options = document.get("compilerOptions", {})
        yield "", "baseUrl", options.get("baseUrl")
        for alias, targets in options.get("paths", {}).items():
            for target in targets:
                yield "paths", alias, target


def _json_value(node: Node) -> Any:
    parts = (_json_value(child) for child in node.named_children if not child.is_extra)
    if node.type == "object":
        return dict(parts)
    return list(parts) if node.type in ("array", "pair") else json.loads(node.text or b"")
