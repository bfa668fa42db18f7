"""`brief` and `patterns`."""

from loregraph.daemon.git.default_branch import default_tips
from loregraph.daemon.git.runner import Git
from loregraph.daemon.handlers.call import Call
from loregraph.events import replies
from loregraph.events.requests.lessons import Brief, GetPatterns
from loregraph.projections.queries.brief import Standing
from loregraph.projections.queries.brief import brief as brief_query
from loregraph.projections.queries.lessons.patterns import patterns as patterns_query
from loregraph.projections.view import View


def brief(call: Call, request: Brief) -> replies.Results:
    engine = call.engine
    tips = default_tips(Git(call.project.root), engine.team.current().default_branch)

    def query(view: View) -> replies.Results:
        edited = engine.edits.as_stored(call.project.checkout, engine.ledger.as_stored)
        standing = Standing(tips, frozenset(edited if view.is_now else ()))
        return brief_query(view, engine.ledger.log, standing, request.limit)

    return call.answer(request, query, code="wanted")


def patterns(call: Call, request: GetPatterns) -> replies.Results:
    return call.answer(request, lambda view: patterns_query(view, request.limit), code="needed")
