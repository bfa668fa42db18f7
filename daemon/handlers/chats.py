"""`forget`, given a chat."""

from loregraph.daemon.handlers.call import Call
from loregraph.events import replies
from loregraph.events.authored import ChatForgotten
from loregraph.events.errors import bad_request
from loregraph.projections.queries.chats import as_entity, session_named
from loregraph.projections.view import View

_TELLING_TURNS = 3


def forget_chat(call: Call, name: str, author: str, *, is_partial: bool) -> replies.Edited | None:
    """None unless the name is a chat's."""
    engine, ledger = call.engine, call.engine.ledger
    engine.settle(call.project)
    with ledger.lock:
        sessions, view = ledger.state.sessions, View(ledger.state, call.checkout)
        if (session := session_named(view, name)) is None:
            return None
        copies = [sessions.transcripts[key] for key in session.transcripts]
        nameless = [copy for copy in copies if not copy.declared_id]
        # Its last turn may yet grow.
        turns = (nameless[0].turns[:-1] or nameless[0].turns) if nameless else []
        forgotten = ChatForgotten(
            copies[0].chat_id,
            tuple(sorted({copy.path for copy in nameless})),
            (turns[0], *turns[-_TELLING_TURNS:]) if len(turns) >= _TELLING_TURNS else (),
            author,
        )
        entity = as_entity(view, session)
    if is_partial:
        raise bad_request("A chat is forgotten only whole. `loregraph erase` removes a text.")
    ledger.append([forgotten])
    for worker in ("transcripts", "findings"):
        engine.workers[worker].run_to_end()
    entity.forgotten = True
    note = (
        "It is out of this clone's answers, with all that was drawn from it. Its file is unchanged."
    )
    return replies.Edited(entity, ledger.state.position, None, [note])
