"""Edits a TOML config, and keeps its comments and layout."""

import contextlib
import re
from typing import Any

import tomlkit

from loregraph.clients.setup.agents.known import SERVER_NAME, Entry
from loregraph.events.support.parsing import parse_toml

TABLE = "mcp_servers"

_OUR_TABLE = re.compile(
    rf"(?:^\r?\n)?^[ \t]*\[{TABLE}\.{SERVER_NAME}(?:\.[^\]\n]+)?\].*\n?((?:(?![ \t]*\[).*\n?)*)",
    re.MULTILINE,
)


def add(text: str, entry: Entry) -> str:
    table = f"[{TABLE}.{SERVER_NAME}]\n{tomlkit.dumps(entry)}"
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    appended = text + (gap + table).replace("\n", "\r\n" if "\r\n" in text else "\n")
    with contextlib.suppress(ValueError):
        parse_toml(appended)
        return appended
    # The servers are an inline table, which no header may extend.
    document: Any = tomlkit.parse(text)
    document[TABLE][SERVER_NAME] = _inline(entry)
    return tomlkit.dumps(document)


def set_command(text: str, program: str) -> str:
    document: Any = tomlkit.parse(text)
    document[TABLE][SERVER_NAME]["command"] = program
    return tomlkit.dumps(document)


def remove(text: str, *, with_table: bool) -> str:
    """The table of servers has no line of its own, so it goes with its last server anyway."""
    # tomlkit would take along the comments below our table, which are about the next one.
    if (cut := _OUR_TABLE.sub(_comments_in, text)) != text:
        return cut
    document: Any = tomlkit.parse(text)
    del document[TABLE][SERVER_NAME]
    return tomlkit.dumps(document)


def by_hand(entry: Entry) -> str:
    return f"{SERVER_NAME} = {_inline(entry).as_string()} under [{TABLE}]"


def _inline(entry: Entry) -> tomlkit.items.InlineTable:
    table = tomlkit.inline_table()
    table.update(entry)
    return table


def _comments_in(table: re.Match[str]) -> str:
    lines = table[1].splitlines(keepends=True)
    return "".join(line for line in lines if line.strip()[:1] in ("", "#"))
