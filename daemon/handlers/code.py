"""Questions about code: `explain`, `ask`, `onboard` and `locate`."""

import os

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.handlers.call import Call, check_query_size
from loregraph.daemon.handlers.declared import declared_commands
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.symbol_history import SymbolHistories
from loregraph.daemon.sources.code.hidden_users import HiddenUsers
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.events.code_replies import Asked, Explained, Onboarding
from loregraph.events.replies import Results
from loregraph.events.requests.code import Ask, Explain, Locate, Onboard
from loregraph.events.support import limits
from loregraph.events.support.errors import bad_request
from loregraph.projections.queries.code.ask import ask, asked_for_users, past_asked_of
from loregraph.projections.queries.code.explain import explain
from loregraph.projections.queries.code.onboard import onboard
from loregraph.projections.queries.code.targets import find_target
from loregraph.projections.queries.locate.ranking import locate
from loregraph.projections.queries.locate.task import Task
from loregraph.projections.view import View


@handles
def answer_explain(
    request: Explain, call: Call, users: HiddenUsers, histories: SymbolHistories
) -> Explained:
    text, view = target_of(call, request.path), call.view(request, "needed")
    with call.ledger.reading():
        target = find_target(view, text)
        used = target.as_used(view.code)
    hidden, own = users.of(call.project, view, used), histories.of(call, view, target)
    return call.answer_from(view, lambda _: explain(view, text, request.limit, hidden, own))


@handles
def answer_ask(request: Ask, call: Call, users: HiddenUsers, histories: SymbolHistories) -> Asked:
    view, question = call.view(request, "needed"), request.question
    with call.ledger.reading():
        used, target = asked_for_users(view, question), past_asked_of(view, question)
    hidden = users.of(call.project, view, used)
    own = histories.of(call, view, target) if target else None
    return call.answer_from(view, lambda _: ask(view, question, request.limit, hidden, own))


@handles
def answer_onboard(request: Onboard, call: Call) -> Onboarding:
    view = call.view(request, "needed")
    declared = declared_commands(call, view)
    return call.answer_from(view, lambda _: onboard(view, request.limit, declared))


@handles
def answer_locate(request: Locate, call: Call, indexer: Indexer, embedder: Embedder) -> Results:
    check_query_size(request.task)
    task = Task(request.task)

    def query(view: View) -> Results:
        return indexer.read(lambda index: locate(view, index, task, embedder.embed, request.limit))

    return call.answer(request, query, "needed")


def target_of(call: Call, text: str) -> str:
    if not text.strip() or len(text) > 10 * limits.NAME_CHARS:
        raise bad_request("Name a file, a folder or a symbol.")
    return call.ledger.as_stored(call.in_checkout(text) if os.path.isabs(text) else text)
