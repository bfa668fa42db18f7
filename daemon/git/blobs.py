"""Files' contents, as git names and stores them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from loregraph.daemon.batches import batched
from loregraph.daemon.git.runner import Git

_BLOBS_A_RUN = 500


class Stored(NamedTuple):
    id: str
    size: int


def object_format(git: Git) -> str:
    return git.text("rev-parse --show-object-format")


def blob_id(content: bytes | list[bytes], algorithm: str) -> str:
    pieces = content if isinstance(content, list) else [content]
    digest = hashlib.new(algorithm, b"blob %d\0" % sum(map(len, pieces)), usedforsecurity=False)
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


def look_up(git: Git, names: Sequence[str], fine: tuple[int, ...] = (0,)) -> dict[str, Stored]:
    """The objects that git has, of those named. A name is a revision with no line end in it."""
    if not names:
        return {}
    check = "--batch-check=%(objectname) %(objectsize)"
    listed = git.run("cat-file", check, stdin=_lines(names), fine=fine)
    answers = (line.rpartition(b" ") for line in listed.split(b"\n"))
    return {
        name: Stored(found.decode(), int(size))
        for name, (found, _, size) in zip(names, answers, strict=False)
        if size.isdigit()
    }


def read_blobs(
    git: Git, blobs: Sequence[str], limit_bytes: int
) -> Iterator[tuple[str, bytes | int | None]]:
    """Each blob's content; its size if it is too large; None if it is missing."""
    for batch in batched(blobs, _BLOBS_A_RUN):
        found = {name: one.size for name, one in look_up(git, batch, fine=(0, 128)).items()}
        wanted = [blob for blob in batch if found.get(blob, limit_bytes + 1) <= limit_bytes]
        output = git.run("cat-file --batch=", stdin=_lines(wanted)) if wanted else b""
        offset = 0
        for blob in batch:
            if (size := found.get(blob)) is None or size > limit_bytes:
                yield blob, size
            else:
                yield blob, output[offset + 1 : offset + 1 + size]
                offset += size + 2


def files_at(
    git: Git, commits: Iterable[str], paths: Iterable[str]
) -> dict[tuple[str, str], Stored]:
    """By commit and path, those that are there."""
    askable = [path for path in paths if "\n" not in path]
    pairs = {f"{commit}:{path}": (commit, path) for commit in commits for path in askable}
    return {pairs[name]: stored for name, stored in look_up(git, list(pairs)).items()}


def _lines(blobs: Sequence[str]) -> bytes:
    return "".join(f"{blob}\n" for blob in blobs).encode()
