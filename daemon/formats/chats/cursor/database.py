"""Cursor's database of all projects' chats, which it calls composers, and whose each one is.

It can hold gigabytes. After a change only its index is searched, and the values of few rows read.
"""

import contextlib
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from loregraph.daemon.formats.chats import editors
from loregraph.daemon.formats.chats.cursor.bubbles import CHANGE, Parser, field
from loregraph.daemon.formats.chats.cursor.transcripts import Transcripts, chat_id_of
from loregraph.daemon.formats.chats.databases import ChatDatabases, Mark, read_database
from loregraph.daemon.formats.chats.prepared import heading, line_of
from loregraph.daemon.formats.chats.records import (
    BadRecord,
    Record,
    decode_record,
    embedded,
    parts_of,
    record_at,
    text_at,
)
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.sequences import common_start

_CHAT, _BUBBLE = "composerData:", "bubbleId:"
# `;` follows `:`, and unlike LIKE this uses the index.
_BELOW = "key >= ?1 AND key < rtrim(?1, ':') || ';'"
_ANY_ROW = f"SELECT 1 FROM cursorDiskKV WHERE {_BELOW} LIMIT 1"
_VALUE = "SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?"
_RECENT_ROWS = 2000
_USUAL_BUBBLE_BYTES = 8192
_IN_PANEL = re.compile(r'"workbench\.panel\.aichat\.view\.([^"]+)"')


class Composers(ChatDatabases):
    time_query = f"""
        SELECT coalesce(json_extract(chat, '$.lastUpdatedAt'), json_extract(chat, '$.createdAt'))
        FROM (SELECT CAST(value AS TEXT) AS chat FROM cursorDiskKV WHERE key = '{_CHAT}' || ?)"""

    def __init__(self, workspaces: editors.Workspaces, transcripts: Transcripts) -> None:
        super().__init__()
        self._workspaces, self._transcripts = workspaces, transcripts
        self._folders: dict[str, list[str]] = {}
        """Of this repository's workspaces, by their ids."""
        self._claims: dict[str, list[str]] = {}
        """The folders of the chats that a workspace or a transcript names."""
        self._listed: dict[str, tuple[object, list[str]]] = {}
        self._declared: dict[str, tuple[int, str]] = {}
        self._worked_in: dict[str, tuple[object, list[str]]] = {}
        self._found: set[str] = set()
        transcripts.in_database = self._found

    def databases(self, roots: Sequence[Path]) -> list[str]:
        users = editors.user_folders(["Cursor"])
        return [os.path.realpath(f"{user}/globalStorage/state.vscdb") for user in users]

    def watched(self, roots: Sequence[Path]) -> list[str]:
        ours = list(self._workspaces.of(roots))
        return [*self._workspaces.storages(), *ours, *(super().watched(roots) if ours else ())]

    def chats(self, roots: Sequence[Path]) -> Iterator[tuple[str, list[str]]]:
        ours = self._workspaces.of(roots)
        folders = {os.path.basename(state): some for state, some in ours.items()}
        claims = {chat_id_of(file): [cwd] for cwd, file in self._transcripts.all(roots) if cwd}
        claims |= {chat: some for state, some in ours.items() for chat in self._listed_by(state)}
        if (folders, claims) != (self._folders, self._claims):
            self._folders, self._claims = folders, claims
            for contents in self._contents.values():
                contents.state = None
        return super().chats(roots) if folders or claims else iter(())

    def chats_in(self, db: sqlite3.Connection, roots: Sequence[Path]) -> Iterator[tuple[str, str]]:
        workspaces = _workspaces_by_chat(db)
        listed = db.execute(f"SELECT key, rowid FROM cursorDiskKV WHERE {_BELOW}", [_CHAT])
        for key, row in listed.fetchall():
            chat_id = key.removeprefix(_CHAT)
            workspace = workspaces.get(chat_id) or self._declared_by(db, chat_id, row)
            folders = self._folders.get(workspace) if workspace else self._claims.get(chat_id)
            for folder in self._places(db, chat_id, folders or []):
                # Of some chats it has only the name, and the transcript has the words.
                if db.execute(_ANY_ROW, [f"{_BUBBLE}{chat_id}:"]).fetchone():
                    self._found.add(chat_id)
                yield folder, chat_id

    def mark(self, db: sqlite3.Connection, chat_id: str) -> Mark | None:
        own = db.execute("SELECT rowid FROM cursorDiskKV WHERE key = ?", [_CHAT + chat_id])
        if (row := next((row for (row,) in own), None)) is None:
            return None
        # Cursor replaces a row to change it, which gives it a new number.
        rows = f"SELECT count(*), max(rowid), total(rowid) FROM cursorDiskKV WHERE {_BELOW}"
        count, last, total = db.execute(rows, [f"{_BUBBLE}{chat_id}:"]).fetchone()
        # In case a release changes rows in place.
        recent = (
            "SELECT total(length(value)) FROM cursorDiskKV WHERE rowid IN (?1, ?2)"
            " AND ?3 > (SELECT max(rowid) FROM cursorDiskKV) - ?4"
        )
        [size] = db.execute(recent, [row, last, max(row, last or 0), _RECENT_ROWS]).fetchone()
        return row, count * _USUAL_BUBBLE_BYTES, int(total), int(size)

    def export(self, db: sqlite3.Connection, chat_id: str) -> Iterator[bytes]:
        try:
            chat = decode_record(_value(db, _CHAT + chat_id) or b"{}")
        except BadRecord as fault:
            raise LoregraphError("unreadable", f"Its row {fault}.") from None
        # The first releases kept a chat's bubbles in its own row, and their calls apart from them.
        inline = parts_of(chat.get("conversation"))
        calls: Record = {}
        for capability in parts_of(chat.get("capabilities")):
            calls |= field(record_at(capability, "data"), "bubbleDataMap")
        listed = inline or parts_of(chat.get("fullConversationHeadersOnly"))
        yield heading(
            Parser.source,
            session=record_at(chat, "subagentInfo").get("parentComposerId") or chat_id,
            title=chat.get("name"),
            started=chat.get("createdAt"),
            model=record_at(chat, "modelConfig").get("modelName"),
            branch=chat.get("createdOnBranch"),
            sidechain=bool(chat.get("subagentInfo")),
            unknown=_unknown_layout(chat),
        )
        for entry in listed:
            bubble_id = text_at(entry, "bubbleId")
            raw = _value(db, f"{_BUBBLE}{chat_id}:{bubble_id}")
            if not raw or b"afterContentId" in raw or bubble_id in calls:
                bubble = embedded(raw.decode(errors="replace")) or entry
                tool = record_at(bubble, "toolFormerData") or record_at(calls, bubble_id)
                change = _change(db, field(tool, "result"))
                yield line_of(bubble | {"toolFormerData": tool, CHANGE: change})
            else:
                yield raw.replace(b"\n", b" ") + b"\n"

    def _listed_by(self, state: str) -> list[str]:
        """Until release 3, a workspace's own database lists its chats."""
        database = f"{state}/state.vscdb"
        mark = signature(database), signature(f"{database}-wal")
        if self._listed.get(state, (None,))[0] != mark:
            with contextlib.suppress(LoregraphError):
                self._listed[state] = mark, read_database(database, _chats_of_workspace)
        return self._listed.get(state, (None, []))[1]

    def _declared_by(self, db: sqlite3.Connection, chat_id: str, row: int) -> str:
        """The workspace that a chat's own row names. Once it has, that row is not read again."""
        was_at, workspace = self._declared.get(chat_id, (0, ""))
        if not workspace and was_at != row:
            named = (
                "SELECT json_extract(text, '$.workspaceIdentifier.id') FROM"
                " (SELECT CAST(value AS TEXT) AS text FROM cursorDiskKV WHERE rowid = ?)"
                " WHERE json_valid(text)"
            )
            workspace = next((str(one or "") for (one,) in db.execute(named, [row])), "")
            self._declared[chat_id] = row, workspace
        return workspace

    def _places(self, db: sqlite3.Connection, chat_id: str, folders: list[str]) -> list[str]:
        if len(folders) < 2:
            return folders
        if self._worked_in.get(chat_id, (None,))[0] != (mark := (self.mark(db, chat_id), folders)):
            self._worked_in[chat_id] = None, []
            with contextlib.suppress(LoregraphError):
                chat = Parser.parse(b"".join(self.export(db, chat_id)))
                self._worked_in[chat_id] = mark, editors.worked_in(chat, folders)
        return self._worked_in[chat_id][1]


def _value(db: sqlite3.Connection, key: str) -> bytes:
    return next((raw for (raw,) in db.execute(_VALUE, [key]) if raw), b"")


def _item(db: sqlite3.Connection, pattern: str) -> list[str]:
    """The same table holds Cursor's credentials, which are never selected."""
    found = db.execute("SELECT CAST(value AS TEXT) FROM ItemTable WHERE key GLOB ?", [pattern])
    return [text for (text,) in found if text]


def _heads(db: sqlite3.Connection, key: str) -> list[Record]:
    return [one for text in _item(db, key) for one in parts_of(embedded(text).get("allComposers"))]


def _chats_of_workspace(db: sqlite3.Connection) -> list[str]:
    panels = _IN_PANEL.findall("".join(_item(db, "workbench.panel.composerChatViewPane*")))
    return [text_at(head, "composerId") for head in _heads(db, "composer.composerData")] + panels


def _workspaces_by_chat(db: sqlite3.Connection) -> dict[str, str]:
    """From release 3 on: at first in one value, and later in a table."""
    found = {
        text_at(head, "composerId"): text_at(record_at(head, "workspaceIdentifier"), "id")
        for head in _heads(db, "composer.composerHeaders")
    }
    columns = {column for _, column, *_ in db.execute("PRAGMA table_info(composerHeaders)")}
    if {"composerId", "workspaceId"} <= columns:
        found.update(db.execute("SELECT composerId, workspaceId FROM composerHeaders"))
    return found


def _unknown_layout(chat: Record) -> list[tuple[str, object]]:
    """Its version rises every few weeks, so it is news only if the bubbles cannot be found."""
    is_known = not chat or {"conversation", "fullConversationHeadersOnly"} & chat.keys()
    return [] if is_known else [("version", chat.get("_v"))]


def _change(db: sqlite3.Connection, result: Record) -> Record:
    """The lines from the first that differs to the last."""
    keys = (text_at(result, "beforeContentId"), text_at(result, "afterContentId"))
    old, new = (_value(db, key).decode(errors="replace").splitlines() for key in keys)
    if not new:
        return {}
    first = common_start(old, new)
    same_end = common_start(old[first:][::-1], new[first:][::-1])
    old, new = (lines[first : len(lines) - same_end] for lines in (old, new))
    return {"old_string": "\n".join(old), "new_string": "\n".join(new)}
