"""Where refs and checkouts point now."""

import msgspec

from loregraph.daemon.git.commits import RAW_DIFF, SUBMODULE_MODE
from loregraph.daemon.git.runner import Git, GitFailed, decode_name
from loregraph.events.support.files import signature
from loregraph.events.support.paths import Project


class Head(msgspec.Struct, frozen=True):
    commit: str | None
    """None before the first commit."""
    branch: str | None


def list_refs(git: Git) -> dict[str, str]:
    """Branches, remote-tracking branches and tags, each with the object that it names."""
    listing = git.run(
        *("for-each-ref", "--format=%(objectname) %(refname) %(symref)"),
        *("refs/heads", "refs/remotes", "refs/tags"),
    )
    rows = (decode_name(line).split(" ") for line in listing.split(b"\n") if line)
    return {name: target for target, name, alias_of in rows if not alias_of}


def peel(git: Git, objects: list[str]) -> dict[str, str | None]:
    """The commit behind each object; None for a tag of a blob, or an object that is gone."""
    if not objects:
        return {}
    asked = "".join(f"{name}^{{commit}}\n" for name in objects).encode()
    lines = git.run("cat-file", "--batch-check=%(objectname)", stdin=asked).decode().splitlines()
    return {name: None if " " in line else line for name, line in zip(objects, lines, strict=True)}


def find_commit(git: Git, revision: str) -> str | None:
    """The commit that a user's text names, if any. The text is never read as an option."""
    if not revision or len(revision) > 1000 or "\0" in revision:
        return None
    arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    found = git.run(*arguments, fine=(0, 1, 128)).decode(errors="replace").strip()
    return found if found.isalnum() else None


def read_head(git: Git) -> Head:
    try:
        output = git.run("rev-parse", "HEAD^{commit}", "--symbolic-full-name", "HEAD", "--")
        commit, name = decode_name(output).split("\n")[:2]
    except GitFailed:
        return Head(None, _branch(decode_name(git.run("symbolic-ref", "HEAD")).rstrip("\n")))
    return Head(commit, _branch(name))


def _branch(ref: str) -> str | None:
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


def list_tree(git: Git, commit: str) -> dict[str, str]:
    """The blob of each file in a commit. Submodules are not files."""
    files = {}
    for entry in git.run("ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")[:-1]:
        about, _, path = entry.partition(b"\t")
        if not about.startswith(SUBMODULE_MODE):
            files[decode_name(path)] = about.rpartition(b" ")[2].decode()
    return files


def diff_trees(git: Git, old: str, new: str) -> dict[str, str | None]:
    """The paths that differ, each with its blob in `new`, or None."""
    return parse_raw(git.run("diff-tree", "-r", "-z", "--no-renames", *RAW_DIFF, old, new))


def parse_raw(output: bytes) -> dict[str, str | None]:
    tokens = output.split(b"\0")
    files: dict[str, str | None] = {}
    for about, path in zip(tokens[::2], tokens[1::2], strict=False):
        _, mode, _, blob, status = about.split(b" ")
        gone = status in (b"D", b"U") or mode == SUBMODULE_MODE
        files[decode_name(path)] = None if gone else blob.decode()
    return files
