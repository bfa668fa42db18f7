"""What a change is made of: each file before and after. No command here rewrites the index."""

from collections.abc import Mapping

import msgspec

from loregraph.daemon.analysers.code.reader import key_for
from loregraph.daemon.core.bulk_masking import with_masked_keys
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git import tips
from loregraph.daemon.git.commits import RAW_DIFF
from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.code.selection import Selection
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.code.workspace import ABSENT, Workspace
from loregraph.daemon.sources.git.edits import Edits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.paths import Project
from loregraph.projections.code.content import Content
from loregraph.projections.code.view import CodeView
from loregraph.projections.search.documents import is_ours

Versions = dict[str, tuple[Content | None, Content | None]]
"""By path, a file before and after. None where there is no such file."""
_Blobs = dict[str, str | None]

_SUBMODULE = Content(skipped="it is a submodule")
_NOT_YET = Content(skipped="it has not been read yet")


class Change(msgspec.Struct, frozen=True):
    versions: Versions
    code: CodeView
    """All of the code after it."""


def read_change(
    project: Project,
    space: Workspace,
    ledger: Ledger,
    code: CodeSource,
    edits: Edits,
    team: TeamSettings,
    *,
    base: str | None,
    staged: bool,
) -> Change:
    """From the commit `base`, or else HEAD, to the index or the working tree."""
    git = Git(project.root)

    def as_stored(blobs: Mapping[str, str | None]) -> _Blobs:
        return with_masked_keys(
            {p: b for p, b in blobs.items() if not is_ours(p)}, ledger.as_stored
        )

    with ledger.reading():
        checkout = ledger.state.checkout(ledger.as_stored(project.checkout))
        head, committed = checkout.head, dict(checkout.files)
    before: Mapping[str, str | None] = committed
    after: _Blobs = {}
    if base is not None:
        before = as_stored(tips.list_tree(git, base))
        after = as_stored(tips.diff_trees(git, base, head or base))
    edited = _edited(edits, ledger, project)
    if staged:
        since = head or git.run("hash-object", "-t", "tree", "--stdin").decode().strip()
        listed = git.run("diff-index", "--cached", "-z", "--no-renames", *RAW_DIFF, since, "--")
        after |= as_stored(tips.parse_raw(listed))
        saved = {}
    else:
        if ".gitmodules" in committed:
            after |= as_stored(dict.fromkeys(_moved_submodules(git)))
        with ledger.reading():
            saved = {path: _saved(project, space, path, name) for path, name in edited.items()}
    left_out = Selection(project, team.current().exclude).skipped({*after, *edited})

    def keys(blobs: Mapping[str, str | None], paths: Mapping[str, object]) -> dict[str, str]:
        return {path: key_for(path, blob) for path in paths if (blob := blobs.get(path))}

    old, new = keys(before, after | saved), keys(after, after)
    wanted = [key for side in (old, new) for path, key in side.items() if path not in left_out]
    contents = code.library.contents(git, wanted, drafts={*new.values()} if staged else ())

    def version(path: str, key: str | None) -> Content | None:
        if key is None:
            return None
        return Content(skipped=left_out[path]) if path in left_out else contents.get(key, ABSENT)

    versions: Versions = {}
    for path in after.keys() | saved.keys():
        key, content = saved.get(path) or (new.get(path), version(path, new.get(path)))
        if path not in saved and path not in old and key is None:
            versions[path] = (None, _SUBMODULE)
        elif key is None or key != old.get(path):
            versions[path] = (version(path, old.get(path)), content)
    if not staged:
        return Change(versions, space.view)
    indexed = keys(committed | after, edited | after)
    differences = {path: None if path in left_out else indexed.get(path) for path in edited | after}
    return Change(versions, code.variant(project, space, differences))


def _edited(edits: Edits, ledger: Ledger, project: Project) -> dict[str, str]:
    if project.checkout in edits.paths:
        return edits.as_stored(project.checkout, ledger.as_stored)
    if edits.pending:
        raise LoregraphError("indexing", "Your edits are not listed yet. Ask again in a moment.")
    raise LoregraphError("git", "`git status` fails here, so what has changed is not known.")


def _saved(
    project: Project, space: Workspace, path: str, name_on_disk: str
) -> tuple[str | None, Content | None]:
    """The key and content of an edited file, as it is on disk."""
    view, overlay, read_as = space.view, space.overlay, space.edits.get(path)
    if path in overlay.keys:
        is_current = overlay.marks[path] == signature(project.root / name_on_disk)
        if not is_current or read_as != overlay.keys[path]:
            return None, _NOT_YET
        return read_as, view.files.get(path) or Content(skipped=view.skipped.get(path))
    if read_as is None:
        return None, _NOT_YET
    return None, Content(skipped=read_as) if read_as else None


def _moved_submodules(git: Git) -> list[str]:
    options = ("-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
    entries = git.run("status", "--porcelain=v2", *options).split(b"\0")
    fields = (entry.split(b" ", 8) for entry in entries if entry.startswith(b"1 "))
    return [decode_name(each[8]) for each in fields if each[2].startswith(b"S")]
