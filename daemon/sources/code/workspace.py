"""One checkout's code, and what its last scan found."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec

from loregraph.daemon.sources.code.overlay import Overlay
from loregraph.daemon.sources.code.selection import Selection
from loregraph.projections.code.content import Content
from loregraph.projections.code.file_history import Past
from loregraph.projections.code.view import CodeView

ABSENT = Content(skipped="this clone does not have its content")

Rules = tuple[Sequence[str], Mapping[str, object]]
"""The excludes, and the signature of each `.gitattributes`."""


class Workspace(msgspec.Struct):
    view: CodeView
    past: Past
    selection: Selection | None = None
    rules: Rules | None = None
    """What `selection` was made from."""
    blobs: dict[str, str] = {}
    """HEAD's files."""
    overlay: Overlay = msgspec.field(default_factory=Overlay)
    edits: dict[str, str] = {}
    """For each edited path: its content's key, or why it has none."""
    unread: set[str] = set()
    """Paths whose content could not be had, to be tried again."""
    unsaved: int = 0
    """Files and commits that its saved copy lacks."""


def differing(one: Mapping[str, str], other: Mapping[str, str]) -> set[str]:
    return set() if one == other else {path for path, _ in one.items() ^ other.items()}


def show(
    view: CodeView,
    paths: Iterable[str],
    keys: Mapping[str, str],
    contents: Mapping[str, Content],
    skipped: Mapping[str, str],
) -> int:
    """Bring these paths up to date. One with no key and no reason is gone. Counts the changes."""
    changes: dict[str, tuple[str, Content] | None] = {}
    for path in sorted(paths):
        key = keys.get(path)
        why = skipped.get(path) if key is None else contents.get(key, ABSENT).skipped
        if why:
            view.skipped[path] = why
        else:
            view.skipped.pop(path, None)
        if (shown := None if why else key) != view.keys.get(path):
            changes[path] = None if shown is None else (shown, contents[shown])
    view.update(changes)
    return len(changes)
