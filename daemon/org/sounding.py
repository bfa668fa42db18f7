"""A served repository's `Promise`. It waits for no source, as every repository is asked for one."""

from dataclasses import dataclass

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.org.shortlist import Promise, Sounding
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.projections.queries.recall.fixes import with_same_error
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

    def promise(self, sounding: Sounding) -> Promise | None:
        """None if it cannot tell, as words alone often miss the repository that knows."""
        questions = [one.question() for one in sounding.phrasings]
        vectors = [self.embedder.embed(one.gist, one.embedding) for one in sounding.phrasings]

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
