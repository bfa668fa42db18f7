"""Cursor's transcripts, which are all that its CLI's chats show. They have no tool's result."""

import glob
import hashlib
import os
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from loregraph.daemon.formats.chats.chat_files import ChatFiles, files_in
from loregraph.daemon.formats.chats.documents import Remembered, read_document
from loregraph.daemon.formats.chats.editors import Workspaces
from loregraph.daemon.formats.chats.prepared import PreparedParser, heading
from loregraph.daemon.formats.chats.records import Record, parts_of, record_at, text_at, texts_of
from loregraph.daemon.formats.chats.stores import chosen_folder, real_folder, subfolders

_FOLDER = "agent-transcripts"
# A longer name of a project's folder may be cut, and end in a hash.
_NAME_CHARS = 40
_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.DOTALL)
_TIME = re.compile(r"<timestamp>([^<(]{1,60})\((UTC[^)]{0,6})\)</timestamp>")


class Transcripts(ChatFiles):
    def __init__(self, workspaces: Workspaces) -> None:
        self._home, self._workspaces = chosen_folder("CURSOR_DATA_DIR", "~/.cursor"), workspaces
        self._document = Remembered(read_document)
        self._cli_folders: dict[str, str] = {}
        self.in_database: Container[str] = ()
        """The ids of the chats that are read from there."""

    def tops(self, roots: Sequence[Path]) -> list[str]:
        chats = [f"{project}/{_FOLDER}" for project in self._projects(roots)]
        near = [folder if os.path.isdir(folder) else os.path.dirname(folder) for folder in chats]
        return [f"{self._home}/projects", *near]

    def files(self, roots: Sequence[Path]) -> Iterator[tuple[str | None, str]]:
        return (one for one in self.all(roots) if chat_id_of(one[1]) not in self.in_database)

    def all(self, roots: Sequence[Path]) -> Iterator[tuple[str | None, str]]:
        """A name only narrows the search, as `app-old` and `app/old` are given the same one."""
        projects = self._projects(roots)
        opened = [f for _, some in self._workspaces.all() for f in some] if projects else []
        for project in projects:
            name = os.path.basename(project)
            trusted = text_at(self._record(f"{project}/.workspace-trusted"), "workspacePath")
            named = {trusted} - {""} or {f for f in (*map(str, roots), *opened) if _name(f) == name}
            files = files_in(top := f"{project}/{_FOLDER}", ".jsonl")
            for folder in subfolders(top):
                own = f"{folder}/{os.path.basename(folder)}.jsonl"
                files += [own, *files_in(f"{folder}/subagents", ".jsonl")]
            yield from ((self._began_in(chat_id_of(file), named), file) for file in files)

    def holds(self, location: str) -> bool:
        return f"/{_FOLDER}/" in location

    def load(self, location: str) -> bytes:
        chat_id = chat_id_of(location)
        about = self._record(f"{self._cli_folder(chat_id)}/meta.json")
        # Older releases write no time at all. A chat's own folder is as old as the chat.
        dated = location if location.endswith(f"/{_FOLDER}/{chat_id}.jsonl") else None
        started = about.get("createdAtMs") or os.path.getmtime(dated or Path(location).parent) * 1e3
        first = heading(
            Parser.source,
            session=chat_id,
            title=about.get("title"),
            started=started,
            sidechain=not location.endswith(f"/{chat_id}.jsonl"),
        )
        return first + super().load(location)

    def _projects(self, roots: Sequence[Path]) -> list[str]:
        names = tuple(f"{_name(str(root))}-"[:_NAME_CHARS] for root in roots)
        projects = subfolders(f"{self._home}/projects")
        return [folder for folder in projects if f"{os.path.basename(folder)}-".startswith(names)]

    def _began_in(self, chat_id: str, named: set[str]) -> str | None:
        """The CLI files each chat under the hash of its folder, too."""
        if folder := self._cli_folder(chat_id):
            named = named | {text_at(self._record(f"{folder}/meta.json"), "cwd")}
            hashed = os.path.basename(os.path.dirname(folder))
            named = {cwd for cwd in named if _hash(cwd) == hashed}
        real = set(map(real_folder, named))
        return real.pop() if len(real) == 1 else None

    def _cli_folder(self, chat_id: str) -> str:
        if chat_id not in self._cli_folders:
            homes = (self._home, f"{chosen_folder('XDG_CONFIG_HOME', '~/.config')}/cursor")
            patterns = (f"{glob.escape(home)}/chats/*/{glob.escape(chat_id)}" for home in homes)
            self._cli_folders[chat_id] = next((f for one in patterns for f in glob.glob(one)), "")
        return self._cli_folders[chat_id]

    def _record(self, path: str) -> Record:
        return found if isinstance(found := self._document(path), dict) else {}


def chat_id_of(location: str) -> str:
    return location.rpartition(f"/{_FOLDER}/")[2].partition("/")[0].removesuffix(".jsonl")


def _name(folder: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", folder).strip("-")


def _hash(folder: str) -> str:
    return hashlib.md5(os.fsencode(folder), usedforsecurity=False).hexdigest()


class Parser(PreparedParser):
    source = "Cursor's transcript"
    version = 1

    def read_message(self, record: Record) -> None:
        content = record_at(record, "message").get("content")
        match text_at(record, "role", "type"):
            case "user":
                self._read_user("\n".join(texts_of(content)))
            case "assistant":
                for part in parts_of(content):
                    self._read_part(part)
            case kind if kind != "turn_ended":
                self.unknown("record", kind)

    def _read_user(self, text: str) -> None:
        if time := _TIME.search(text.partition("<user_query>")[0]):
            self.at(time[1] + time[2])
        # What Cursor adds, and its notices, are in other tags.
        if "<system_notification>" not in text.partition("<user_query>")[0]:
            query = _QUERY.search(text)
            self.prompt(query[1] if query else "" if text.lstrip().startswith("<") else text)

    def _read_part(self, part: Record) -> None:
        match part.get("type"):
            case "text":
                # That stands where it thought.
                self.say("agent", "prose", text_at(part, "text").removesuffix("[REDACTED]"))
            case "tool_use":
                given = record_at(part, "input") or {"input": text_at(part, "input")}
                self.call("", text_at(part, "name"), given)
                self.answer("", "")
            case kind:
                self.unknown("part", kind)
