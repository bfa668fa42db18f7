"""Questions about code: `explain`, `ask`, `onboard`, `locate` and `why`."""

import os

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.git.blame import blame, lacks_objects
from loregraph.daemon.git.notes import with_writers
from loregraph.daemon.git.runner import GitFailed
from loregraph.daemon.handlers.call import Call, check_query_size
from loregraph.daemon.handlers.declared import declared_commands
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.sources.chats.in_git import ChatsInGit
from loregraph.daemon.sources.code.hidden_users import HiddenUsers
from loregraph.events.code_replies import Asked, Explained, Onboarding
from loregraph.events.replies import Results
from loregraph.events.requests.code import Ask, Explain, Locate, Onboard, Why
from loregraph.events.support import limits
from loregraph.events.support.errors import bad_request
from loregraph.projections.queries.code.ask import ask, asked_for_users
from loregraph.projections.queries.code.explain import explain
from loregraph.projections.queries.code.onboard import onboard
from loregraph.projections.queries.code.targets import Target, find_target
from loregraph.projections.queries.search.locate import locate
from loregraph.projections.queries.why import Blamed, why, why_without_blame
from loregraph.projections.view import View


@handles
def answer_explain(request: Explain, call: Call, users: HiddenUsers) -> Explained:
    text, view = target_of(call, request.path), call.view(request, "needed")
    with call.ledger.reading():
        used = find_target(view, text).as_used(view.code)
    hidden = users.of(call.project, view, used)
    return call.answer_from(view, lambda _: explain(view, text, request.limit, hidden))


@handles
def answer_ask(request: Ask, call: Call, users: HiddenUsers) -> Asked:
    view = call.view(request, "needed")
    with call.ledger.reading():
        used = asked_for_users(view, request.question)
    hidden = users.of(call.project, view, used)
    return call.answer_from(view, lambda _: ask(view, request.question, request.limit, hidden))


@handles
def answer_onboard(request: Onboard, call: Call) -> Onboarding:
    view = call.view(request, "needed")
    declared = declared_commands(call, view)
    return call.answer_from(view, lambda _: onboard(view, request.limit, declared))


@handles
def answer_locate(request: Locate, call: Call, indexer: Indexer) -> Results:
    check_query_size(request.task)

    def query(view: View) -> Results:
        return indexer.read(lambda index: locate(view, index, request.task, request.limit))

    return call.answer(request, query, "needed")


@handles
def answer_why(request: Why, call: Call, in_git: ChatsInGit) -> Results:
    """No lock is held while git blames."""
    text, view, limit = target_of(call, request.target), call.view(request, "needed"), request.limit
    with call.ledger.reading():
        target = find_target(view, text)
    if target.is_folder:
        raise bad_request(f"{target.path} is a folder. Name a file, a symbol or a line.")
    if (blamed := _blame(call, view, target)) is None:
        return call.answer_from(view, lambda _: why_without_blame(view, target, limit))
    lines = with_writers(call.git, in_git.found.notes if in_git.found else {}, blamed)
    return call.answer_from(view, lambda _: why(view, call.ledger.log, target, lines, limit))


def target_of(call: Call, text: str) -> str:
    if not text.strip() or len(text) > 10 * limits.NAME_CHARS:
        raise bad_request("Name a file, a folder or a symbol.")
    return call.ledger.as_stored(call.in_checkout(text) if os.path.isabs(text) else text)


def _blame(call: Call, view: View, target: Target) -> list[Blamed] | None:
    """None if the clone lacks what that takes."""
    lines = (target.symbol.first_line, target.symbol.last_line) if target.symbol else None
    lines = (target.line, target.line) if target.line else lines
    if not view.has_file(target.path):
        return [Blamed(None, lines[0] if lines else 1, "")]
    try:
        return blame(call.git, target.path, lines, None if view.is_now else view.code.head)
    except GitFailed:
        if lacks_objects(call.git, view.code.head):
            return None
        raise
