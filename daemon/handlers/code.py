"""Questions about code: `explain`, `ask`, `onboard`, `locate` and `why`."""

import os

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.git.blame import blame, lacks_objects
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.daemon.handlers.call import Call, check_query_size
from loregraph.daemon.handlers.dispatch import handles
from loregraph.events import code_replies, replies
from loregraph.events.requests.code import Ask, Explain, Locate, Onboard, Why
from loregraph.events.support import limits
from loregraph.events.support.errors import bad_request
from loregraph.projections.queries.code.ask import ask as ask_query
from loregraph.projections.queries.code.explain import explain as explain_query
from loregraph.projections.queries.code.onboard import onboard as onboard_query
from loregraph.projections.queries.code.targets import Target, find_target
from loregraph.projections.queries.search.locate import locate as locate_query
from loregraph.projections.queries.why import Blamed, why_without_blame
from loregraph.projections.queries.why import why as why_query
from loregraph.projections.view import View


@handles
def explain(request: Explain, call: Call) -> code_replies.Explained:
    text = relative(call, request.path)
    return call.answer(
        request, lambda view: explain_query(view, text, request.limit), code="needed"
    )


@handles
def ask(request: Ask, call: Call) -> replies.Results:
    return call.answer(
        request, lambda view: ask_query(view, request.question, request.limit), code="needed"
    )


@handles
def onboard(request: Onboard, call: Call) -> code_replies.Onboarding:
    return call.answer(request, lambda view: onboard_query(view, request.limit), code="needed")


def relative(call: Call, text: str) -> str:
    if not text.strip() or len(text) > 10 * limits.NAME_CHARS:
        raise bad_request("Name a file, a folder or a symbol.")
    return call.ledger.as_stored(call.in_checkout(text) if os.path.isabs(text) else text)


class _Found(replies.Answer, kw_only=True):
    view: View
    target: Target


@handles
def locate(request: Locate, call: Call, indexer: Indexer) -> replies.Results:
    check_query_size(request.task)

    def query(view: View) -> replies.Results:
        return indexer.read(lambda i: locate_query(view, i, request.task, request.limit))

    return call.answer(request, query, code="needed")


@handles
def why(request: Why, call: Call) -> replies.Results:
    """No lock is held while git blames."""
    text = relative(call, request.target)
    found = call.answer(
        request, lambda view: _Found(view=view, target=find_target(view, text)), code="needed"
    )
    view, target, ledger = found.view, found.target, call.ledger
    if target.is_folder:
        raise bad_request(f"{target.path} is a folder. Name a file, a symbol or a line.")
    blamed = _blame(call, view, target)
    with ledger.reading():
        if blamed is None:
            answer = why_without_blame(view, target, request.limit)
        else:
            answer = why_query(view, ledger.log, target, blamed, request.limit)
    answer.position, answer.pending = found.position, found.pending
    answer.freshness, answer.notes = found.freshness, answer.notes + found.notes
    return answer


def _blame(call: Call, view: View, target: Target) -> list[Blamed] | None:
    """None if the clone lacks what that takes."""
    lines = None
    if target.line is not None:
        lines = (target.line, target.line)
    elif target.symbol is not None:
        lines = (target.symbol.first_line, target.symbol.last_line)
    if not view.has_file(target.path):
        return [Blamed(None, lines[0] if lines else 1, "")]
    git = Git(call.project.root)
    try:
        return blame(git, target.path, lines, None if view.is_now else view.code.head)
    except GitFailed:
        if lacks_objects(git, view.code.head):
            return None
        raise
