"""Our hooks in Claude Code's settings. Their entry is the `command` and `args` that they share."""

import json
import shlex
from collections.abc import Iterator

from loregraph.clients.setup.agents.json_edits import Key, with_value, without
from loregraph.clients.setup.agents.known import HOOK_EVENTS, SERVER_NAME, Entry
from loregraph.events.support.jsonc import parse_jsonc

TABLE = "hooks"

_MATCHERS = {"brief": "startup|clear|compact", "recall": "Bash"}
_TIMEOUT_S = 10
# For a teammate who has no loregraph, or one too old to know the verb.
_QUIETLY = " 2>/dev/null || true"


def add(text: str, entry: Entry) -> str:
    for name, event in HOOK_EVENTS.items():
        end = len(parse_jsonc(text).get(TABLE, {}).get(event, ()))
        text = with_value(text, (TABLE, event, end), _group(entry, name))
    return text


def set_command(text: str, program: str) -> str:
    for path, words in list(_ours(parse_jsonc(text))):
        text = with_value(text, (*path, "command"), shlex.join([program, *words[1:]]) + _QUIETLY)
    return text


def remove(text: str, *, with_table: bool) -> str:
    while found := next(_ours(document := parse_jsonc(text)), None):
        path = found[0]
        is_alone = len(document[TABLE][path[1]][path[2]]["hooks"]) == 1
        text = without(text, path[:3] if is_alone else path, keeping=0 if with_table else 1)
    return text


def by_hand(entry: Entry) -> str:
    groups = {event: [_group(entry, name)] for name, event in HOOK_EVENTS.items()}
    return f'{json.dumps(groups, ensure_ascii=False)} under "{TABLE}"'


def split(document: Entry) -> Entry | None:
    """Takes our hooks out of the document, along with whatever holds nothing else."""
    table, found = document[TABLE], list(_ours(document))
    for (_, event, group, _, hook), _ in reversed(found):
        del table[event][group]["hooks"][hook]
        if not table[event][group]["hooks"]:
            del table[event][group]
    for event in HOOK_EVENTS.values():
        if table.get(event) == []:
            del table[event]
    return {"command": found[0][1][0], "args": found[0][1][1:-1]} if found else None


def _group(entry: Entry, name: str) -> Entry:
    command = shlex.join([entry["command"], *entry["args"], name]) + _QUIETLY
    hook = {"type": "command", "command": command, "timeout": _TIMEOUT_S}
    return {"matcher": _MATCHERS[name], "hooks": [hook]}


def _ours(document: Entry) -> Iterator[tuple[tuple[Key, ...], list[str]]]:
    """Where each hook of ours is, and its command's words."""
    if not isinstance(table := document.get(TABLE, {}), dict):
        raise ValueError(f'its "{TABLE}" is not an object')
    for name, event in HOOK_EVENTS.items():
        if not isinstance(groups := table.get(event, []), list):
            raise ValueError(f"its {event} is not a list of hooks")
        for number, group in enumerate(groups):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            for index, hook in enumerate(hooks if isinstance(hooks, list) else ()):
                command = hook.get("command") if isinstance(hook, dict) else None
                line = command.removesuffix(_QUIETLY) if isinstance(command, str) else ""
                if line.replace("'", "").endswith(f"{SERVER_NAME} hook {name}"):
                    yield (TABLE, event, number, "hooks", index), shlex.split(line)
