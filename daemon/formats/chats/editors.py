"""VS Code and the editors made from it: where they keep their state, and for which folders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from loregraph.daemon.formats.chats.base import ParsedChat
from loregraph.daemon.formats.chats.documents import Remembered
from loregraph.daemon.formats.chats.records import Record, parts_of, text_at
from loregraph.daemon.formats.chats.stores import chosen_folder, real_folder, subfolders
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.jsonc import parse_jsonc
from loregraph.events.support.limits import MB
from loregraph.events.support.paths import is_in

VS_CODE = ("Code", "Code - Insiders", "Code - OSS", "VSCodium")


def user_folders(editors: Iterable[str]) -> list[str]:
    """On Linux and on macOS."""
    config = chosen_folder("XDG_CONFIG_HOME", "~/.config")
    bases = (config, os.path.expanduser("~/Library/Application Support"))
    folders = (f"{base}/{editor}/User" for editor in editors for base in bases)
    return sorted({os.path.realpath(folder) for folder in folders if os.path.isdir(folder)})


def path_of(uri: object) -> str:
    """Of a file on this machine, whether its URI is a text or an object."""
    if isinstance(uri, dict):
        return text_at(uri, "path", "fsPath") if uri.get("scheme", "file") == "file" else ""
    is_local = isinstance(uri, str) and uri.startswith("file:///")
    return unquote(str(uri).removeprefix("file://")) if is_local else ""


class Workspaces:
    def __init__(self, editors: Iterable[str]) -> None:
        self._editors, self._settings = tuple(editors), Remembered(_settings)

    def storages(self) -> list[str]:
        return [f"{user}/workspaceStorage" for user in user_folders(self._editors)]

    def all(self) -> Iterator[tuple[str, list[str]]]:
        """Where each one's state is, and its folders as the editor spells them."""
        for storage in self.storages():
            for state in sorted(subfolders(storage)):
                yield state, self._folders(self._settings(f"{state}/workspace.json") or {})

    def of(self, roots: Sequence[Path]) -> dict[str, list[str]]:
        """Those with a folder in this repository."""
        return {
            state: folders
            for state, folders in self.all()
            if any(is_in(real_folder(folder) or "", roots) for folder in folders)
        }

    def _folders(self, opened: Record) -> list[str]:
        if not (file := path_of(opened.get("workspace"))):
            return list(filter(None, [path_of(opened.get("folder"))]))
        listed = parts_of((self._settings(file) or {}).get("folders"))
        paths = (text_at(one, "path") or path_of(one.get("uri")) for one in listed)
        return [os.path.normpath(os.path.join(os.path.dirname(file), p)) for p in paths if p]


def worked_in(chat: ParsedChat, folders: Sequence[str]) -> list[str]:
    """Of a workspace's folders, those in which it changed a file or, failing any, read one."""
    events, deepest_first = [turn.event for turn in chat.turns], sorted(folders, reverse=True)
    for paths in ([p for e in events for p in e.written], [p for e in events for p in e.read]):
        held = (next((f for f in deepest_first if p.startswith(f"{f}/")), "") for p in paths)
        if found := list(dict.fromkeys(filter(None, held))):
            return found
    return []


def _settings(path: str) -> Record:
    found = parse_jsonc(decode_text(read_limited(Path(path), MB)))
    return found if isinstance(found, dict) else {}
