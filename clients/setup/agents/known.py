"""The agents that `init --agent` sets up."""

from collections.abc import Iterable
from typing import Any

import msgspec

from loregraph.events.support.errors import bad_request

SERVER_NAME = "loregraph"
HOOK_EVENTS = {"brief": "SessionStart", "recall": "PostToolUseFailure"}
"""Claude Code's event for each of our hooks."""

Entry = dict[str, Any]
"""What we put in a config: a `command`, its `args`, and whatever the user has added."""


class AgentFile(msgspec.Struct, frozen=True):
    title: str
    config: str
    """Relative to the checkout's root."""
    next_step: str
    is_typed: bool = False
    """Whether an entry names its transport."""
    is_hooks: bool = False
    """This file holds the agent's hooks, and not its servers."""

    @property
    def part(self) -> str:
        return "the hooks" if self.is_hooks else "the MCP server"


AGENTS = {
    "claude": AgentFile(
        "Claude Code", ".mcp.json", "Restart Claude Code, and approve the server.", is_typed=True
    ),
    "cursor": AgentFile(
        "Cursor", ".cursor/mcp.json", "Switch it on in Cursor's MCP settings.", is_typed=True
    ),
    "devin": AgentFile("Devin", ".devin/mcp_config.json", "Start a new Devin session."),
    "codex": AgentFile(
        "Codex", ".codex/config.toml", "Codex reads that file once you trust the project."
    ),
}
_HOOKS = {
    "claude": AgentFile(
        "Claude Code",
        ".claude/settings.json",
        "They give the brief when a session starts, and recall fixes when a command fails.",
        is_hooks=True,
    )
}


def agents_named(names: Iterable[str]) -> list[AgentFile]:
    """One for each file that they need."""
    names = list(dict.fromkeys(names))
    if unknown := [name for name in names if name not in AGENTS]:
        raise bad_request(f"There is no agent {unknown[0]!r}. The agents: {', '.join(AGENTS)}.")
    return [table[name] for name in names for table in (AGENTS, _HOOKS) if name in table]
