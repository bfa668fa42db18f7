"""Reads commits from one streamed `git log`."""

import itertools
import os
from collections.abc import Container, Iterable, Iterator, Mapping

from loregraph.daemon.git.runner import Git, decode_name, split_stream
from loregraph.events.support.dates import LAST_MS
from loregraph.events.types.observed import CommitSeen, Detail, PathChange

SUBMODULE_MODE = b"160000"

_FIELDS = ("%H", "%P", "%S", "%an <%ae>", "%at", "%cn <%ce>", "%ct", "%B")
_FORMAT = "--format=tformat:" + "%x00".join(_FIELDS)
_LOG = (
    "log -z --ignore-missing --source --encoding=UTF-8 --no-mailmap --no-notes --no-decorate"
    " --no-show-signature --no-follow --stdin"
)
RAW_DIFF = (
    "--raw --no-abbrev --no-ext-diff --no-textconv --no-relative --ignore-submodules=none"
    f" -O{os.devnull}"
)
_CHANGES = f"{RAW_DIFF} --root --diff-merges=off -l1000"
_OPTIONS: dict[Detail, str] = {
    "full": f"{_CHANGES} -M",
    # Only equal blobs are paired, which needs no blob's content.
    "exact-renames": f"{_CHANGES} -M100%",
    "no-changes": "--no-patch",
}


def revisions(tips: Iterable[str], known: Iterable[str]) -> bytes:
    """Input for `--stdin`: what `tips` reach and `known` do not."""
    return "".join([*(f"{sha}\n" for sha in tips), *(f"^{sha}\n" for sha in known)]).encode()


def count_commits(git: Git, wanted: bytes) -> int:
    return int(git.run("rev-list --count --ignore-missing --stdin", stdin=wanted))


def read_commits(
    git: Git, wanted: bytes, detail: Detail, shallow: Container[str], branches: Mapping[str, str]
) -> Iterator[CommitSeen]:
    """`branches` names the branch at each tip."""
    chunks = git.stream(f"{_LOG} {_OPTIONS[detail]}", _FORMAT, stdin=wanted)
    return parse_log(chunks, detail, shallow, branches)


def read_messages(git: Git, commits: Iterable[str]) -> dict[str, str]:
    chunks = git.stream(f"{_LOG} --no-patch --no-walk", _FORMAT, stdin=revisions(commits, ()))
    return {commit.sha: commit.message for commit in parse_log(chunks, "no-changes", (), {})}


def read_each(git: Git, commits: set[str]) -> Iterator[CommitSeen]:
    """Without their ancestors."""
    command = f"{_LOG} {_OPTIONS['exact-renames']} --no-walk"
    chunks = git.stream(command, _FORMAT, stdin=revisions(commits, ())) if commits else ()
    return parse_log(chunks, "exact-renames", (), {})


def read_merge(git: Git, sha: str) -> tuple[PathChange, ...]:
    """What it changed of its first parent, which the log leaves out."""
    command = f"{_LOG} {_OPTIONS['full']} --diff-merges=first-parent --no-walk"
    chunks = git.stream(command, _FORMAT, stdin=revisions([sha], ()))
    return tuple(one for commit in parse_log(chunks, "full", (), {}) for one in commit.changes)


def made_here(git: Git, since_ms: int) -> set[str]:
    """The commits of which a reflog says so."""
    command = "log --walk-reflogs --all --grep-reflog=^commit --format=%H"
    return set(git.text(command, f"--max-age={max(since_ms // 1000, 0)}").split())


def parse_log(
    chunks: Iterable[bytes], detail: Detail, shallow: Container[str], branches: Mapping[str, str]
) -> Iterator[CommitSeen]:
    """Each commit is its fields, then a `:modes blobs status` token and paths for each change.

    Tokens are told apart by where they stand, so no message or file name can pose as another.
    """
    tokens = split_stream(chunks, b"\0")
    token = next(tokens, None)
    while token is not None:
        sha = token.decode(errors="replace").strip()
        if len(fields := list(itertools.islice(tokens, len(_FIELDS) - 1))) < len(_FIELDS) - 1:
            return
        parents, source, author, authored, committer, committed, message = fields
        changes = []
        while (token := next(tokens, None)) is not None and token[:2].lstrip(b"\n")[:1] == b":":
            status = token[token.rfind(b" ") + 1 :][:1].decode(errors="replace")
            path = decode_name(next(tokens, b""))
            if status == "R":
                change = PathChange(status, decode_name(next(tokens, b"")), path)
            else:
                change = PathChange(status, path)
            if SUBMODULE_MODE not in token[:16]:
                changes.append(change)
        is_cut = sha in shallow
        yield CommitSeen(
            sha,
            tuple(parents.decode(errors="replace").split()),
            author.decode(errors="replace"),
            _time_ms(authored),
            committer.decode(errors="replace"),
            _time_ms(committed),
            message.decode(errors="replace").replace("\r\n", "\n").strip(),
            # git shows the edge of a shallow clone as adding every file, which it did not.
            () if is_cut else tuple(changes),
            "cut" if is_cut else detail,
            branches.get(source.decode(errors="replace")),
        )


def _time_ms(seconds: bytes) -> int:
    return min(int(seconds[:20]) * 1000, LAST_MS) if seconds.isdigit() else 0
