"""`export`, and the files that `update` writes as it does."""

import posixpath

import msgspec

from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.sources.code.ua_graph import GRAPH_NAME, UaGraphSource, graph_path
from loregraph.daemon.sources.knowledge import checkpoint
from loregraph.daemon.sources.knowledge.own_changes import writable
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events import replies
from loregraph.events.requests.files import Export
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import CHECKPOINT
from loregraph.projections.graph import build_graph, graphml
from loregraph.projections.queries.code.onboard import onboard

_UA_TOUR_FILES = 12


@handles
def export(
    request: Export, call: Call, sharing: Sharing, ua_graph: UaGraphSource
) -> replies.Exported:
    call.catch_up()
    if request.format == "graphml":
        with call.ledger.reading():
            graph, last_erasure = build_graph(call.ledger.state), call.ledger.state.last_erasure
        content = graphml(graph)
        # Under the lock, as an erasure removes only the copy that the store has by then.
        with call.ledger.reading():
            call.ledger.check_not_erased_since(last_erasure)
            return _write_copy(call, request.out, "graph.graphml", content)
    if request.format == "cckms":
        # Imported here because pydantic takes longer to load than a restart does.
        from loregraph.daemon.handlers.cckms_export import export_cckms

        return export_cckms(call, sharing, request.out)
    if request.format == "agents":
        from loregraph.daemon.handlers.agents_export import export_agents

        return export_agents(call, sharing.exporter, request.out)
    if request.format == "ua":
        return _export_ua(call, ua_graph, request.out)
    path, out = sharing.exporter.path, request.out
    name = posixpath.basename(path)
    if out is not None and call.shown(call.destination(out, name)) != path:
        return _write_copy(call, out, name, sharing.exporter.render_for(call.project, is_view=True))
    exported = sharing.publish(call.project, repair=True)
    found = checkpoint.read_checkpoint(call.project)
    if renew_checkpoint(call, sharing, found, is_due=found.conflicted or not found.exists):
        exported.paths.append(CHECKPOINT)
    return exported


def renew_checkpoint(
    call: Call, sharing: Sharing, found: checkpoint.Checkpoint, *, is_due: bool
) -> bool:
    """Also if it names a chat whose commit has been undone, as that name is private again."""
    with call.ledger.reading():
        state = call.ledger.state
        last, files = state.last_published_update, call.checked_out().files
        private = {posixpath.basename(chat.path) for chat in state.sessions.transcripts.values()}
        private -= {posixpath.basename(path) for path in files if ".specstory/" in path}
    is_due |= last is not None and found.session in private
    if last and last.last_session in private:
        last = msgspec.structs.replace(last, last_session=None)
    return is_due and checkpoint.write_checkpoint(call.project, found, last, sharing.own_exports)


def _export_ua(call: Call, ua_graph: UaGraphSource, out: str | None) -> replies.Exported:
    # Imported here because pydantic takes longer to load than a restart does.
    from loregraph.daemon.formats.understand_anything import render_ua

    # What is not committed is private, and this file may be published.
    view = call.committed_view() if call.workspace().overlay.keys else call.whole_view()
    with call.ledger.reading():
        graph, meta = render_ua(view, onboard(view, _UA_TOUR_FILES), call.project.root.name)
    path = graph_path(call.project)
    if out is not None:
        return _write_copy(call, out, GRAPH_NAME, graph)
    if problems := ua_graph.problems(call.checkout):
        raise LoregraphError("unreadable", f"{path} was not overwritten. {problems[0].message}")
    contents = {path: graph, path.replace(GRAPH_NAME, "meta.json"): meta}
    for name, content in contents.items():
        write_atomically(writable(call.project, name), content)
    ua_graph.worker.run_to_end()
    return replies.Exported(list(contents))


def _write_copy(
    call: Call, out: str | None, name: str, content: bytes | list[bytes]
) -> replies.Exported:
    # The graph tells of private chats, so it goes in the checkout only when asked.
    path = call.project.store.path / name if out is None else call.destination(out, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return replies.Exported([call.shown(path)])
