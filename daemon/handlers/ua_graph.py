"""Importing an Understand Anything graph, and dropping it again."""

import contextlib

from loregraph.daemon.handlers.call import Call
from loregraph.daemon.sources.code.ua_graph import GRAPH_NAME, IMPORTED, UaGraphSource, hash_of
from loregraph.events import replies
from loregraph.events.requests.knowledge import Forget
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.files import read_limited

NAME = "graph:imported"
"""What `forget` takes for it, as its file may be gone."""


def import_ua_graph(
    call: Call, ua_graph: UaGraphSource, raw: bytes, imported: replies.Imported
) -> None:
    former = _imported_hash(call)
    is_new, records, rejected = ua_graph.take(IMPORTED, raw)
    imported.applied += records * is_new
    imported.known += records * (not is_new)
    imported.rejected += rejected
    if former and is_new:
        imported.notes.append("It takes the place of the graph that was imported before.")
    imported.notes.append(f"The graph serves this clone only. `loregraph forget {NAME}` drops it.")


def drop_ua_graph(call: Call, ua_graph: UaGraphSource, request: Forget) -> replies.Edited | None:
    """None unless the name is `NAME`, or the path of the imported graph's file or folder."""
    known, is_named = _imported_hash(call), request.name.strip().lower() == NAME
    if not (is_named or (known and known == _hash_at(call, request.name))):
        return None
    if known is None:
        raise LoregraphError("not_found", "No Understand Anything graph is imported.")
    if request.observation or request.relation:
        raise bad_request("An imported graph is forgotten only whole.")
    ua_graph.take(IMPORTED, None)
    entity = replies.Entity(name=NAME, type="Graph", private=True, forgotten=True)
    note = "Its summaries, layers and tour have left the answers. Its file is untouched."
    return replies.Edited(entity, call.ledger.state.position, None, [note])


def _imported_hash(call: Call) -> str | None:
    return call.ledger.state.code.ua_graphs.get(IMPORTED, (0, "", None))[2]


def _hash_at(call: Call, name: str) -> str | None:
    with contextlib.suppress(OSError, ValueError, LoregraphError):
        path = call.locate(name)
        path = path / GRAPH_NAME if path.is_dir() else path
        return hash_of(read_limited(path, limits.IMPORT_BYTES))
    return None
