"""`forget`: an entity or a part of one, a lesson, a rule, a chat, or an imported graph."""

import msgspec

from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.editor import Editor, author_of, label, prose
from loregraph.daemon.handlers.ua_graph import drop_ua_graph
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.code.ua_graph import UaGraphSource
from loregraph.daemon.workflows.stale_findings import StaleFindings
from loregraph.events import replies
from loregraph.events.log.erasure import ERASED
from loregraph.events.requests.base import several
from loregraph.events.requests.knowledge import Forget
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.projections.chats.forgotten import forgetting
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.queries.chats import by_name as chats
from loregraph.projections.queries.knowledge.adoption import adopter
from loregraph.projections.queries.lessons.by_name import (
    as_entity,
    entity_name,
    lesson_named,
    with_copies,
)
from loregraph.projections.queries.lessons.drawn import retirement


@handles
def forget(
    request: Forget,
    call: Call,
    editor: Editor,
    ua_graph: UaGraphSource,
    transcripts: TranscriptSource,
    findings: StaleFindings,
) -> replies.Edited:
    if dropped := drop_ua_graph(call, ua_graph, request):
        return dropped
    name = label(call, request.name)
    if ERASED in name and ERASED not in request.name:
        raise LoregraphError(
            "not_found",
            f"That name was erased here, so this clone cannot forget it for the team. Do so in "
            f"another clone; here it is {name!r}.",
        )
    observations = [prose(call, text) for text in several(request.observation)]
    call.settle()
    if dismissed := _dismiss(call, editor, request, name):
        findings.worker.run_to_end()
        dismissed.position = call.ledger.position
        return dismissed
    if chat := _forget_chat(call, editor, request, name):
        transcripts.worker.run_to_end()
        findings.worker.run_to_end()
        chat.position = call.ledger.position
        return chat
    with call.ledger.reading():
        name = entity_name(call.present(), name)
    if observations or request.relation:
        parts = (observations, request.relation)
        return editor.edit(request, name, lambda author: author.forget_parts(name, *parts))
    return editor.edit(request, name, lambda author: author.forget(name))


def _dismiss(call: Call, editor: Editor, request: Forget, name: str) -> replies.Edited | None:
    """None unless the name is a drawn lesson's or rule's, and all of that is to go."""
    ledger = call.ledger
    with ledger.reading():
        view = call.present()
        if (lesson := lesson_named(view, name)) is None:
            return None
        retired, own = retirement(with_copies(view, lesson)), adopter(view, lesson.id)
        entity = msgspec.structs.replace(as_entity(view, lesson), forgotten=True)
    if several(request.observation) or request.relation:
        if own:
            return None
        raise bad_request(f"{lesson.id} was drawn from history, so it is forgotten only whole.")
    file = _forget_adopter(editor, request, own)
    ledger.append([retired])
    notes = (
        []
        if file
        else [f"It is dismissed in this clone only, as each draws its own {lesson.kind}s."]
    )
    return replies.Edited(entity, ledger.state.position, file, notes, private=not file)


def _forget_adopter(editor: Editor, request: Forget, own: Entity | None) -> str | None:
    """The change file, if it was shared."""
    if own is None:
        return None
    return editor.edit(request, own.name, lambda author: author.forget(own.name)).file


def _forget_chat(call: Call, editor: Editor, request: Forget, name: str) -> replies.Edited | None:
    """None unless the name is a chat's."""
    ledger = call.ledger
    with ledger.reading():
        sessions, view = ledger.state.sessions, call.present()
        if (session := chats.session_named(view, name)) is None:
            return None
        forgotten = forgetting(sessions, session, author_of(call, request))
        entity, own = chats.as_entity(view, session), adopter(view, f"session:{session.id}")
    if several(request.observation) or request.relation:
        raise bad_request("A chat is forgotten only whole. `loregraph erase` removes a text.")
    file = _forget_adopter(editor, request, own)
    ledger.append([forgotten])
    entity.forgotten = True
    note = (
        "It is out of this clone's answers, with all that was drawn from it. Its file is unchanged."
    )
    return replies.Edited(entity, ledger.state.position, file, [note])
