"""Where refs and checkouts point now."""

import re
from collections.abc import Iterator

import msgspec

from loregraph.daemon.git.blobs import look_up
from loregraph.daemon.git.commits import RAW_DIFF, SUBMODULE_MODE
from loregraph.daemon.git.runner import Git, GitFailed, decode_name
from loregraph.events.support.files import signature
from loregraph.events.support.paths import Project

# Entire keeps transcripts and snapshots of the working tree on branches of its own.
_OF_ENTIRE = re.compile(
    r"refs/(?:heads|remotes/[^/]+)/entire/"
    r"(?:(?:checkpoints|sessions|trails)(?:/v\d.*)?|[0-9a-f]{7,}(?:-[0-9a-f]{6})?)"
)


class Head(msgspec.Struct, frozen=True):
    commit: str | None
    """None before the first commit."""
    branch: str | None


def list_refs(git: Git) -> dict[str, str]:
    """Branches, remote-tracking branches and tags, each with the object that it names."""
    fields = "--format=%(objectname) %(refname) %(symref)"
    listing = git.text("for-each-ref", fields, "refs/heads", "refs/remotes", "refs/tags")
    rows = (line.split(" ") for line in listing.split("\n") if line)
    return {name: target for target, name, alias_of in rows if not alias_of and is_history(name)}


def is_history(ref: str) -> bool:
    return not _OF_ENTIRE.fullmatch(ref)


def tips_below(git: Git, refs: str) -> list[str]:
    return sorted({tip for name, tip in list_refs(git).items() if name.startswith(f"{refs}/")})


def peel(git: Git, objects: list[str]) -> dict[str, str | None]:
    """The commit behind each object; None for a tag of a blob, or an object that is gone."""
    found = look_up(git, [f"{name}^{{commit}}" for name in objects])
    return {name: one.id if (one := found.get(f"{name}^{{commit}}")) else None for name in objects}


def find_commit(git: Git, revision: str) -> str | None:
    """The commit that a user's text names, if any. The text is never read as an option."""
    if not revision or len(revision) > 1000 or "\0" in revision:
        return None
    command = "rev-parse --verify --quiet --end-of-options"
    found = git.text(command, f"{revision}^{{commit}}", fine=(0, 1, 128))
    return found if found.isalnum() else None


def read_head(git: Git) -> Head:
    try:
        commit, name = git.text("rev-parse HEAD^{commit} --symbolic-full-name HEAD --").split("\n")[
            :2
        ]
    except GitFailed:
        return Head(None, branch_of(git.text("symbolic-ref HEAD")))
    return Head(commit, branch_of(name))


def branch_of(ref: str) -> str | None:
    return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None


def head_signature(project: Project) -> object:
    """Changes whenever HEAD may have moved, at the cost of a few `stat` calls."""
    try:
        pointer = (project.git_dir / "HEAD").read_bytes()
    except OSError:
        return None
    ref = pointer.removeprefix(b"ref: ").strip().decode(errors="surrogateescape")
    common, own = project.common_dir, project.git_dir
    files = (f"{common}/{ref}", f"{common}/packed-refs")
    tables = (f"{common}/reftable/tables.list", f"{own}/reftable/tables.list")
    return (pointer, [signature(file) for file in (*files, *tables) if "\0" not in file])


def list_tree(git: Git, commit: str, *folders: str) -> dict[str, str]:
    """The blob of each file in a commit. Submodules are not files."""
    listed = _tree(git, "-r", commit, "--", *folders)
    return {path: blob for mode, path, blob in listed if mode != SUBMODULE_MODE}


def plain_files(git: Git, *arguments: str) -> dict[str, str]:
    """The blob of each file that `git ls-tree` lists, without the links."""
    return {path: blob for mode, path, blob in _tree(git, *arguments) if mode.startswith(b"100")}


def _tree(git: Git, *arguments: str) -> Iterator[tuple[bytes, str, str]]:
    for entry in git.entries("ls-tree -z --full-tree", *arguments):
        about, _, path = entry.partition(b"\t")
        mode, _, blob = about.split(b" ")
        yield mode, decode_name(path), blob.decode()


def diff_trees(git: Git, old: str, new: str) -> dict[str, str | None]:
    """The paths that differ, each with its blob in `new`, or None."""
    return _changed(git, "diff-tree -r", old, new)


def diff_index(git: Git, head: str | None) -> dict[str, str | None]:
    """Likewise, for what is staged."""
    return _changed(git, "diff-index --cached", head or git.empty_tree)


def _changed(git: Git, command: str, *trees: str) -> dict[str, str | None]:
    tokens = git.entries(f"{command} -z --no-renames {RAW_DIFF}", *trees)
    files: dict[str, str | None] = {}
    for about, path in zip(tokens[::2], tokens[1::2], strict=False):
        _, mode, _, blob, status = about.split(b" ")
        gone = status in (b"D", b"U") or mode == SUBMODULE_MODE
        files[decode_name(path)] = None if gone else blob.decode()
    return files
