"""Cline's chats: the tasks of its extension, and the sessions of its CLI and later extensions."""

from loregraph.daemon.formats.chats.base import AgentFormat
from loregraph.daemon.formats.chats.chat_files import JoinedStores
from loregraph.daemon.formats.chats.cline.folders import Sessions, Tasks
from loregraph.daemon.formats.chats.cline.messages import Parser

FORMAT = AgentFormat("Cline", lambda: JoinedStores(Tasks(), otherwise=Sessions()), Parser.parse)
