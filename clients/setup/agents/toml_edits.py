"""Edits a server's table in TOML, and keeps the comments and layout."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any

import tomlkit

from loregraph.events.support.parsing import parse_toml


def with_value(text: str, path: Sequence[str], value: object) -> str:
    """Adds a table, or sets a key in one that is there."""
    if isinstance(value, dict):
        table = f"[{'.'.join(path)}]\n{tomlkit.dumps(value)}"
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        appended = text + (gap + table).replace("\n", "\r\n" if "\r\n" in text else "\n")
        with contextlib.suppress(ValueError):
            parse_toml(appended)
            return appended
        # Its parent is an inline table, which no header may extend.
        value = inline(value)
    document, parent = _opened(text, path)
    parent[path[-1]] = value
    return tomlkit.dumps(document)


def without(text: str, path: Sequence[str]) -> str:
    name = re.escape(".".join(path))
    table = rf"(?m)(?:^\r?\n)?^[ \t]*\[{name}(?:\.[^\]\n]+)?\].*\n?((?:(?![ \t]*\[).*\n?)*)"
    # tomlkit would take along the comments below the table, which are about the next one.
    if (cut := re.sub(table, _comments_in, text)) != text:
        return cut
    document, parent = _opened(text, path)
    del parent[path[-1]]
    return tomlkit.dumps(document)


def inline(values: dict[str, Any]) -> tomlkit.items.InlineTable:
    table = tomlkit.inline_table()
    table.update(values)
    return table


def _opened(text: str, path: Sequence[str]) -> tuple[Any, Any]:
    """The document, and the table that holds `path`."""
    parent: Any = (document := tomlkit.parse(text))
    for key in path[:-1]:
        parent = parent[key]
    return document, parent


def _comments_in(table: re.Match[str]) -> str:
    lines = table[1].splitlines(keepends=True)
    return "".join(line for line in lines if line.strip()[:1] in ("", "#"))
