"""Embeds the search index's documents, behind all other work."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from loregraph.daemon.core.indexer import Indexer, IndexUnfit
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.services.embedding.cache import CACHE_NAME, VectorCache, vector_key
from loregraph.daemon.services.embedding.languages import LanguageSurvey
from loregraph.daemon.services.embedding.model import ModelFolder, Profile
from loregraph.daemon.services.embedding.models import Models
from loregraph.daemon.services.embedding.right_of_way import is_right_of_way_taken
from loregraph.daemon.services.embedding.shared import ModelsGone, SharedEncoder
from loregraph.daemon.settings import Settings
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.embedding_order import DOCUMENTS_A_BATCH, EmbeddingOrder
from loregraph.events.replies import Model
from loregraph.events.support.paths import Store
from loregraph.projections.search import pieces
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.search.reader import Match

T = TypeVar("T")
# So few are embedded sooner than a process could start.
_FEW_TEXTS = 40
_MOSTLY = 0.8
_GIVE_WAY_S = 0.5
_RETRY_WITHIN_S = 600
_PATIENCE_S = 3.0


@dataclass
class Embedder(Source):
    name = "embeddings"
    # Loading the vectors takes the GIL for a while, so a first answer goes ahead of it.
    pace = Pace(settle_s=1.0, every_s=600)
    scans_at_start = True
    is_awaited = False
    is_pausable = False

    store: Store
    ledger: Ledger
    indexer: Indexer
    settings: Settings
    code: CodeSource
    scheduler: Scheduler

    def __post_init__(self) -> None:
        self._survey = LanguageSurvey(self.ledger, self.store.cache)
        self._models = Models(self.settings, self._survey, self._models_changed)
        self._cache = VectorCache(self.store.cache / CACHE_NAME)
        self._order = EmbeddingOrder(self.ledger)
        self._index: SearchIndex | None = None
        self._encoder: SharedEncoder | None = None
        """That of the index's vectors."""
        self._is_resting = False
        self._has_loaded, self._awaited_until = threading.Event(), 0.0

    def inputs(self) -> object:
        """The index may have new documents after either."""
        return self.indexer.worker.scans, self.code.worker.scans

    @property
    def pending(self) -> int:
        left = self.worker.pending
        return left if left and self._models.chosen.is_here else int(self._models.is_downloading)

    @property
    def is_done(self) -> bool:
        """Unlike `pending`, it does not count a scan that will find nothing."""
        if self._models.is_downloading or not self._models.chosen.is_here:
            return not self._models.is_downloading
        with contextlib.suppress(IndexUnfit):
            return self.indexer.read(lambda index: index.embedded >= index.size())
        return False

    @property
    def profile(self) -> Profile:
        """Quick, and right before the model is loaded, so a source may have it in its `inputs`."""
        return folder.profile if (folder := self.fitted_model) else "words"

    @property
    def fitted_model(self) -> ModelFolder | None:
        """What any process passes to `SharedEncoder`. None if the profile is "words"."""
        chosen = self._models.chosen
        return chosen.folder if chosen.is_here and chosen.folder.profile != "words" else None

    def choose_model(self) -> None:
        """Bring `profile` up to date with the chats. It reads only those that have changed."""
        if self._models.has_choice and self._survey.catch_up():
            self._models_changed()

    def describe(self) -> Model:
        is_chosen = self._encoder and self._encoder.folder == self._models.chosen.folder
        vectors = self._index.vectors if self._index and is_chosen else None
        return self._models.describe(len(vectors or ()))

    def covers(self, index: SearchIndex) -> bool:
        """Whether most of it is embedded."""
        return self._documents_done(index) >= _MOSTLY * index.size()

    def _documents_done(self, index: SearchIndex) -> int:
        return index.embedded + len(self._order.ahead if index is self._index else ())

    def fetch_model(self, *, again: bool) -> list[str]:
        """Start the downloads that are due, and return the notice of them. `again` is for those
        who can wait: it looks at the newest chats, and tries what has failed."""
        if again:
            self.choose_model()
        notices = self._models.start_downloads(again=again)
        if self._encoder is None or again:
            self.worker.request()
        return notices

    def wait_briefly(self) -> None:
        """For the models to load and the newest texts to be embedded, unless that is long work."""
        if self.worker.pending and self._models.chosen.is_here and not self.worker.progress:
            self.worker.wait_briefly(time.monotonic() + _PATIENCE_S)

    def embed(self, text: str, signed: bytes = b"") -> bytes | None:
        """None until the model is loaded. `signed` is taken for it, if the same model made that."""
        self._has_loaded.wait(self._awaited_until - time.monotonic())
        if (encoder := self._serving()) is None:
            return None
        given = signed and signed.removeprefix(encoder.identity)
        if given != signed and len(given) == encoder.dimensions:
            return given
        with self._unless_gone():
            return encoder.encode(pieces.plain(text))
        return None

    def signed(self, text: str) -> bytes:
        """For another daemon's `embed`."""
        vector, encoder = self.embed(text), self._serving()
        return encoder.identity + vector if encoder and vector else b""

    def rerank(self, question: str, passages: Sequence[str]) -> list[float] | None:
        """A logit for each passage. Waits for a reranker that is on disk; None if there is none."""
        with self._unless_gone():
            if reranker := self._models.reranker.load():
                return reranker.scores(question, passages)
        return None

    def vectors(self, texts: Sequence[str], *, keep: bool) -> list[bytes] | None:
        """Waits for a model that is on disk to load. None if there is none."""
        if (encoder := self._models.chosen.load()) is None:
            return None
        keys = [vector_key(encoder.identity, text) for text in texts]
        known = self._cache.get(keys)
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        with self._unless_gone():
            made = dict(zip(missing, encoder.encode_few([*missing.values()]), strict=True))
            if keep and made:
                self._cache.put(made)
            return [known.get(key) or made[key] for key in keys]
        return None

    def discard(self) -> None:
        """Call it after the index is discarded, so that no batch under way is stored."""
        self._cache.delete()

    def rest(self) -> None:
        self._is_resting = True
        self._models.unload()

    def wake(self) -> None:
        """Queries wait a moment for the model, or a rest would make their answers worse."""
        self._is_resting = False
        if self._models.chosen.is_here:
            self._has_loaded.clear()
            self._awaited_until = time.monotonic() + _PATIENCE_S
            self.worker.request()
            self.worker.run_within(0)

    def interrupt(self) -> None:
        self.worker.stop()
        self._models.stop()

    def close(self) -> None:
        self._models.unload()

    def scan(self) -> None:
        if self._is_resting:
            return
        if not self._is_in_the_way():
            self.choose_model()
        if not self._models.chosen.is_here:
            return
        try:
            with contextlib.suppress(IndexUnfit):
                if (self._is_awaited() or not self._is_in_the_way()) and self._catch_up():
                    return
            self.worker.request()
        except ModelsGone:
            self._models.unload()
            self.worker.put_off(_RETRY_WITHIN_S)
            raise
        finally:
            self._has_loaded.set()

    def _is_awaited(self) -> bool:
        return not self._has_loaded.is_set() and time.monotonic() < self._awaited_until

    def _is_in_the_way(self, *, anywhere: bool = False) -> bool:
        is_starting = not self.code.has_answers and self.code.pending
        return bool(is_starting or self.scheduler.progress()) or is_right_of_way_taken(
            anywhere=anywhere
        )

    @contextlib.contextmanager
    def _unless_gone(self) -> Iterator[None]:
        """Keywords serve until the model process is back."""
        try:
            yield
        except ModelsGone:
            self._models.unload()
            self.worker.request()

    def _models_changed(self) -> None:
        self.worker.request()
        self.scheduler.compare_inputs()

    def _serving(self) -> SharedEncoder | None:
        """None while the index's vectors are of another model than the chosen one."""
        return encoder if (encoder := self._encoder) is self._models.chosen.loaded else None

    def _catch_up(self) -> bool:
        """False if it must be tried again."""
        if (encoder := self._models.chosen.load()) is None:
            return not self._models.chosen.is_here
        self._index = index = self.indexer.write(lambda index: index)
        if self._encoder and self._encoder.folder != encoder.folder:
            index.vectors = self._models.english.loaded = None
        self._encoder = encoder
        if index.vectors is None:
            self._load_vectors(index, encoder)
        self._has_loaded.set()
        self._models.reranker.load()
        self._on(index, lambda: self._drop_orphans(index), writes=True)

        def describe(ids: Sequence[int]) -> list[Match]:
            return self._on(index, lambda: index.describe(ids))

        while index.embedded < (size := self._on(index, index.size)):
            if self._is_in_the_way() or not self._serving():
                return False
            if self.worker.progress or size - index.embedded > DOCUMENTS_A_BATCH:
                self.worker.report(self._documents_done(index), size)
            ids, cursor = self._order.next(index.embedded, size, describe)
            self._embed(index, describe(ids), cursor, encoder)
            self._order.done(ids, cursor)
            if self.worker.error:
                # Every answer tells of the last scan's failure until this one ends.
                return False
        self._trim_cache(index, encoder)
        return True

    def _trim_cache(self, index: SearchIndex, encoder: SharedEncoder) -> None:
        def needed() -> list[int]:
            keys = self._on(index, lambda: [row[2] for page in index.pieces() for row in page])
            return [vector_key(encoder.identity, ""), *keys]

        # An index that is still being built will ask for more of them.
        sources = (self.indexer.worker, self.code.worker)
        if all(one.scans and not (one.pending or one.error) for one in sources):
            self._cache.trim(len(index.vectors or ()) * encoder.dimensions, needed)

    def _load_vectors(self, index: SearchIndex, encoder: SharedEncoder) -> None:
        from loregraph.projections.search.vectors import Vectors

        vectors, pages, ahead = Vectors(), index.pieces(), set[int]()
        probe = vector_key(encoder.identity, "")
        is_whole = probe in self._cache.get([probe])
        while is_whole and (page := self._on(index, lambda: next(pages, None))):
            found = self._cache.get({key for _, _, key in page})
            if is_whole := all(key in found for _, _, key in page):
                vectors.add([row[:2] for row in page], [found[key] for _, _, key in page])
            ahead.update(row[0] for row in page if row[0] > index.embedded)
        if not is_whole:
            # The cache was lost, or is another model's.
            self._on(index, index.forget_pieces, writes=True)
            self._cache.delete()
            self._cache.put({probe: b""})
        self._order = EmbeddingOrder(self.ledger, ahead if is_whole else ())
        index.vectors = vectors if is_whole else Vectors()

    def _drop_orphans(self, index: SearchIndex) -> None:
        documents, keys = index.drop_orphans()
        if documents and index.vectors:
            index.vectors.remove(documents)
            self._cache.remove(keys)

    def _embed(
        self, index: SearchIndex, documents: list[Match], cursor: int, encoder: SharedEncoder
    ) -> None:
        rows, texts = [], {}
        for document, line, text in self._pieces(index, documents):
            key = vector_key(encoder.identity, text)
            rows.append((document, line, key))
            texts[key] = text
        vectors = self._cache.get(texts)
        missing = [key for key in texts if key not in vectors]
        if len(missing) > _FEW_TEXTS:
            self.worker.report(self._documents_done(index), self._on(index, index.size))
        made = dict(zip(missing, self._encode([texts[k] for k in missing], encoder), strict=True))
        vectors |= made

        def store() -> None:
            # A file may have been saved again meanwhile.
            standing = {doc.id for doc in index.describe(doc.id for doc in documents)}
            kept = [row for row in rows if row[0] in standing]
            self._cache.put({key: made[key] for _, _, key in kept if key in made})
            assert index.vectors is not None
            index.add_pieces(kept, cursor)
            index.vectors.add([row[:2] for row in kept], [vectors[key] for _, _, key in kept])

        self._on(index, store, writes=True)

    def _pieces(self, index: SearchIndex, documents: list[Match]) -> Iterator[tuple[int, int, str]]:
        wanted = [doc for doc in documents if doc.kind in pieces.EMBEDDED_KINDS]
        log = self.ledger.log
        records = log.at({doc.position for doc in wanted if doc.kind != "doc"})
        by_event = {
            at: pieces.event_pieces(record, log.event(record)) for at, record in records.items()
        }
        for doc in wanted:
            if doc.kind == "doc":
                text = self._on(index, functools.partial(index.passage, doc.key))
                found = pieces.text_pieces(text)
            else:
                found = by_event.get(doc.position, {}).get((doc.kind, doc.part), [])
            yield from ((doc.id, *piece) for piece in found)

    def _encode(self, texts: Sequence[str], encoder: SharedEncoder) -> list[bytes]:
        if len(texts) <= _FEW_TEXTS:
            return encoder.encode_few(texts)
        vectors: list[bytes] = []
        while len(vectors) < len(texts):
            self.worker.check_stopping()
            if self._is_in_the_way(anywhere=True):
                time.sleep(_GIVE_WAY_S)
                continue
            with contextlib.closing(encoder.encode_many(texts[len(vectors) :])) as parts:
                for part in parts:
                    vectors += part
                    self.worker.check_stopping()
                    if self._is_in_the_way(anywhere=True):
                        break
        return vectors

    def _on(self, index: SearchIndex, work: Callable[[], T], *, writes: bool = False) -> T:
        """Do it only if that index has not been replaced, as an erasure replaces it."""

        def checked(present: SearchIndex) -> T:
            if present is not index:
                raise IndexUnfit
            return work()

        return (self.indexer.write if writes else self.indexer.read)(checked)
