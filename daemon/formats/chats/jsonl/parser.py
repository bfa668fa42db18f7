"""Goes when its last two users have moved to `table.agent_format`."""

from loregraph.daemon.formats.chats.base import UNREAD, ParsedChat
from loregraph.daemon.formats.chats.table import agent_format


def parse(raw: bytes, agent: str) -> ParsedChat:
    return agent_format(agent).parse(raw, UNREAD)
