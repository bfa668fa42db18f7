"""Our hooks in a config. Every agent gets the same two commands, so that it can tell twins."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from loregraph.clients.setup.agents.command import is_launcher
from loregraph.clients.setup.agents.json_edits import Key, with_value, without
from loregraph.clients.setup.agents.known import Hooks
from loregraph.clients.setup.agents.part import Found, Wanted, with_table
from loregraph.events.support.jsonc import parse_jsonc

_TABLE = "hooks"
# Quiet for a teammate who has no loregraph, or one too old to know the verb. Cursor appends its
# input as a here-document, which only the braces bring to the first command.
_COMMAND = "{{ {} hook {} 2>/dev/null || true; }}"
_CALL = re.compile(r"(?:\{ )?(.+) hook (?:brief|recall)(?: 2>/dev/null \|\| true)?(?:; \})?")
# Words, quotes and variables: nothing by which a shell would run a second command.
_ONLY_WORDS = re.compile(r"""(?:[\w@%+=:,./~${} -]|\\.|'[^']*'|"(?:(?!\$\()[^"`\\])*")+""")


class _Hook(NamedTuple):
    path: tuple[Key, ...]
    """Of its whole group, if it is alone there."""
    matcher: object
    launcher: str


class HooksPart:
    name = "the hooks"

    def __init__(self, hooks: Hooks) -> None:
        self._hooks = hooks

    def split(self, text: str) -> tuple[object, Found | None]:
        document, table = with_table(text, parse_jsonc, _TABLE)
        if wrong := [e for e in self._hooks.events if not isinstance(table.get(e, []), list)]:
            raise ValueError(f"its {wrong[0]} is not a list of hooks")
        ours = list(_ours(table))
        for hook in reversed(ours):
            holder: Any = table
            for key in hook.path[:-1]:
                holder = holder[key]
            del holder[hook.path[-1]]
        document[_TABLE] = {event: hooks for event, hooks in table.items() if hooks != []}
        return document, Found(shlex.split(ours[0].launcher)[0]) if ours else None

    def written(self, text: str, wanted: Wanted) -> str:
        launcher = shlex.join(wanted.launcher)
        if ours := list(_ours(_table(text))):
            program = shlex.split(ours[0].launcher)[0]
            if wanted.mended(program) == program:
                launcher = ours[0].launcher
                if self._hooks.events.items() <= {h.path[0]: h.matcher for h in ours}.items():
                    return text
            text = self.removed(text)
        for event, item in self._items(launcher).items():
            text = with_value(text, (_TABLE, event, len(_table(text).get(event, ()))), item)
        return text

    def removed(self, text: str) -> str:
        while hook := next(_ours(_table(text)), None):
            text = without(text, (_TABLE, *hook.path))
        return text

    def by_hand(self, wanted: Wanted) -> str:
        table = {event: [item] for event, item in self._items(shlex.join(wanted.launcher)).items()}
        return f'{json.dumps(table, ensure_ascii=False)} under "{_TABLE}"'

    def _items(self, launcher: str) -> dict[str, dict[str, Any]]:
        items: dict[str, dict[str, Any]] = {}
        for event, matcher in self._hooks.events.items():
            command = _COMMAND.format(launcher, "recall" if items else "brief")
            hook = {"type": "command", "command": command, "timeout": self._hooks.timeout}
            items[event] = {"matcher": matcher} if matcher else {}
            items[event] |= {"hooks": [hook]} if self._hooks.is_grouped else hook
        return items


def _table(text: str) -> dict[str, Any]:
    return with_table(text, parse_jsonc, _TABLE)[1]


def _ours(table: dict[str, Any]) -> Iterator[_Hook]:
    for event, items in table.items():
        for number, item in enumerate(items if isinstance(items, list) else ()):
            hooks = item.get("hooks", [item]) if isinstance(item, dict) else None
            for index, hook in enumerate(hooks := hooks if isinstance(hooks, list) else []):
                command = hook.get("command") if isinstance(hook, dict) else None
                if isinstance(command, str) and (launcher := _launcher_in(command)):
                    within = ("hooks", index) if len(hooks) > 1 else ()
                    yield _Hook((event, number, *within), item.get("matcher", ""), launcher)


def _launcher_in(command: str) -> str | None:
    """None unless it runs loregraph and nothing else."""
    if not ((call := _CALL.fullmatch(command)) and _ONLY_WORDS.fullmatch(call[1])):
        return None
    return call[1] if is_launcher(shlex.split(call[1])) else None
