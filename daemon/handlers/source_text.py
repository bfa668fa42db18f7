"""The text of one of a view's files, masked as the log would be."""

from loregraph.daemon.handlers.call import Call
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.paths import stays_inside
from loregraph.projections.view import View


def source_text(call: Call, view: View, path: str) -> str:
    """Only for a file of the view's code: a caller may name any path."""
    root, revision = call.project.root, None if view.is_now else view.code.head
    if revision is not None:
        raw = call.git.run("cat-file blob", f"{revision}:{path}")
    elif (root / path).is_symlink() or not stays_inside(root, root / path):
        raise LoregraphError("not_found", f"{path} is not shown: it is a link.")
    else:
        raw = read_limited(root / path, limits.SOURCE_BYTES, within=root)
    if "\0" in (text := decode_text(raw)):
        raise LoregraphError("not_found", f"{path} is not shown: it is not text.")
    return call.ledger.as_stored(text)
