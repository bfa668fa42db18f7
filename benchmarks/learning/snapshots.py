"""A repository's code and history at a past commit, with no daemon, and the commits after it."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
from git import Git

from loregraph.daemon.analysers.code.languages import language_of
from loregraph.daemon.analysers.code.reader import key_for, read_batch
from loregraph.events.types.observed import PathChange
from loregraph.projections.code.content import Content
from loregraph.projections.code.file_history import FileHistory
from loregraph.projections.code.vendoring import vendored_tree
from loregraph.projections.code.view import CodeView
from loregraph.projections.git.history import Commit, CommitHistory

_LATER_COMMITS = 400
_UNINDEXED = (".lock", "-lock.json", "-lock.yaml", "go.sum", ".po", ".png", ".jpg", ".gif", ".svg")


@dataclass
class Snapshot:
    cutoff: str
    code: CodeView
    past: FileHistory
    later: list[list[str]]
    """The files of each commit that followed, as far as `code` has them."""


def snapshots(clone: Path) -> Iterator[Snapshot]:
    """One near the end of the history, and one of the project's youth."""
    git = Git(clone)
    history, line = _history(git), git.rev_list("--first-parent", "HEAD").split()

    @functools.cache
    def content(key: str, is_parsed: bool) -> Content:
        raw = git.get_object_data(key.partition(":")[0])[3]
        if not is_parsed:
            return Content("it is not text" if b"\0" in raw[:8000] else None, raw.count(b"\n"))
        (read,) = read_batch(([(key, raw)], []))
        return msgspec.msgpack.decode(msgspec.structs.astuple(read)[1], type=Content)

    for cutoff in (line[min(_LATER_COMMITS, len(line) // 3)], line[len(line) * 3 // 4]):
        code = CodeView()
        for row in filter(None, git.ls_tree("-rz", cutoff).split("\0")):
            _, kind, blob, path = row.split(maxsplit=3)
            if kind == "blob" and not vendored_tree(path, ()) and not path.endswith(_UNINDEXED):
                key = key_for(path, blob)
                if not (found := content(key, bool(language_of(path)))).skipped:
                    code.update({path: (key, found)})
        after = git.rev_list("--no-merges", "--reverse", f"{cutoff}..HEAD").split()
        changes = (history.commits[sha].changes for sha in after[:_LATER_COMMITS])
        later = [[c.path for c in commit if c.path in code.files] for commit in changes]
        yield Snapshot(cutoff, code, FileHistory().advanced_to(history, cutoff), later)


def _history(git: Git) -> CommitHistory:
    history = CommitHistory(commits={})
    for entry in git.log("--name-status", "-M", "--format=%x00%H %at %P%n%ae").split("\0")[1:]:
        head, author, *rows = entry.split("\n")
        sha, seconds, *parents = head.split()
        cells = (row.split("\t") for row in rows if row)
        changes = [PathChange(c[0][0], c[-1], c[1] if len(c) > 2 else None) for c in cells]
        packed, time_ms = msgspec.msgpack.encode(changes), int(seconds) * 1000
        history.commits[sha] = Commit(0, tuple(parents), author, time_ms, "", packed, "full", ())
    return history
