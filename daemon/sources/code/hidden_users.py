"""Looks for a change's names in the files that were not parsed."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.daemon.sources.code.selection import is_in_vendor_folder
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited
from loregraph.events.support.paths import Project
from loregraph.events.support.wording import first_few
from loregraph.projections.queries.code.unread import Sought

_WORD = re.compile(r"[\w$]+")
# Up to here, looking for each name is quicker than listing a file's words.
_FEW_NAMES = 30


def hidden_users(
    project: Project,
    hiders: Mapping[str, str],
    sought: Sequence[Sought],
    blobs: Mapping[str, str] | None,
) -> dict[str, str]:
    """What to say of each hider that has the names. With no `blobs`, they are read from disk."""
    names = {name.encode() for one in sought for name in one.names}
    # Other people's code does not call ours, and there may be a great deal of it.
    paths = [path for path in hiders if names and not is_in_vendor_folder(path)]
    found = {}
    for path, raw in _on_disk(project, paths) if blobs is None else _in_git(project, paths, blobs):
        if b"\0" in raw[:8000] or (len(names) <= _FEW_NAMES and not any(n in raw for n in names)):
            continue
        words = set(_WORD.findall(raw.decode(errors="replace")))
        if used := [name for one in sought for name in one.used_among(words)]:
            found[path] = f"it mentions {first_few(list(dict.fromkeys(used)))}, and {hiders[path]}"
    return found


def _on_disk(project: Project, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        with contextlib.suppress(OSError, LoregraphError):
            yield path, read_limited(project.root / path, limits.IMPORT_BYTES, within=project.root)


def _in_git(
    project: Project, paths: list[str], blobs: Mapping[str, str]
) -> Iterator[tuple[str, bytes]]:
    stored = read_blobs(Git(project.root), [blobs[path] for path in paths], limits.IMPORT_BYTES)
    for path, (_, raw) in zip(paths, stored, strict=True):
        if isinstance(raw, bytes):
            yield path, raw
