"""Gathers the commands that a checkout's files declare."""

import contextlib

from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.tips import list_tree
from loregraph.daemon.handlers.call import Call
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited
from loregraph.projections.queries.commands import Declared
from loregraph.projections.view import View

_MOST_FILES = 200
_MOST_BYTES = 200_000


def declared_commands(call: Call, view: View) -> list[Declared]:
    """For `working_commands`. The view must have its code, and no lock may be held."""
    # Imported here, as it loads PyYAML.
    from loregraph.daemon.analysers import declared_commands as reader

    with call.ledger.reading():
        indexed = view.code.files
        paths = reader.declaring_files([*indexed, *view.unindexed()], view.scope)[:_MOST_FILES]
        # What the settings exclude is not read.
        unread = [path for path in paths if reader.needs_reading(path) and path in indexed]
    files, root = dict.fromkeys(paths, ""), call.project.root
    if view.is_now:
        for path in unread:
            with contextlib.suppress(OSError, LoregraphError):
                files[path] = decode_text(read_limited(root / path, _MOST_BYTES, within=root))
    elif view.code.head:
        tree = list_tree(call.git, view.code.head)
        blobs = {path: tree[path] for path in unread if path in tree}
        stored = read_blobs(call.git, list(blobs.values()), _MOST_BYTES)
        for path, (_, raw) in zip(blobs, stored, strict=True):
            files[path] = decode_text(raw) if isinstance(raw, bytes) else ""
    return list(reader.declared_in(files, view.scope))
