"""Takes the versions of files that nothing has shown for longest out of the index.

FTS5 can delete a row only if it is told the row's words, which are read from git again. So are
they for a question about the past, which is why a version stays if git has lost it or is about to.
"""

import collections
import functools
import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from loregraph.daemon.analysers.code import reader
from loregraph.daemon.batches import batched, batched_by_bytes
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.pool import Pool
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.blobs import look_up, read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.events.support import limits
from loregraph.projections.search.contents import IndexedSection
from loregraph.projections.search.index import SearchIndex

FEWEST_SPARE = 200
"""So many versions are kept for the next switch of branches, or as many as are on show."""
_SHARE_LEFT = 0.75
_BATCH_FILES = 100
_BATCH_BYTES = 1_000_000
_ONLY_IN_REFLOGS = "rev-list --objects --no-object-names --missing=allow-any --reflog --not --all"


class _Section(msgspec.Struct, array_like=True, gc=False):
    key: str


class _Outline(msgspec.Struct, array_like=True, gc=False):
    """A `Content`, of which only the keys of the sections are decoded."""

    skipped: msgspec.Raw
    lines: msgspec.Raw
    summary: msgspec.Raw
    facts: msgspec.Raw
    sections: list[_Section]


_decode = msgspec.msgpack.Decoder(_Outline).decode


class _Uses:
    """How many of the index's contents have each section."""

    def __init__(self) -> None:
        self._counts = collections.Counter[str]()
        self.sections: dict[str, set[str]] = {}

    def count(self, index: SearchIndex, keys: Iterable[str]) -> None:
        for key, packed in index.contents(k for k in keys if k not in self.sections).items():
            self.sections[key] = {section.key for section in _decode(packed).sections}
            self._counts.update(self.sections[key])

    def only_in(self, keys: Iterable[str]) -> set[str]:
        theirs = collections.Counter(one for key in keys for one in self.sections[key])
        return {one for one, count in theirs.items() if count == self._counts[one]}

    def forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._counts.subtract(self.sections.pop(key))


@dataclass
class Pruning(Source):
    name = "pruning"
    follows = (CodeSource,)
    pace = Pace(settle_s=1.0, every_s=3600)
    is_awaited = False

    code: CodeSource
    ledger: Ledger
    indexer: Indexer
    worktrees: Worktrees

    def __post_init__(self) -> None:
        self._looked_at: object = None
        self._staying: set[str] = set()
        """The keys that were found to be of rewritten or lost commits."""

    def scan(self) -> None:
        with self.ledger.reading():
            heads = [indexed.event_id for indexed in self.ledger.state.code.checkouts.values()]
        # A mere save leaves nothing spare.
        version = heads, self.code.library.taken_in
        if version == self._looked_at and not self.worker.thorough:
            return
        # The code's next scan is followed by another of ours.
        with self.code.shown_keys() as shown:
            if shown is None:
                return
            spare = [k for k in self.code.library.note_spare(shown) if k not in self._staying]
        most = max(FEWEST_SPARE, len(shown))
        if len(spare) > most and (projects := self.worktrees.all()):
            sizes = _safe_in_git(git := Git(projects[0].root), spare)
            self._staying.update(key for key in spare if key not in sizes)
            if (excess := len(sizes) - round(_SHARE_LEFT * most)) > 0:
                self._drop(git, dict(itertools.islice(sizes.items(), excess)))
        self._looked_at = version

    def _drop(self, git: Git, sizes: dict[str, int]) -> None:
        uses, write = _Uses(), self.indexer.write
        index = write(lambda index: index)
        for keys in batched(write(SearchIndex.content_keys), _BATCH_FILES):
            write(functools.partial(uses.count, keys=keys))
        with Pool(1) as pool:
            for batch in batched_by_bytes(sizes, _BATCH_FILES, _BATCH_BYTES, sizes.__getitem__):
                self.worker.check_stopping()
                keys = [key for key in batch if key in uses.sections]
                words = pool.submit(reader.read_again, self._rereading(git, keys, uses)).result()
                if not write(functools.partial(self._delete, index, keys, words, uses)):
                    return
        while write(SearchIndex.compact):
            self.worker.check_stopping()

    def _rereading(self, git: Git, keys: list[str], uses: _Uses) -> reader.Rereading:
        """Of the sections that no other content has."""
        wanted = uses.only_in(keys)
        holders = [key for key in keys if not wanted.isdisjoint(uses.sections[key])]
        packed = self.indexer.write(lambda index: index.contents(holders))
        stored = read_blobs(git, list(map(_blob, packed)), limits.NOTEBOOK_BYTES)
        files = [
            (key, raw, packed[key])
            for key, (_, raw) in zip(packed, stored, strict=True)
            if isinstance(raw, bytes)
        ]
        return reader.Rereading(files, wanted, self.ledger.state.erasure_rules)

    def _delete(
        self,
        counted: SearchIndex,
        keys: list[str],
        words: list[IndexedSection],
        uses: _Uses,
        index: SearchIndex,
    ) -> bool:
        """Under the index's lock, so with all that was added or taken up meanwhile."""
        if index is not counted:
            return False
        uses.count(index, index.content_keys())
        going = [key for key in keys if self.code.library.give_up(key)]
        unused = uses.only_in(going)
        index.drop_contents(going, [section for section in words if section.key in unused])
        uses.forget(going)
        return True


def _safe_in_git(git: Git, keys: list[str]) -> dict[str, int]:
    """The size of each whose blob git has, and not only through a reflog."""
    found = look_up(git, list(map(_blob, keys)), fine=(0, 128))
    passing = set(git.text(_ONLY_IN_REFLOGS, fine=(0, 128)).split())
    return {
        key: found[blob].size
        for key in keys
        if (blob := _blob(key)) in found and blob not in passing
    }


def _blob(key: str) -> str:
    return key.partition(":")[0]
