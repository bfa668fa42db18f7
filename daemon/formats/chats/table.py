"""The agents whose own chats can be read. To add one, write its module and list it here."""

import importlib

from loregraph.daemon.formats.chats.base import AgentFormat

AGENTS = (
    "claude",
    "codex",
    "gemini",
    "opencode",
    "cursor",
    "copilot",
    "aider",
    "cline",
)
"""Each is a value of the setting `agent_transcripts`, and a module here that has a `FORMAT`."""


def agent_format(name: str) -> AgentFormat:
    """Only the formats in use are imported, as each compiles patterns."""
    found: AgentFormat = importlib.import_module(f"{__package__}.{name}").FORMAT
    return found
