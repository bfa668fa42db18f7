"""OpenCode's hooks, which are a script of ours."""

import importlib.resources
import json
import re

from loregraph.clients.setup.agents.part import Found, Wanted

_MARK = "// Written by `loregraph init"
_LAUNCHER = re.compile(r'(?<=^const COMMAND = )\[".*"\]', re.MULTILINE)
_SCRIPT = importlib.resources.files("loregraph.clients.hooks") / "opencode.js"


class PluginPart:
    name = "the hooks"

    def split(self, text: str) -> tuple[object, Found | None]:
        if text.strip() and not text.startswith(_MARK):
            raise ValueError("it is not a plugin that loregraph wrote")
        return None, Found(next(iter(_launcher(text)), None)) if text.strip() else None

    def written(self, text: str, wanted: Wanted) -> str:
        program, *words = _launcher(text) or wanted.launcher
        launcher = json.dumps([wanted.mended(program), *words])
        script = _LAUNCHER.sub(lambda _: launcher, _SCRIPT.read_text())
        return text if script.splitlines() == text.splitlines() else script

    def removed(self, text: str) -> str:
        return ""

    def by_hand(self, wanted: Wanted) -> str:
        return f"a copy of {_SCRIPT}"


def _launcher(text: str) -> list[str]:
    return json.loads(found[0]) if (found := _LAUNCHER.search(text)) else []
