"""Embeds the search index's documents, in their order, behind all other work."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from loregraph.daemon.batches import batched
from loregraph.daemon.core.indexer import Indexer, IndexUnfit
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.pool import Pool
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.services.embedding.cache import CACHE_NAME, VectorCache, vector_key
from loregraph.daemon.services.embedding.languages import LanguageSurvey
from loregraph.daemon.services.embedding.model import ModelFolder, Profile
from loregraph.daemon.services.embedding.models import Models
from loregraph.daemon.settings import Settings
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.events.replies import Model
from loregraph.events.support.paths import Store
from loregraph.projections.search import pieces
from loregraph.projections.search.index import SearchIndex
from loregraph.projections.search.reader import Match

if TYPE_CHECKING:
    from loregraph.daemon.services.embedding.encoder import Encoder

T = TypeVar("T")
_DOCUMENTS_A_BATCH = 400
# So few are embedded sooner than a process could start.
_FEW_TEXTS = 40
_TEXTS_A_TASK = 16
_PROCESSES = 2
_PATIENCE_S = 3.0


@dataclass
class Embedder(Source):
    name = "embeddings"
    # Loading the model takes the GIL for a while, so a first answer goes ahead of it.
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
        self._pool = Pool(_PROCESSES)
        self._index: SearchIndex | None = None
        self._encoder: Encoder | None = None
        """That of the index's vectors."""

    def inputs(self) -> object:
        """The index may have new documents after either."""
        return self.indexer.worker.scans, self.code.worker.scans

    @property
    def pending(self) -> int:
        left = self.worker.pending
        return left if left and self._models.chosen.is_here else int(self._models.is_downloading)

    @property
    def profile(self) -> Profile:
        """Quick, and right before the model is loaded, so a source may have it in its `inputs`."""
        return folder.profile if (folder := self.fitted_model) else "words"

    @property
    def fitted_model(self) -> ModelFolder | None:
        """What any process passes to `load_encoder`. None if the profile is "words"."""
        chosen = self._models.chosen
        return chosen.folder if chosen.is_here and chosen.folder.profile != "words" else None

    def choose_model(self) -> None:
        """Bring `profile` up to date with the chats. It reads only those that have changed."""
        if self._models.has_choice and self._survey.catch_up():
            self._models_changed()

    def describe(self) -> Model:
        vectors = self._index.vectors if self._index and self._serving() else None
        return self._models.describe(len(vectors or ()))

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
        if (encoder := self._serving()) is None:
            return None
        given = signed and signed.removeprefix(encoder.identity)
        if given != signed and len(given) == encoder.dimensions:
            return given
        return encoder.encode(pieces.plain(text))

    def signed(self, text: str) -> bytes:
        """For another daemon's `embed`."""
        encoder = self._serving()
        return encoder.identity + encoder.encode(pieces.plain(text)) if encoder else b""

    def rerank(self, question: str, passages: Sequence[str]) -> list[float] | None:
        """A logit for each passage. Waits for a reranker that is on disk; None if there is none."""
        reranker = self._models.reranker.load()
        return reranker.scores(question, passages) if reranker else None

    def vectors(self, texts: Sequence[str], *, keep: bool) -> list[bytes] | None:
        """Waits for a model that is on disk to load. None if there is none."""
        if (encoder := self._models.chosen.load()) is None:
            return None
        keys = [vector_key(encoder.identity, text) for text in texts]
        known = self._cache.get(keys)
        made = {k: encoder.encode(t) for k, t in zip(keys, texts, strict=True) if k not in known}
        if keep and made:
            self._cache.put(made)
        return [known.get(key) or made[key] for key in keys]

    def discard(self) -> None:
        """Call it after the index is discarded, so that no batch under way is stored."""
        self._cache.delete()

    def interrupt(self) -> None:
        self.worker.stop()
        self._pool.kill()
        self._models.stop()

    def scan(self) -> None:
        if not self.scheduler.progress():
            self.choose_model()
        if not self._models.chosen.is_here:
            return
        with contextlib.suppress(IndexUnfit), self._pool:
            if not self.scheduler.progress() and self._catch_up():
                return
        self.worker.request()

    def _models_changed(self) -> None:
        self.worker.request()
        self.scheduler.compare_inputs()

    def _serving(self) -> "Encoder | None":
        """None while the index's vectors are of another model than the chosen one."""
        encoder = self._encoder
        return encoder if encoder and encoder.folder == self._models.chosen.folder else None

    def _catch_up(self) -> bool:
        """False if it must be tried again."""
        if (encoder := self._models.chosen.load()) is None:
            return not self._models.chosen.is_here
        self._index = index = self.indexer.read(lambda index: index)
        if self._encoder not in (None, encoder):
            index.vectors = self._models.english.loaded = None
        self._encoder = encoder
        if index.vectors is None:
            self._load_vectors(index, encoder)
        self._models.reranker.load()
        self._on(index, lambda: self._drop_orphans(index), writes=True)
        while index.embedded < (size := self._on(index, index.size)):
            if self.scheduler.progress() or not self._serving():
                return False
            if self.worker.progress or size - index.embedded > _DOCUMENTS_A_BATCH:
                self.worker.report(index.embedded, size)
            self._embed_next(index, min(index.embedded + _DOCUMENTS_A_BATCH, size), encoder)
        return True

    def _load_vectors(self, index: SearchIndex, encoder: "Encoder") -> None:
        from loregraph.projections.search.vectors import Vectors

        vectors, pages = Vectors(), index.pieces()
        probe = vector_key(encoder.identity, "")
        is_whole = probe in self._cache.get([probe])
        while is_whole and (page := self._on(index, lambda: next(pages, None))):
            found = self._cache.get({key for _, _, key in page})
            if is_whole := all(key in found for _, _, key in page):
                vectors.add([row[:2] for row in page], [found[key] for _, _, key in page])
        if not is_whole:
            # The cache was lost, or is another model's.
            self._on(index, index.forget_pieces, writes=True)
            self._cache.delete()
            self._cache.put({probe: b""})
        index.vectors = vectors if is_whole else Vectors()

    def _drop_orphans(self, index: SearchIndex) -> None:
        documents, keys = index.drop_orphans()
        if documents and index.vectors:
            index.vectors.remove(documents)
            self._cache.remove(keys)

    def _embed_next(self, index: SearchIndex, last: int, encoder: "Encoder") -> None:
        documents = self._on(index, lambda: index.describe(range(index.embedded + 1, last + 1)))
        rows, texts = [], {}
        for document, line, text in self._pieces(index, documents):
            key = vector_key(encoder.identity, text)
            rows.append((document, line, key))
            texts[key] = text
        vectors = self._cache.get(texts)
        missing = [key for key in texts if key not in vectors]
        if len(missing) > _FEW_TEXTS:
            self.worker.report(index.embedded, self._on(index, index.size))
        made = dict(zip(missing, self._encode([texts[k] for k in missing], encoder), strict=True))
        vectors |= made

        def store() -> None:
            # A file may have been saved again meanwhile.
            standing = {doc.id for doc in index.describe(doc.id for doc in documents)}
            kept = [row for row in rows if row[0] in standing]
            self._cache.put({key: made[key] for _, _, key in kept if key in made})
            assert index.vectors is not None
            index.add_pieces(kept, last)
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

    def _encode(self, texts: Sequence[str], encoder: "Encoder") -> list[bytes]:
        from loregraph.daemon.services.embedding.encoder import encode_all

        def here(task: tuple[object, list[str]]) -> list[bytes]:
            self.worker.check_stopping()
            return list(map(encoder.encode, task[1]))

        tasks = [(encoder.folder, batch) for batch in batched(texts, _TEXTS_A_TASK)]
        is_few = len(texts) <= _FEW_TEXTS
        vectors = []
        for batch in map(here, tasks) if is_few else self._pool.map(encode_all, tasks, here):
            self.worker.check_stopping()
            vectors += batch
        return vectors

    def _on(self, index: SearchIndex, work: Callable[[], T], *, writes: bool = False) -> T:
        """Do it only if that index has not been replaced, as an erasure replaces it."""

        def checked(present: SearchIndex) -> T:
            if present is not index:
                raise IndexUnfit
            return work()

        return (self.indexer.write if writes else self.indexer.read)(checked)
