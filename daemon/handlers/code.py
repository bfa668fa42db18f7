"""`explain`, `ask` and `onboard`."""

import os

from loregraph.daemon.handlers.call import Call
from loregraph.events import code_replies, replies
from loregraph.events.requests.code import Ask, Explain, Onboard
from loregraph.events.support import limits
from loregraph.events.support.errors import bad_request
from loregraph.projections.queries.code.ask import ask as ask_query
from loregraph.projections.queries.code.explain import explain as explain_query
from loregraph.projections.queries.code.onboard import onboard as onboard_query


def explain(call: Call, request: Explain) -> code_replies.Explained:
    text = relative(call, request.path)
    return call.answer(
        request, lambda view: explain_query(view, text, request.limit), code="needed"
    )


def ask(call: Call, request: Ask) -> replies.Results:
    return call.answer(
        request, lambda view: ask_query(view, request.question, request.limit), code="needed"
    )


def onboard(call: Call, request: Onboard) -> code_replies.Onboarding:
    return call.answer(request, lambda view: onboard_query(view, request.limit), code="needed")


def relative(call: Call, text: str) -> str:
    if not text.strip() or len(text) > 10 * limits.NAME_CHARS:
        raise bad_request("Name a file, a folder or a symbol.")
    return call.engine.ledger.as_stored(call.in_checkout(text) if os.path.isabs(text) else text)
