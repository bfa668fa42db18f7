"""The MCP server's entry in a config."""

import json
from typing import Any

from loregraph.clients.setup.agents import command, json_edits
from loregraph.clients.setup.agents.command import PROGRAM
from loregraph.clients.setup.agents.known import Server
from loregraph.clients.setup.agents.part import Found, Wanted, with_table
from loregraph.events.support.jsonc import parse_jsonc
from loregraph.events.support.parsing import parse_toml


class ServerPart:
    name = "the MCP server"

    def __init__(self, server: Server, *, is_toml: bool) -> None:
        self._server, self._path, self._is_toml = server, (server.table, PROGRAM), is_toml

    @property
    def _edits(self) -> Any:
        if not self._is_toml:
            return json_edits
        # Imported here because every `init` would wait for tomlkit to load.
        from loregraph.clients.setup.agents import toml_edits

        return toml_edits

    def split(self, text: str) -> tuple[object, Found | None]:
        rest, entry = self._split(text)
        if entry is None:
            return rest, None
        words = self._words(entry)
        return rest, Found(words[0] if words else None, _verb_in(words) is not None)

    def written(self, text: str, wanted: Wanted) -> str:
        if (entry := self._split(text)[1]) is None:
            new: str = self._edits.with_value(text, self._path, self._new(wanted))
            return new
        words = self._words(entry)
        if (verb := _verb_in(words)) is None:
            return text
        words[0] = wanted.mended(words[0])
        if "--tools" not in words[verb:-1]:
            words += ["--tools", wanted.tools or "core"]
        elif wanted.tools:
            words[words.index("--tools", verb) + 1] = wanted.tools
        for key, value in (self._server.needs | entry | self._command(words)).items():
            if entry.get(key) != value:
                text = self._edits.with_value(text, (*self._path, key), value)
        return text

    def removed(self, text: str) -> str:
        rest: str = self._edits.without(text, self._path)
        return rest

    def by_hand(self, wanted: Wanted) -> str:
        table, entry = self._server.table, self._new(wanted)
        if self._is_toml:
            return f"{PROGRAM} = {self._edits.inline(entry).as_string()} under [{table}]"
        return f'"{PROGRAM}": {json.dumps(entry, ensure_ascii=False)} under "{table}"'

    def _split(self, text: str) -> tuple[object, dict[str, Any] | None]:
        parse = parse_toml if self._is_toml else parse_jsonc
        document, servers = with_table(text, parse, self._server.table)
        if not isinstance(servers.get(PROGRAM, {}), dict):
            raise ValueError(f"its {PROGRAM} entry is not a server's settings")
        return document, servers.pop(PROGRAM, None)

    def _new(self, wanted: Wanted) -> dict[str, Any]:
        words = [*wanted.launcher, "mcp", "--tools", wanted.tools or "core"]
        return self._server.settings | self._command(words) | self._server.needs

    def _command(self, words: list[Any]) -> dict[str, Any]:
        has_args = self._server.has_args
        return {"command": words[0], "args": words[1:]} if has_args else {"command": words}

    def _words(self, entry: dict[str, Any]) -> list[Any]:
        first = [entry.get("command")] if self._server.has_args else []
        rest = entry.get("args" if first else "command")
        return first + (rest if isinstance(rest, list) else [])


def _verb_in(words: list[Any]) -> int | None:
    """Where `mcp` is, if they start loregraph's server."""
    if "mcp" in words and any(map(command.is_loregraph, words[: words.index("mcp")])):
        return words.index("mcp")
    return None
