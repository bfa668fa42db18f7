"""Files' contents, as git names and stores them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from loregraph.daemon.git.runner import Git

_BLOBS_A_RUN = 500


class Stored(NamedTuple):
    blob: str
    size: int


def object_format(git: Git) -> str:
    return git.run("rev-parse", "--show-object-format").decode().strip()


def blob_id(content: bytes, algorithm: str) -> str:
    digest = hashlib.new(algorithm, b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()


def read_blobs(
    git: Git, blobs: Sequence[str], limit_bytes: int
) -> Iterator[tuple[str, bytes | int | None]]:
    """Each blob's content; its size if it is too large; None if it is missing."""
    for start in range(0, len(blobs), _BLOBS_A_RUN):
        batch = blobs[start : start + _BLOBS_A_RUN]
        sizes = git.run(
            "cat-file", "--batch-check=%(objectsize)", stdin=_lines(batch), fine=(0, 128)
        )
        found = {
            b: int(size)
            for b, size in zip(batch, sizes.split(b"\n"), strict=False)
            if size.isdigit()
        }
        wanted = [blob for blob in batch if found.get(blob, limit_bytes + 1) <= limit_bytes]
        output = git.run("cat-file", "--batch=", stdin=_lines(wanted)) if wanted else b""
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
    if not (pairs := [(commit, path) for commit in commits for path in askable]):
        return {}
    asked = _lines([f"{commit}:{path}" for commit, path in pairs])
    listed = git.run("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=asked)
    answers = (line.rpartition(b" ") for line in listed.split(b"\n"))
    return {
        pair: Stored(blob.decode(), int(size))
        for pair, (blob, _, size) in zip(pairs, answers, strict=False)
        if size.isdigit()
    }


def _lines(blobs: Sequence[str]) -> bytes:
    return "".join(f"{blob}\n" for blob in blobs).encode()
