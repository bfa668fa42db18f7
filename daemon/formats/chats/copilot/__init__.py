"""GitHub Copilot's chats, in its CLI and in VS Code."""

from loregraph.daemon.formats.chats.base import AgentFormat
from loregraph.daemon.formats.chats.chat_files import JoinedStores
from loregraph.daemon.formats.chats.copilot import cli, vscode
from loregraph.daemon.formats.chats.prepared import parse_by_heading

FORMAT = AgentFormat(
    "Copilot",
    lambda: JoinedStores(vscode.ChatSessions(), otherwise=cli.SessionState()),
    parse_by_heading(cli.Parser, vscode.Parser),
)
