"""The agents that `init --agent` sets up. The command line loads this, so it holds only facts."""

from collections.abc import Iterable
from typing import Any

import msgspec

from loregraph.events.support.errors import bad_request
from loregraph.events.wire.environment import VARIABLES


class Server(msgspec.Struct, frozen=True):
    table: str = "mcpServers"
    settings: dict[str, Any] = {}
    """What the entry has besides its command."""
    has_args: bool = True
    """If not, its `command` is the list of all the words."""
    needs: dict[str, Any] = {}
    """Settings that an entry which is already there gets too, unless it has its own."""


class Hooks(msgspec.Struct, frozen=True):
    events: dict[str, str]
    """Each with its matcher. The first is the start of a session."""
    timeout: int = 10
    is_grouped: bool = True
    """Whether hooks are listed in groups that share a matcher."""


class Plugin(msgspec.Struct, frozen=True):
    """A whole file of ours."""


class AgentFile(msgspec.Struct, frozen=True):
    path: str
    """Relative to the checkout's root."""
    parts: list[Server | Hooks | Plugin]
    header: dict[str, Any] = {}
    """What a new file must say."""
    other_path: str = ""
    """Is used instead, if only that exists."""
    is_personal: bool = False


class Agent(msgspec.Struct, frozen=True):
    title: str
    signs: tuple[str, ...]
    """Its program, and its folders under the home."""
    files: list[AgentFile]
    next_step: str


_STDIO = {"type": "stdio"}
_CLAUDE_HOOKS = Hooks(
    {
        "SessionStart": "startup|clear|compact",
        "UserPromptSubmit": "",
        "PreToolUse": "Edit|MultiEdit|Write|NotebookEdit",
        "PostToolUse": "Bash",
        "PostToolUseFailure": "Bash",
    }
)
_CODEX_EVENTS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "apply_patch",
    "PostToolUse": "Bash",
}
_COPILOT_EVENTS = _CODEX_EVENTS | {"PreToolUse": "Edit|Write"}
_CURSOR_EVENTS = {
    "sessionStart": "",
    "beforeSubmitPrompt": "",
    "postToolUse": "Shell|Write",
    "postToolUseFailure": "Shell",
}
_GEMINI_EVENTS = {
    "SessionStart": "",
    "BeforeAgent": "",
    "AfterTool": "^(run_shell_command|replace|write_file)$",
}

AGENTS = {
    "claude": Agent(
        "Claude Code",
        ("claude", "~/.claude"),
        [
            AgentFile(".mcp.json", [Server(settings=_STDIO)]),
            AgentFile(".claude/settings.json", [_CLAUDE_HOOKS]),
            # Only this one is read in subfolders and other worktrees. Equal hooks run once.
            AgentFile(".claude/settings.local.json", [_CLAUDE_HOOKS], is_personal=True),
        ],
        "Restart Claude Code, and approve the server.",
    ),
    "codex": Agent(
        "Codex",
        ("codex", "~/.codex"),
        [
            # Codex hands a server only the variables that its entry names.
            AgentFile(
                ".codex/config.toml", [Server("mcp_servers", needs={"env_vars": [*VARIABLES]})]
            ),
            AgentFile(".codex/hooks.json", [Hooks(_CODEX_EVENTS)]),
        ],
        "In Codex, trust the project, and approve the hooks in /hooks.",
    ),
    "copilot": Agent(
        "Copilot",
        ("copilot", "~/.copilot"),
        [
            AgentFile(".github/mcp.json", [Server(settings=_STDIO)]),
            AgentFile(".vscode/mcp.json", [Server("servers", _STDIO)]),
            AgentFile(
                ".github/hooks/loregraph.json",
                [Hooks(_COPILOT_EVENTS, is_grouped=False)],
                {"version": 1},
            ),
        ],
        "Restart Copilot, and trust the folder.",
    ),
    "cursor": Agent(
        "Cursor",
        ("cursor-agent", "~/.cursor"),
        [
            AgentFile(".cursor/mcp.json", [Server(settings=_STDIO)]),
            AgentFile(
                ".cursor/hooks.json", [Hooks(_CURSOR_EVENTS, is_grouped=False)], {"version": 1}
            ),
        ],
        "Switch the server on in Cursor's MCP settings.",
    ),
    "devin": Agent(
        "Devin",
        ("devin", "~/.config/devin"),
        [AgentFile(".devin/mcp_config.json", [Server()])],
        "Start a new Devin session.",
    ),
    "gemini": Agent(
        "Gemini CLI",
        ("gemini", "~/.gemini"),
        [AgentFile(".gemini/settings.json", [Server(), Hooks(_GEMINI_EVENTS, timeout=10_000)])],
        "Restart Gemini CLI in this folder, and trust it.",
    ),
    "opencode": Agent(
        "OpenCode",
        ("opencode", "~/.config/opencode"),
        [
            AgentFile(
                "opencode.json",
                [Server("mcp", {"type": "local"}, has_args=False)],
                # OpenCode would add it at its first start, and so change a committed file.
                {"$schema": "https://opencode.ai/config.json"},
                other_path="opencode.jsonc",
            ),
            AgentFile(".opencode/plugins/loregraph.js", [Plugin()]),
        ],
        "Restart OpenCode.",
    ),
}


def agents_named(names: Iterable[str]) -> list[Agent]:
    names = list(dict.fromkeys(names))
    if unknown := [name for name in names if name not in AGENTS]:
        raise bad_request(f"There is no agent {unknown[0]!r}. The agents: {', '.join(AGENTS)}.")
    return [AGENTS[name] for name in names]
