"""`search`, and the filters that it shares with `recall`."""

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.handlers.asking import check_query_size
from loregraph.daemon.handlers.call import Call, CodeUse
from loregraph.events import replies
from loregraph.events.requests.base import several
from loregraph.events.requests.search import Recall, Search
from loregraph.events.support.dates import date_argument
from loregraph.projections.queries.search.filters import Context
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.queries.search.ranking import has_meaning
from loregraph.projections.queries.search.ranking import search as search_query
from loregraph.projections.search.pieces import EMBEDDED_KINDS
from loregraph.projections.view import View


def search(call: Call, request: Search) -> replies.Found:
    check_query_size(request.query)
    engine, kinds, context = call.engine, several(request.kind), context_of(call, request)
    is_embedded = not kinds or not set(kinds).isdisjoint(EMBEDDED_KINDS)
    wants_vector = is_embedded and has_meaning(request.query)
    vector = engine.embedder.embed(request.query, request.embedding) if wants_vector else None

    def query(view: View) -> replies.Found:
        return engine.indexer.read(
            lambda index: search_query(
                Matcher(view, index, context),
                *(engine.ledger.log, request.query, vector, kinds, request.limit),
            )
        )

    is_codeless = kinds and set(kinds) <= {"commit", "session", "turn"} and not context.files
    code: CodeUse = "unused" if is_codeless else "wanted"
    return call.answer(request, query, code=code)


def context_of(call: Call, request: Search | Recall) -> Context:
    since = request.since
    return Context(
        request.branch.removeprefix("refs/heads/") if request.branch else None,
        tuple(map(call.in_checkout, several(request.file))),
        None if since is None else date_argument(since, now_ms(), day_end=False),
    )
