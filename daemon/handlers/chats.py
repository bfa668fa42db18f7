"""`forget`, given a chat."""

from loregraph.daemon.handlers.call import Call
from loregraph.events import replies
from loregraph.events.support.errors import bad_request
from loregraph.projections.chats.forgotten import forgetting
from loregraph.projections.queries.chats.naming import as_entity, session_named
from loregraph.projections.view import View


def forget_chat(call: Call, name: str, author: str, *, is_partial: bool) -> replies.Edited | None:
    """None unless the name is a chat's."""
    engine, ledger = call.engine, call.engine.ledger
    with ledger.lock:
        sessions, view = ledger.state.sessions, View(ledger.state, call.checkout)
        if (session := session_named(view, name)) is None:
            return None
        forgotten = forgetting(sessions, session, author)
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
