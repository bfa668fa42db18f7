"""Contents by key: from the cache, or else read from git or the disk and parsed, once."""

import sqlite3
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import BrokenExecutor

import msgspec

from loregraph.daemon.analysers.code import reader
from loregraph.daemon.batches import batched_by_bytes
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.pool import Pool, shared_pool
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.daemon.sources.code.logged_facts import logged_facts
from loregraph.events.support import limits
from loregraph.events.types.code_facts import Symbol
from loregraph.projections.code.content import TEXT, Content
from loregraph.projections.search.contents import IndexedContent
from loregraph.projections.search.index import SearchIndex, plain_content
from loregraph.projections.support.lazy import LazyMap

# Below this, starting more processes costs more than they save.
_MANY_FILES = 40
_BATCH_BYTES = 200_000
_BATCH_FILES = 200
_CRASHES = "its grammar crashes on it, which is a bug"

_Readers = Mapping[str, Callable[[], bytes | None]]
_decode = msgspec.msgpack.Decoder(Content).decode


class ParsedFiles:
    def __init__(self, ledger: Ledger, indexer: Indexer) -> None:
        self._ledger, self._indexer = ledger, indexer
        # Some input crashes a grammar, so even one file is parsed outside the daemon.
        self._standby = Pool(1)
        self.taken_in = 0
        """How many committed versions were added to the cache."""
        self._spare: dict[str, bool] = {}
        """The cached keys that nothing shows, the one that was shown longest ago first."""
        self._is_standby_due = False

    def close(self) -> None:
        self._standby.close()

    def stand_by(self) -> None:
        """After many files, which other processes parsed, get ready for the next edit."""
        if self._is_standby_due:
            self._is_standby_due = False
            self._standby.submit(reader.warm_up, None)

    def contents(
        self,
        git: Git,
        keys: Iterable[str],
        on_disk: _Readers | None = None,
        report: Callable[[int, int], None] = lambda *_: None,
        drafts: Container[str] = (),
        meanwhile: Callable[[Mapping[str, Content]], None] = lambda _: None,
    ) -> dict[str, Content]:
        """`on_disk` reads the versions that git does not have. One that is gone is left out.

        `drafts` are those that may be in no commit. They are cached only until `drop_drafts_but`.
        `meanwhile` is given those so far, while workers parse many more.
        """
        wanted = sorted(set(keys))
        last_erasure = self._ledger.state.last_erasure
        found = self.cached(wanted) if wanted else {}
        missing = [key for key in wanted if key not in found]
        too_large: list[IndexedContent] = []
        batches = self._batches(self._bytes(git, missing, on_disk or {}, too_large))

        def add(index: SearchIndex, readings: list[IndexedContent]) -> None:
            # Under the index's lock: an erasure that comes after this discards the index.
            self._ledger.check_not_erased_since(last_erasure)
            index.add_contents(readings, drafts)
            self.taken_in += sum(reading.key not in drafts for reading in readings)

        def store(readings: list[IndexedContent]) -> None:
            if readings:
                self._indexer.write(lambda index: add(index, readings))
                found.update((reading.key, _decode(reading.packed)) for reading in readings)

        if len(missing) > _MANY_FILES:
            known = len(found)
            report(0, len(missing))
            with shared_pool() as pool:
                for readings in pool.map(reader.read_batch, batches, self._read_one_by_one):
                    store(readings)
                    report(len(found) - known, len(missing))
                    meanwhile(found)
            self._is_standby_due = True
        else:
            for batch in batches:
                is_prose = all(reader.language_for(*file) == TEXT for file in batch[0])
                apart = self._standby.map(reader.read_batch, [batch], self._read_one_by_one)
                store(reader.read_batch(batch) if is_prose else next(apart))
        store(too_large)
        return found

    def cached(self, keys: Iterable[str]) -> dict[str, Content]:
        wanted = sorted(set(keys))

        def take_up(index: SearchIndex) -> dict[str, bytes]:
            for key in wanted:
                self._spare.pop(key, None)
            return index.contents(wanted)

        return {key: _decode(packed) for key, packed in self._indexer.write(take_up).items()}

    def note_spare(self, shown: Set[str]) -> list[str]:
        """Returns all that are spare, in the order in which they should go."""

        def note(index: SearchIndex) -> list[str]:
            drafts = index.drafts()
            spare = {k: True for k in index.content_keys() if k not in shown and k not in drafts}
            self._spare = {key: True for key in self._spare if key in spare} | spare
            return list(self._spare)

        return self._indexer.write(note)

    def give_up(self, key: str) -> bool:
        """False if it has been taken up since `note_spare`. Call it under the index's lock."""
        return self._spare.pop(key, False)

    def logged(self, keys: Iterable[str]) -> dict[str, Content]:
        """What the log has of versions that git has lost: their facts, without their words."""
        found = logged_facts(self._ledger, keys)
        return {key: reader.from_facts(key, facts) for key, facts in found}

    def unopened(self, keys: Mapping[str, str]) -> LazyMap[Content] | None:
        """By path, each decoded when it is first read. None unless the cache has them all."""
        packed = self._indexer.write(lambda index: index.frames(keys.values()))
        try:
            stored = {path: msgspec.Raw(packed[key]) for path, key in keys.items()}
        except KeyError:
            return None
        return LazyMap(stored, lambda _, frame: self._opened(frame))

    def _opened(self, frame: msgspec.Raw) -> Content:
        try:
            return _decode(plain_content(memoryview(frame)))
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            raise self._indexer.found_damaged(error) from error

    def symbols(self, path: str, blob: str, raw: bytes) -> Sequence[Symbol]:
        """Of an old version. It is not stored: the index would grow with each question."""
        batch = ([(reader.key_for(path, blob), raw)], self._ledger.state.erasure_rules)
        [[reading]] = self._standby.map(reader.read_batch, [batch], self._read_one_by_one)
        return _decode(reading.packed).symbols

    def drop_drafts_but(self, on_disk: set[str]) -> set[str]:
        """Drop those that are neither on disk nor committed, and return their keys."""
        if not (ended := self._indexer.write(lambda index: index.drafts()) - on_disk):
            return set()
        with self._ledger.reading():
            checkouts = self._ledger.state.code.checkouts.values()
            kept = ended & {key for indexed in checkouts for key in indexed.files.values()}
        self._indexer.write(lambda index: index.end_drafts(kept, ended - kept))
        return ended - kept

    def _read_one_by_one(self, batch: reader.Batch) -> list[IndexedContent]:
        """Finds the file that crashed a worker, in a pool that nothing else can break."""
        readings = []
        with Pool(1) as pool:
            for key, raw in batch[0]:
                try:
                    readings += pool.submit(reader.read_batch, ([(key, raw)], batch[1])).result()
                except BrokenExecutor:
                    readings.append(reader.skipped(key, _CRASHES))
        return readings

    def _bytes(
        self, git: Git, keys: list[str], on_disk: _Readers, too_large: list[IndexedContent]
    ) -> Iterator[tuple[str, bytes]]:
        in_git = []
        for key in keys:
            if key in on_disk and (raw := on_disk[key]()) is not None:
                yield key, raw
            else:
                in_git.append(key)
        blobs = read_blobs(git, [key.partition(":")[0] for key in in_git], limits.SOURCE_BYTES)
        for key, (_, stored) in zip(in_git, blobs, strict=True):
            if isinstance(stored, int) and stored <= (
                limit := reader.size_limit(key.split(":")[1])
            ):
                # By itself, so that a batch of them is never in memory.
                [(_, stored)] = read_blobs(git, [key.partition(":")[0]], limit)
            if isinstance(stored, bytes):
                yield key, stored
            elif stored is not None:
                too_large.append(reader.skipped(key, reader.TOO_LARGE))

    def _batches(self, contents: Iterable[tuple[str, bytes]]) -> Iterator[reader.Batch]:
        rules = self._ledger.state.erasure_rules
        for batch in batched_by_bytes(contents, _BATCH_FILES, _BATCH_BYTES, lambda c: len(c[1])):
            yield batch, rules
