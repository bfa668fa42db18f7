"""`explain`, `ask` and `onboard`."""

import os

from loregraph.daemon.handlers.call import Call
from loregraph.events import code_replies, limits, replies, requests
from loregraph.events.errors import bad_request
from loregraph.projections.queries.ask import ask as ask_query
from loregraph.projections.queries.explain import explain as explain_query
from loregraph.projections.queries.onboard import onboard as onboard_query


def explain(call: Call, request: requests.Explain) -> code_replies.Explained:
    text = relative(call, request.path)
    return call.answer(
        request, lambda view: explain_query(view, text, request.limit), code="needed"
    )


def ask(call: Call, request: requests.Ask) -> replies.Results:
    return call.answer(
        request, lambda view: ask_query(view, request.question, request.limit), code="needed"
    )


def onboard(call: Call, request: requests.Onboard) -> code_replies.Onboarding:
    return call.answer(request, lambda view: onboard_query(view, request.limit), code="needed")


def relative(call: Call, text: str) -> str:
    if not text.strip() or len(text) > 10 * limits.NAME_CHARS:
        raise bad_request("Name a file, a folder or a symbol.")
    return call.engine.ledger.as_stored(call.in_checkout(text) if os.path.isabs(text) else text)
