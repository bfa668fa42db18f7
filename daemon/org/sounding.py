"""A served repository's `Promise`. It waits for no source, as every repository is asked for one."""

from dataclasses import dataclass

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.org.shortlist import Promise
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.events.requests.base import several
from loregraph.events.requests.search import Recall
from loregraph.events.support import limits
from loregraph.projections.queries.recall.fixes import with_same_error
from loregraph.projections.queries.recall.question import phrasings_of
from loregraph.projections.queries.recall.topics import best_matches
from loregraph.projections.queries.search.filters import SearchContext
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.view import View


@dataclass
class Sounder:
    ledger: Ledger
    indexer: Indexer
    embedder: Embedder
    scheduler: Scheduler

    def promise(self, request: Recall) -> Promise | None:
        """None if it cannot tell, as words alone often miss the repository that knows."""
        if sum(map(len, (request.text, *several(request.also)))) > limits.QUERY_BYTES:
            return None
        first, *others = questions = phrasings_of(request)
        embed = self.embedder.embed
        vectors = [embed(first.gist, request.embedding), *(embed(one.gist) for one in others)]

        def look(index: SearchIndex) -> Promise | None:
            if not (all(vectors) and self.embedder.covers(index)) or self.scheduler.progress():
                return None
            matcher = Matcher(View(self.ledger.state, ""), index, SearchContext())
            best = (best_matches(matcher, *one) for one in zip(questions, vectors, strict=True))
            has_phrase, by_words, by_meaning = map(max, zip(*best, strict=True))
            is_exact = bool(has_phrase or with_same_error(matcher, questions))
            return Promise(is_exact, by_words, by_meaning, self.embedder.profile)

        with self.ledger.reading():
            return self.indexer.read(look)
