"""`--org`, and this repository's place in the organisation."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from loregraph.daemon.handlers.asking import check_query_size
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.org.questions import Question, question_frame
from loregraph.events import replies
from loregraph.events.requests.base import several
from loregraph.events.requests.org import GetName, GetOrg, Withdraw
from loregraph.events.requests.search import Search
from loregraph.events.wire.merging import merge
from loregraph.projections.queries.recall.question import read_question
from loregraph.projections.queries.search.ranking import has_meaning


def name(call: Call, _: GetName) -> replies.Named:
    return replies.Named(call.engine.org.name())


def status(call: Call, _: GetOrg) -> replies.OrgStatus:
    call.engine.workers["knowledge"].run_to_end()
    return call.engine.org.status()


def withdraw(call: Call, request: Withdraw) -> replies.OrgStatus:
    call.engine.workers["knowledge"].run_to_end()
    call.engine.org.withdraw(several(request.files))
    return call.engine.org.status()


def ask_everywhere(
    call: Call, request: Question, ask_here: Callable[[Call, Any], replies.Found]
) -> replies.Found:
    """This repository is asked here, where it has the private knowledge and the edits too."""
    member = call.engine.org
    bus, asker = member.link()
    from loregraph.daemon.org.bus import outcome

    own = member.name()
    asking = bus.start(asker.ask(request.op, question_frame(_for_others(call, request)), but=own))
    try:
        here = ask_here(call, request)
        answers, unanswered = outcome(asking)
    finally:
        asking.cancel()
    merged = merge({own: here, **answers}, unanswered, request.limit)
    if not (answers or unanswered):
        merged.notes.append("No other repository is served to you; see `loregraph org serve`.")
    return merged


def _for_others(call: Call, request: Question) -> Question:
    """Masked, as a piped log may hold a secret."""
    embedder, masked = call.engine.embedder, call.engine.ledger.as_stored
    files = tuple(map(call.in_checkout, several(request.file)))
    if isinstance(request, Search):
        check_query_size(request.query)
        embedding = embedder.signed(query) if has_meaning(query := masked(request.query)) else b""
        return replace(request, query=query, file=files, embedding=embedding)
    check_query_size(request.text)
    embedding = embedder.signed(read_question(text := masked(request.text)).gist)
    return replace(request, text=text, file=files, embedding=embedding)
