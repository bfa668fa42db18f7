"""What a change is made of: each file before and after. No command here rewrites the index."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import msgspec

from loregraph.daemon.analysers.code.reader import key_for
from loregraph.daemon.core.bulk_masking import with_masked_keys
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git import tips
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.code.selection import Selection
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.code.workspace import Workspace
from loregraph.daemon.sources.git.edits import Edits
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited, signature
from loregraph.events.support.paths import Project
from loregraph.projections.code.content import ABSENT, Content, Versions
from loregraph.projections.code.view import CodeView
from loregraph.projections.search.documents import is_ours

_Blobs = dict[str, str | None]
_Side = str | Content | None
"""A key whose content is yet to be read, or a content, or None for no such file."""

_SUBMODULE = Content(skipped="it is a submodule")
_NOT_YET = Content(skipped="it has not been read yet")


class CodeChange(msgspec.Struct, frozen=True):
    files: dict[str, tuple[_Side, _Side]]
    """By path, before and after."""
    code: CodeView
    """All of the code after it."""
    drafts: set[str]
    base: str | None
    """The commit that it starts from."""
    is_staged: bool
    left_out: set[str] = set()
    """Files on disk that no answer may name."""


@dataclass
class ChangeReader:
    ledger: Ledger
    code: CodeSource
    edits: Edits
    team: TeamSettings

    def read(
        self, project: Project, space: Workspace, base: str | None, staged: bool
    ) -> CodeChange:
        """From the commit `base`, or else HEAD, to the index or the working tree."""
        git, ledger = Git(project.root), self.ledger
        with ledger.reading():
            checkout = ledger.state.checkout(ledger.as_stored(project.checkout))
            head, committed = checkout.head, dict(checkout.files)
        before = self._as_stored(tips.list_tree(git, base)) if base else committed
        after = self._as_stored(tips.diff_trees(git, base, head or base)) if base else {}
        edited = self._edited(project)
        if staged:
            after |= self._as_stored(tips.diff_index(git, head))
        elif ".gitmodules" in committed:
            after |= self._as_stored(dict.fromkeys(_moved_submodules(git)))
        selection = Selection(project, self.team.current().exclude, space.own_trees)
        left_out = selection.skipped({*after, *edited})
        with ledger.reading():
            saved = {} if staged else {p: _saved(project, space, p, n) for p, n in edited.items()}

        def side(path: str, key: str | None) -> _Side:
            return Content(skipped=left_out[path]) if key and path in left_out else key

        old, new = _keys(before, after | saved), _keys(after, after)
        files: dict[str, tuple[_Side, _Side]] = {}
        for path in sorted(after.keys() | saved.keys()):
            key, now = saved.get(path) or (new.get(path), side(path, new.get(path)))
            if path not in saved and path not in old and key is None:
                files[path] = (None, _SUBMODULE)
            elif key is None or key != old.get(path):
                files[path] = (side(path, old.get(path)), now)
        if not staged:
            return CodeChange(files, space.view, set(), base or head, staged)
        indexed = _keys(committed | after, edited | after)
        others = {path: None if path in left_out else indexed.get(path) for path in edited | after}
        code = self.code.others.variant(project, space.view, others, space.last_erasure)
        return CodeChange(files, code, {*new.values()}, base or head, staged)

    def without_untracked(
        self, project: Project, space: Workspace, change: CodeChange
    ) -> CodeChange:
        listed = Git(project.root).entries("ls-files -z --others --exclude-standard")
        untracked = self._as_stored(dict.fromkeys(map(decode_name, listed)))
        files = {path: sides for path, sides in change.files.items() if path not in untracked}
        gone = dict.fromkeys(untracked)
        code = self.code.others.variant(project, change.code, gone, space.last_erasure)
        return msgspec.structs.replace(change, files=files, code=code, left_out={*untracked})

    def versions(self, project: Project, change: CodeChange, paths: Iterable[str]) -> Versions:
        """Only now is anything parsed for it, and only these paths."""
        files = {path: change.files[path] for path in paths}
        keys = [side for sides in files.values() for side in sides if isinstance(side, str)]
        contents = self.code.library.contents(Git(project.root), keys, drafts=change.drafts)

        def content(side: _Side) -> Content | None:
            return contents.get(side, ABSENT) if isinstance(side, str) else side

        return {path: (content(old), content(new)) for path, (old, new) in files.items()}

    def _as_stored(self, blobs: Mapping[str, str | None]) -> _Blobs:
        theirs = {path: blob for path, blob in blobs.items() if not is_ours(path)}
        return with_masked_keys(theirs, self.ledger.as_stored)

    def _edited(self, project: Project) -> dict[str, str]:
        if project.checkout in self.edits.paths:
            return self.edits.as_stored(project.checkout, self.ledger.as_stored)
        if self.edits.pending:
            message = "Your edits are not listed yet. Ask again in a moment."
            raise LoregraphError("indexing", message)
        raise LoregraphError("git", "`git status` fails here, so what has changed is not known.")


def texts_of(
    project: Project, change: CodeChange, paths: Iterable[str]
) -> dict[str, tuple[str, str]]:
    """Of each of these files, before and after. Empty where there is none."""
    paths = [path for path in paths if "\n" not in path]
    olds = [f"{change.base}:{path}" for path in paths if change.base]
    staged = [f":0:{path}" for path in paths if change.is_staged]
    stored = read_blobs(Git(project.root), olds + staged, limits.SOURCE_BYTES)
    texts = {name: decode_text(raw) for name, raw in stored if isinstance(raw, bytes)}

    def after(path: str) -> str:
        if change.is_staged:
            return texts.get(f":0:{path}", "")
        with contextlib.suppress(LoregraphError, OSError):
            file = project.root / path
            return decode_text(read_limited(file, limits.SOURCE_BYTES, within=project.root))
        return ""

    return {path: (texts.get(f"{change.base}:{path}", ""), after(path)) for path in paths}


def _keys(blobs: Mapping[str, str | None], paths: Iterable[str]) -> dict[str, str]:
    return {path: key_for(path, blob) for path in paths if (blob := blobs.get(path))}


def _saved(project: Project, space: Workspace, path: str, name: str) -> tuple[str | None, _Side]:
    """The key and content of an edited file, as it is on disk under that name."""
    view, overlay = space.view, space.overlay
    if path in overlay.skipped:
        return None, Content(skipped=why) if (why := overlay.skipped[path]) else None
    if path not in overlay.keys or overlay.marks[path] != signature(project.root / name):
        return None, _NOT_YET
    return overlay.keys[path], view.files.get(path) or Content(skipped=view.skipped.get(path))


def _moved_submodules(git: Git) -> list[str]:
    options = "--untracked-files=no --ignore-submodules=dirty"
    entries = git.entries(f"status --porcelain=v2 -z --no-renames {options}")
    fields = (entry.split(b" ", 8) for entry in entries if entry.startswith(b"1 "))
    return [decode_name(each[8]) for each in fields if each[2].startswith(b"S")]
