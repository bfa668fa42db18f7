"""Contents by key: from the cache, or else read from git or the disk and parsed, once."""

import contextlib
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor

import msgspec

from loregraph.daemon.analysers.code.reader import Batch, language_for, read_batch, skipped, warm_up
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.pool import Pool
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.events.support import limits
from loregraph.projections.code.content import TEXT, Content
from loregraph.projections.search.contents import Reading

TOO_LARGE = f"it is larger than {limits.SOURCE_BYTES // limits.MB} MB"
# Below this, starting more processes costs more than they save.
_MANY_FILES = 40
_BATCH_BYTES = 200_000
_BATCH_FILES = 200

_decode = msgspec.msgpack.Decoder(Content).decode


class Library:
    def __init__(self, ledger: Ledger, indexer: Indexer) -> None:
        self._ledger, self._indexer = ledger, indexer
        # Some input crashes a grammar, so even one file is parsed outside the daemon.
        self._standby = Pool(1)

    def close(self) -> None:
        self._standby.close()

    def contents(
        self,
        git: Git,
        keys: Iterable[str],
        on_disk: Mapping[str, Callable[[], bytes | None]] | None = None,
        report: Callable[[int, int], None] = lambda *_: None,
        drafts: Container[str] = (),
    ) -> dict[str, Content]:
        """`on_disk` reads the versions that git does not have. One that is gone is left out.

        `drafts` are those that may be in no commit. They are cached only until `sweep`.
        """
        wanted = sorted(set(keys))
        packed = self._indexer.write(lambda index: index.contents(wanted)) if wanted else {}
        missing = [key for key in wanted if key not in packed]
        too_large: list[Reading] = []
        batches = self._batches(self._bytes(git, missing, on_disk or {}, too_large))
        is_long = len(missing) > _MANY_FILES
        done = 0
        if is_long:
            report(done, len(missing))
        with Pool() if is_long else contextlib.nullcontext(self._standby) as pool:
            few = [] if is_long else list(batches)
            results: Iterable[list[Reading]]
            if is_long or any(language_for(*file) != TEXT for files, _ in few for file in files):
                results = pool.map(read_batch, few or batches, self._read_one_by_one)
            else:
                results = map(read_batch, few)
            for readings in results:
                self._store(readings, packed, drafts)
                if is_long:
                    report(done := done + len(readings), len(missing))
        if is_long:
            self._standby.submit(warm_up, None)
        self._store(too_large, packed, drafts)
        return {key: _decode(content) for key, content in packed.items()}

    def cached(self, keys: Iterable[str]) -> dict[str, Content]:
        wanted = sorted(set(keys))
        packed = self._indexer.write(lambda index: index.contents(wanted))
        return {key: _decode(content) for key, content in packed.items()}

    def note_paths(self, paths: Iterable[str]) -> None:
        """Make uncommitted files searchable by name. Also finds out if the cache is gone."""
        listed = list(paths)
        self._indexer.write(lambda index: index.add_paths(listed))

    def sweep(self, on_disk: set[str], committed: Callable[[], set[str]]) -> set[str]:
        """Drop the drafts that are neither on disk nor committed, and return their keys."""
        if not (ended := self._indexer.write(lambda index: index.drafts()) - on_disk):
            return set()
        kept = ended & committed()
        self._indexer.write(lambda index: index.end_drafts(kept, ended - kept))
        return ended - kept

    def compact(self) -> bool:
        """True if it must be called again."""
        return self._indexer.write(lambda index: index.compact())

    def _read_one_by_one(self, batch: Batch) -> list[Reading]:
        """Finds the file that crashed a worker, in a pool that nothing else can break."""
        readings = []
        with Pool(1) as pool:
            for key, raw in batch[0]:
                try:
                    readings += pool.submit(read_batch, ([(key, raw)], batch[1])).result()
                except BrokenExecutor:
                    readings.append(skipped(key, "its grammar crashes on it, which is a bug"))
        return readings

    def _store(
        self, readings: list[Reading], packed: dict[str, bytes], drafts: Container[str]
    ) -> None:
        if readings:
            self._indexer.write(lambda index: index.add_contents(readings, drafts))
            packed.update((reading.key, reading.packed) for reading in readings)

    def _bytes(
        self,
        git: Git,
        keys: list[str],
        on_disk: Mapping[str, Callable[[], bytes | None]],
        too_large: list[Reading],
    ) -> Iterator[tuple[str, bytes]]:
        in_git = []
        for key in keys:
            if key in on_disk and (raw := on_disk[key]()) is not None:
                yield key, raw
            else:
                in_git.append(key)
        blobs = read_blobs(git, [key.partition(":")[0] for key in in_git], limits.SOURCE_BYTES)
        for key, (_, stored) in zip(in_git, blobs, strict=True):
            if isinstance(stored, bytes):
                yield key, stored
            elif stored is not None:
                too_large.append(skipped(key, TOO_LARGE))

    def _batches(self, contents: Iterable[tuple[str, bytes]]) -> Iterator[Batch]:
        rules = self._ledger.state.erasure_rules
        batch, size = [], 0
        for key, raw in contents:
            batch.append((key, raw))
            size += len(raw)
            if size > _BATCH_BYTES or len(batch) == _BATCH_FILES:
                yield batch, rules
                batch, size = [], 0
        if batch:
            yield batch, rules
