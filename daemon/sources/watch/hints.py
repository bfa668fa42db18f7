"""What a file event may mean."""

import os
from typing import Literal

Zone = Literal["git", "refs", "tree", "chats", "data"]
Topic = Literal["folders", "git", "transcripts", "knowledge", "edits", "code"]
TOPICS: tuple[Topic, ...] = ("folders", "git", "transcripts", "knowledge", "edits", "code")

_GIT_FILES: dict[str, tuple[Topic, ...]] = {
    "HEAD": ("git", "knowledge", "edits"),
    "packed-refs": ("git", "knowledge"),
    "shallow": ("git",),
    "index": ("edits",),
    "gitdir": ("folders", "git"),
    "commondir": ("folders", "git"),
}
_TREE_FILES: dict[str, tuple[Topic, ...]] = {
    ".mailmap": ("git",),
    ".gitignore": ("folders",),
    ".data": ("folders",),
    ".specstory": ("folders",),
    ".git": ("folders", "git"),
}
_DATA_FILES: dict[str, tuple[Topic, ...]] = {
    "loregraph.toml": ("code", "transcripts"),
    "knowledge-graph.json": ("code",),
}


def topics_of(zone: Zone, name: str, is_folder: bool) -> tuple[Topic, ...]:
    """What to look at again after `name` changed in a watched folder of this zone."""
    folders: tuple[Topic, ...] = ("folders",) if is_folder else ()
    if zone == "data":
        return () if name.endswith(".tmp") else ("knowledge", *folders, *_DATA_FILES.get(name, ()))
    if zone == "tree":
        if name.startswith("shared-memory"):
            return ("knowledge", "edits")
        return ("edits", *folders, *_TREE_FILES.get(name, ()))
    if zone == "chats":
        return ("transcripts", *folders)
    if os.path.splitext(name)[1] == ".lock":
        return ()
    if zone == "refs":
        return ("git", "knowledge", "edits", *folders)
    if is_folder:
        return () if name == "loregraph" else ("folders", "git")
    return _GIT_FILES.get(name, ())
