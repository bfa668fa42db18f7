"""The text of one of a view's files, masked as the log would be."""

import contextlib

from loregraph.daemon.analysers.code.languages import NOTEBOOK, language_of
from loregraph.daemon.analysers.code.notebooks import read_notebook
from loregraph.daemon.analysers.code.reader import size_limit
from loregraph.daemon.handlers.call import Call
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.paths import stays_inside
from loregraph.projections.view import View


def source_text(call: Call, view: View, path: str) -> str:
    """Only for a file of the view's code: a caller may name any path."""
    return as_text(call, path, source_bytes(call, view, path))


def source_bytes(call: Call, view: View, path: str) -> bytes:
    root, revision = call.project.root, None if view.is_now else view.code.head
    if revision is not None:
        return call.git.run("cat-file blob", f"{revision}:{path}")
    if (root / path).is_symlink() or not stays_inside(root, root / path):
        raise LoregraphError("not_found", f"{path} is not shown: it is a link.")
    return read_limited(root / path, size_limit(language_of(path)), within=root)


def as_text(call: Call, path: str, raw: bytes) -> str:
    if "\0" in (text := decode_text(raw)):
        raise LoregraphError("not_found", f"{path} is not shown: it is not text.")
    if language_of(path) == NOTEBOOK:
        with contextlib.suppress(ValueError):
            text = read_notebook(text).text
    return call.ledger.as_stored(text)
