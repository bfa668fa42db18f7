"""`search` and `recall`, here or across the organisation."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.handlers.call import Call, CodeUse, check_query_size
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.org import Organisation
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.events import replies
from loregraph.events.requests.base import several
from loregraph.events.requests.search import Recall, Search
from loregraph.events.support.dates import date_argument
from loregraph.projections.queries.recall.answer import recall as recall_query
from loregraph.projections.queries.recall.question import MOST_ALSO, phrasings_of
from loregraph.projections.queries.recall.ranking import Judges
from loregraph.projections.queries.search.filters import SearchContext
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.queries.search.ranking import has_meaning
from loregraph.projections.queries.search.ranking import search as search_query
from loregraph.projections.search.pieces import EMBEDDED_KINDS
from loregraph.projections.view import View

_LOCKED_WAIT_S = 0.05
_KEYWORDS = "Only keywords were searched; `loregraph status` says why."
_embedding = ThreadPoolExecutor(4, "query embedding")


@dataclass
class Here:
    call: Call
    indexer: Indexer
    embedder: Embedder

    def search(self, request: Search) -> replies.Found:
        kinds, context = several(request.kind), self._context(request)
        is_embedded = not kinds or not set(kinds).isdisjoint(EMBEDDED_KINDS)
        wants_vector = is_embedded and has_meaning(request.query)
        # The words are looked up meanwhile.
        asked = request.query, request.embedding
        coming = [_embedding.submit(self.embedder.embed, *asked)] if wants_vector else []

        def vector() -> bytes | None:
            return coming[0].result(_LOCKED_WAIT_S) if coming else None

        def query(matcher: Matcher) -> replies.Found:
            log = self.call.ledger.log
            return search_query(matcher, log, request.query, vector, kinds, request.limit)

        is_codeless = kinds and set(kinds) <= {"commit", "session", "turn"} and not context.files
        code: CodeUse = "unused" if is_codeless else "wanted"
        view = self.call.view(request, code)
        try:
            return self.call.answer_from(view, self._matching(context, query))
        except TimeoutError:
            # The model is still loading, and no write may wait for that.
            wait(coming)
            return self.call.answer_from(view, self._matching(context, query))

    def recall(self, request: Recall) -> replies.Found:
        context, embedder, also = self._context(request), self.embedder, several(request.also)
        first, *others = phrasings_of(request)
        notices = embedder.fetch_model(again=False)
        view = self.call.view(request, "wanted")
        embedder.wait_briefly()
        vector = embedder.embed(first.gist, request.embedding)
        phrasings = [(first, vector), *((other, embedder.embed(other.gist)) for other in others)]
        # It knows only English.
        rerank = embedder.rerank if embedder.profile == "english" else None

        def query(matcher: Matcher) -> replies.Found:
            log, index = self.call.ledger.log, matcher.index
            if vector and embedder.covers(index):
                return recall_query(
                    matcher, log, phrasings, Judges("meaning"), rerank, request.limit
                )
            # What has no embedding yet would seem to be far from the question.
            worded = [(question, None) for question, _ in phrasings]
            found = recall_query(matcher, log, worded, Judges("words"), None, request.limit)
            found.notes += [] if notices else [_KEYWORDS]
            return found

        answer = self.call.answer_from(view, self._matching(context, query))
        answer.notes += notices
        if len(also) > MOST_ALSO:
            answer.notes.append(f"Only the first {MOST_ALSO} other phrasings were used.")
        return answer

    def _matching(
        self, context: SearchContext, query: Callable[[Matcher], replies.Found]
    ) -> Callable[[View], replies.Found]:
        return lambda view: self.indexer.read(lambda index: query(Matcher(view, index, context)))

    def _context(self, request: Search | Recall) -> SearchContext:
        since = request.since
        return SearchContext(
            request.branch.removeprefix("refs/heads/") if request.branch else None,
            tuple(map(self.call.in_checkout, several(request.file))),
            None if since is None else date_argument(since, now_ms(), day_end=False),
        )


@handles
def search(request: Search, here: Here, others: Organisation) -> replies.Found:
    check_query_size(request.query)
    return others.ask(request, here.search) if request.org else here.search(request)


@handles
def recall(request: Recall, here: Here, others: Organisation) -> replies.Found:
    check_query_size("".join([request.text, *several(request.also)]))
    return others.ask(request, here.recall) if request.org else here.recall(request)
