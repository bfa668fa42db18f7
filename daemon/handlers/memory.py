"""`why` and `locate`."""

from loregraph.daemon.git.blame import blame, lacks_objects
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.daemon.handlers.asking import check_query_size
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.code import relative
from loregraph.events import replies
from loregraph.events.requests.code import Locate, Why
from loregraph.events.support.errors import bad_request
from loregraph.projections.queries.code.targets import Target, find_target
from loregraph.projections.queries.search.locate import locate as locate_query
from loregraph.projections.queries.why import Blamed, why_without_blame
from loregraph.projections.queries.why import why as why_query
from loregraph.projections.view import View


class _Found(replies.Answer, kw_only=True):
    view: View
    target: Target


def locate(call: Call, request: Locate) -> replies.Results:
    check_query_size(request.task)

    def query(view: View) -> replies.Results:
        return call.engine.indexer.read(
            lambda i: locate_query(view, i, request.task, request.limit)
        )

    return call.answer(request, query, code="needed")


def why(call: Call, request: Why) -> replies.Results:
    """No lock is held while git blames."""
    text = relative(call, request.target)
    found = call.answer(
        request, lambda view: _Found(view=view, target=find_target(view, text)), code="needed"
    )
    view, target, ledger = found.view, found.target, call.engine.ledger
    if target.is_folder:
        raise bad_request(f"{target.path} is a folder. Name a file, a symbol or a line.")
    blamed = _blame(call, view, target)
    with ledger.lock:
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
