"""One agent's config file. Every edit is parsed again, and must change our entry alone."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from loregraph.clients.setup.agents import hooks_config, json_config, toml_config
from loregraph.clients.setup.agents.known import SERVER_NAME, AgentFile, Entry
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, explain
from loregraph.events.support.files import read_limited, write_atomically
from loregraph.events.support.jsonc import parse_jsonc
from loregraph.events.support.parsing import parse_toml
from loregraph.events.support.paths import stays_inside

_BOM = "\ufeff"


class Syntax(Protocol):
    """A module that edits one kind of config."""

    TABLE: str

    def add(self, text: str, entry: Entry) -> str: ...
    def set_command(self, text: str, program: str) -> str: ...
    def remove(self, text: str, *, with_table: bool) -> str: ...
    def by_hand(self, entry: Entry) -> str: ...


def syntax_of(agent: AgentFile) -> Syntax:
    if agent.is_hooks:
        return hooks_config
    return toml_config if agent.config.endswith(".toml") else json_config


class Config:
    """The file as it was when read. `text` is without its byte order mark."""

    def __init__(self, root: Path, agent: AgentFile) -> None:
        self.agent, self.name, self._syntax = agent, agent.config, syntax_of(agent)
        self._parse = parse_toml if self._syntax is toml_config else parse_jsonc
        if not stays_inside(root, root / self.name):
            raise LoregraphError("unsafe_path", f"A link leads {self.name} out of the checkout.")
        # A link inside the checkout stays one: its target is what gets written.
        self.path = Path(os.path.realpath(root / self.name))
        self.exists = os.path.lexists(self.path)
        try:
            whole = read_limited(self.path, limits.SETTINGS_BYTES).decode() if self.exists else ""
            self.text = whole.removeprefix(_BOM)
            self._rest, self.entry = self._split(self.text)
            self.has_table = self._syntax.TABLE in self._parse(self.text)
        except (LoregraphError, OSError, ValueError, RecursionError) as cause:
            raise self._fault("read", cause) from cause
        self._bom = _BOM if whole.startswith(_BOM) else ""

    def with_entry(self, entry: Entry) -> str:
        return self._edited(lambda: self._syntax.add(self.text, entry), entry)

    def with_command(self, program: str) -> str:
        entry = {**(self.entry or {}), "command": program}
        return self._edited(lambda: self._syntax.set_command(self.text, program), entry)

    def without_entry(self, *, with_table: bool) -> str:
        return self._edited(lambda: self._syntax.remove(self.text, with_table=with_table), None)

    def write(self, text: str) -> None:
        def keep_mode(scratch: Path) -> None:
            # Other servers' keys may be in it.
            if self.exists:
                scratch.chmod(stat.S_IMODE(self.path.stat().st_mode))

        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path, (self._bom + text).encode(), before_replacing=keep_mode)

    def _edited(self, edit: Callable[[], str], entry: Entry | None) -> str:
        try:
            text = edit()
            if self._split(text) != (self._rest, entry):
                raise ValueError("its layout is one that an edit would damage")
        except ValueError as cause:
            raise self._fault("edited", cause) from cause
        return text

    def _split(self, text: str) -> tuple[Entry, Entry | None]:
        """All that is not ours, and our entry."""
        document, key = self._parse(text), self._syntax.TABLE
        if not isinstance(document, dict):
            raise ValueError("it is not an object")
        if not isinstance(servers := document.setdefault(key, {}), dict):
            raise ValueError(f"its {key} is not a table")
        if self.agent.is_hooks:
            return document, hooks_config.split(document)
        if not isinstance(servers.get(SERVER_NAME, {}), dict):
            raise ValueError(f"its {SERVER_NAME} entry is not a server's settings")
        return document, servers.pop(SERVER_NAME, None)

    def _fault(self, action: str, cause: Exception) -> LoregraphError:
        if isinstance(cause, UnicodeDecodeError):
            cause = ValueError("it is not UTF-8, which the agent needs too; save it as that")
        why = str(explain(cause) if isinstance(cause, OSError) else cause).rstrip(".")
        return LoregraphError("unreadable", f"{self.name} cannot be {action}: {why}.")
