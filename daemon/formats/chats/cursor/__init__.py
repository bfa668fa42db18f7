"""Cursor's chats: those in the editor's database, and the transcripts of those that it lacks."""

from loregraph.daemon.formats.chats.base import AgentFormat
from loregraph.daemon.formats.chats.chat_files import JoinedStores
from loregraph.daemon.formats.chats.cursor import bubbles, transcripts
from loregraph.daemon.formats.chats.cursor.database import Composers
from loregraph.daemon.formats.chats.editors import Workspaces
from loregraph.daemon.formats.chats.prepared import parse_by_heading


def _store() -> JoinedStores:
    workspaces = Workspaces(["Cursor"])
    files = transcripts.Transcripts(workspaces)
    return JoinedStores(files, otherwise=Composers(workspaces, files))


FORMAT = AgentFormat("Cursor", _store, parse_by_heading(transcripts.Parser, bubbles.Parser))
