"""One agent's config file. Every edit is parsed again, and must change our part alone."""

import contextlib
import json
import os
import stat
from collections.abc import Callable
from pathlib import Path

from loregraph.clients.setup.agents.hooks import HooksPart
from loregraph.clients.setup.agents.known import AGENTS, AgentFile, Hooks, Plugin, Server
from loregraph.clients.setup.agents.part import Found, Part, Wanted
from loregraph.clients.setup.agents.plugin import PluginPart
from loregraph.clients.setup.agents.server import ServerPart
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, explain
from loregraph.events.support.files import read_limited, write_atomically
from loregraph.events.support.paths import stays_inside

_BOM = "\ufeff"


def parts_of(file: AgentFile) -> list[Part]:
    def part(kind: Server | Hooks | Plugin) -> Part:
        if isinstance(kind, Server):
            return ServerPart(kind, is_toml=file.path.endswith(".toml"))
        return HooksPart(kind) if isinstance(kind, Hooks) else PluginPart()

    return [part(kind) for kind in file.parts]


def has_server(file: AgentFile) -> bool:
    return any(isinstance(kind, Server) for kind in file.parts)


def has_our_hooks(root: Path) -> bool:
    for file in (file for agent in AGENTS.values() for file in agent.files):
        with contextlib.suppress(LoregraphError):
            if not all(isinstance(part, ServerPart) for part in Config(root, file).found):
                return True
    return False


def named(parts: list[Part]) -> str:
    return " and ".join(part.name for part in parts)


class Config:
    """The file as it was when read. `text` is without its byte order mark."""

    def __init__(self, root: Path, file: AgentFile) -> None:
        self.file, self.parts = file, parts_of(file)
        names = filter(None, (file.path, file.other_path))
        self.name = next((name for name in names if os.path.lexists(root / name)), file.path)
        if not stays_inside(root, root / self.name):
            raise LoregraphError("unsafe_path", f"A link leads {self.name} out of the checkout.")
        # A link inside the checkout stays one: its target is what gets written.
        self.path = Path(os.path.realpath(root / self.name))
        self.target, self.exists = os.path.relpath(self.path, root), os.path.lexists(self.path)
        try:
            whole = read_limited(self.path, limits.SETTINGS_BYTES).decode() if self.exists else ""
            self.text = whole.removeprefix(_BOM)
            self.found = self.found_in(self.text)
        except (LoregraphError, OSError, ValueError, RecursionError) as cause:
            raise self._fault("read", cause) from cause
        self._bom = _BOM if whole.startswith(_BOM) else ""

    def found_in(self, text: str) -> dict[Part, Found]:
        return {part: found for part in self.parts if (found := part.split(text)[1])}

    def with_ours(self, wanted: Wanted) -> str:
        text = self.text
        if self.file.header and not text.strip():
            text = json.dumps(self.file.header, indent=2) + "\n"
        return self._edited(text, self.parts, lambda part, text: part.written(text, wanted), True)

    def without_ours(self) -> str:
        ours = [part for part, found in self.found.items() if found.is_ours]
        return self._edited(self.text, ours, lambda part, text: part.removed(text), False)

    def is_empty(self, text: str) -> bool:
        with contextlib.suppress(ValueError):
            return json.loads(text.strip() or "{}") in ({}, self.file.header)
        return False

    def write(self, text: str) -> None:
        def keep_mode(scratch: Path) -> None:
            # Other servers' keys may be in it.
            if self.exists:
                scratch.chmod(stat.S_IMODE(self.path.stat().st_mode))

        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path, (self._bom + text).encode(), before_replacing=keep_mode)

    def _edited(
        self, text: str, parts: list[Part], edit: Callable[[Part, str], str], is_added: bool
    ) -> str:
        try:
            for part in parts:
                rest = part.split(text)[0]
                rest_now, found = part.split(text := edit(part, text))
                if (rest_now, found is not None) != (rest, is_added):
                    raise ValueError("its layout is one that an edit would damage")
        except ValueError as cause:
            raise self._fault("edited", cause) from cause
        return text

    def _fault(self, action: str, cause: Exception) -> LoregraphError:
        if isinstance(cause, UnicodeDecodeError):
            cause = ValueError("it is not UTF-8, which the agent needs too; save it as that")
        why = str(explain(cause) if isinstance(cause, OSError) else cause).rstrip(".")
        return LoregraphError("unreadable", f"{self.name} cannot be {action}: {why}.")
