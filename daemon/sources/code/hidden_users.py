"""Looks for a change's names in the files that were not parsed."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence

from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.daemon.sources.code.selection import is_in_vendor_folder
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited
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
    names = {name for one in sought for name in one.names}
    # Other people's code does not call ours, and there may be a great deal of it.
    paths = [path for path in hiders if names and not is_in_vendor_folder(path)]
    found = {}
    for path, raw in _contents(project, paths, blobs):
        text = decode_text(raw)
        if "\0" in text[:8000] or (len(names) <= _FEW_NAMES and not any(n in text for n in names)):
            continue
        words = set(_WORD.findall(text))
        if used := [name for one in sought for name in one.used_among(words)]:
            found[path] = f"it mentions {first_few(list(dict.fromkeys(used)))}, and {hiders[path]}"
    return found


def _contents(
    project: Project, paths: list[str], blobs: Mapping[str, str] | None
) -> Iterator[tuple[str, bytes]]:
    root, limit = project.root, limits.IMPORT_BYTES
    if blobs is not None:
        stored = zip(paths, read_blobs(Git(root), [blobs[p] for p in paths], limit), strict=True)
        yield from ((path, raw) for path, (_, raw) in stored if isinstance(raw, bytes))
        return
    for path in paths:
        with contextlib.suppress(OSError, LoregraphError):
            yield path, read_limited(root / path, limit, within=root)
