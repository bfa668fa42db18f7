"""Where Cline keeps its chats. Each is a folder, with the messages that its model was sent."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from loregraph.daemon.formats.chats import editors
from loregraph.daemon.formats.chats.chat_files import ChatFiles, files_in
from loregraph.daemon.formats.chats.cline.messages import Parser
from loregraph.daemon.formats.chats.documents import Remembered, read_document
from loregraph.daemon.formats.chats.prepared import heading, line_of
from loregraph.daemon.formats.chats.records import Record, parts_of, record_at, text_at
from loregraph.daemon.formats.chats.stores import chosen_folder, real_cwd, real_folder, subfolders
from loregraph.daemon.formats.chats.tools import unescape
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.limits import MB
from loregraph.events.support.paths import is_in

_EXTENSION = "globalStorage/saoudrizwan.claude-dev"
_SERVERS = ("~/.vscode-server", "~/.vscode-server-insiders", "~/.cursor-server")
_TASK, _SESSION = "api_conversation_history.json", ".messages.json"
_CWD = re.compile(rb'"<environment_details>[^"]*?\\n# Current Working Directory \((/.*?)\) Files')
# The first message may hold pasted images.
_HEAD_BYTES = 8 * MB


def _data_folder() -> str:
    return chosen_folder("CLINE_DATA_DIR", f"{chosen_folder('CLINE_DIR', '~/.cline')}/data")


class Tasks(ChatFiles):
    def __init__(self) -> None:
        self._history, self._began_in = Remembered(_cwds_by_task), Remembered(_began_in)

    def tops(self, roots: Sequence[Path]) -> list[str]:
        users = editors.user_folders((*editors.VS_CODE, "Cursor", "Windsurf"))
        users += [os.path.expanduser(f"{server}/data/User") for server in _SERVERS]
        homes = [_data_folder(), *(f"{user}/{_EXTENSION}" for user in users)]
        return [os.path.realpath(f"{home}/tasks") for home in homes]

    def files(self, roots: Sequence[Path]) -> Iterator[tuple[str | None, str]]:
        for top in self.tops(roots):
            cwds = self._history(f"{os.path.dirname(top)}/state/taskHistory.json") or {}
            for folder in subfolders(top):
                file = f"{folder}/{_TASK}"
                yield cwds.get(os.path.basename(folder)) or self._began_in(file), file

    def holds(self, location: str) -> bool:
        return location.endswith(f"/{_TASK}")

    def load(self, location: str) -> bytes:
        folder, messages = os.path.dirname(location), _messages(read_document(location))
        asked = [message for message in messages if message.get("role") == "user"]
        # Only what the panel showed has times, in older releases. Each request began with a line.
        with contextlib.suppress(OSError, LoregraphError):
            shown = parts_of(read_document(f"{folder}/ui_messages.json"))
            starts = (line for line in shown if line.get("say") == "api_req_started")
            for message, start in zip(asked, starts, strict=False):
                message.setdefault("ts", start.get("ts"))
        task = os.path.basename(folder)
        return heading(Parser.source, session=task, started=task) + b"".join(map(line_of, messages))


class Sessions(ChatFiles):
    def __init__(self) -> None:
        self._top = chosen_folder("CLINE_SESSION_DATA_DIR", f"{_data_folder()}/sessions")
        self._manifest = Remembered(read_document)

    def tops(self, roots: Sequence[Path]) -> list[str]:
        return [self._top]

    def files(self, roots: Sequence[Path]) -> Iterator[tuple[str | None, str]]:
        for folder in subfolders(self._top):
            own = f"{folder}/{os.path.basename(folder)}{_SESSION}"
            cwd = real_folder(text_at(self._about(own), "cwd", "workspace_root"))
            # The others are its subagents'.
            files = files_in(folder, _SESSION) if cwd and is_in(cwd, roots) else []
            yield from ((cwd, file) for file in files or [own])

    def holds(self, location: str) -> bool:
        return location.endswith(_SESSION)

    def beside(self, location: str) -> list[str]:
        folder = os.path.dirname(location)
        return [f"{folder}/{os.path.basename(folder)}.json"]

    def load(self, location: str) -> bytes:
        chat, about = read_document(location), self._about(location)
        chat = chat if isinstance(chat, dict) else {"messages": chat}
        session, more = os.path.basename(os.path.dirname(location)), record_at(about, "metadata")
        is_lead = os.path.basename(location) == f"{session}{_SESSION}"
        first = heading(
            Parser.source,
            session=session,
            title=more.get("title"),
            started=about.get("started_at") if is_lead else None,
            branch=record_at(more, "git").get("branch"),
            sidechain=not is_lead,
            unknown=[("version", chat["version"])] if str(chat.get("version", 1)) != "1" else [],
        )
        return first + b"".join(map(line_of, _messages(chat.get("messages"))))

    def _about(self, location: str) -> Record:
        return found if isinstance(found := self._manifest(*self.beside(location)), dict) else {}


def _messages(listed: object) -> list[Record]:
    if not isinstance(listed, list):
        raise LoregraphError("unreadable", "It has no list of messages.")
    return parts_of(listed)


def _cwds_by_task(history: str) -> dict[str, str | None]:
    tasks = parts_of(read_document(history))
    return {str(one.get("id")): real_cwd(text_at(one, "cwdOnTaskInitialization")) for one in tasks}


def _began_in(path: str) -> str | None:
    """For a task that the history has no folder for."""
    with open(path, "rb") as file:
        found = _CWD.search(file.read(_HEAD_BYTES))
    return found and real_cwd(unescape(found[1].decode(errors="replace")))
