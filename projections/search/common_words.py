"""BM25 for words that very many documents hold, with the scores that FTS5 gives.

FTS5 looks up the length of each matching document in turn. With the lengths in memory, reading
where a word stands and ranking all its holders at once takes a sixth of that time.
"""

import json
import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from loregraph.projections.support.recent import Recent

_K1, _B = 1.2, 0.75
_IDS_A_PAGE = 16_384
_MOST_KEPT_HOLDERS = 1_000_000

# The layouts of these two tables are in FTS5's manual, under "Data Structures".
_TOTALS = "SELECT block, last_id, deleted FROM words_data, cursor WHERE id = 1"
_LENGTHS = """
SELECT json_group_array(json_array(kind, ids, sizes)) FROM (
    SELECT kind, group_concat(id) AS ids, hex(group_concat(sz, '')) AS sizes
    FROM words_docsize CROSS JOIN documents USING (id) WHERE id > ? AND id <= ? GROUP BY kind
)"""
_INSTANCES = "SELECT group_concat(doc * 128 + unicode(col)) FROM instances WHERE term = ?"


class _Holders(NamedTuple):
    ids: np.ndarray
    """In order."""
    frequencies: np.ndarray
    """Each instance counts with its column's weight."""


class CommonWords:
    """Any number of threads may ask at once."""

    def __init__(self, row: Callable[..., Any], weights: Mapping[str, float]) -> None:
        """`row` runs a query on the index, and `weights` are by column."""
        self._row, self._columns = row, len(weights)
        self._weights = np.zeros(128)
        self._weights[[ord(column[0]) for column in weights]] = list(weights.values())
        self._lock = threading.Lock()
        self._lengths: np.ndarray = np.zeros(1, np.int32)
        self._kinds: np.ndarray = np.zeros(1, np.uint8)
        """Both by id."""
        self._kind_numbers: dict[str, int] = {}
        self._version: object = None
        self._kept = Recent[str, _Holders](_MOST_KEPT_HOLDERS, lambda kept: len(kept.ids) + 100)
        """Since the words last changed."""
        self.documents, _ = self._catch_up()
        """How many there were at the last look."""

    def best(
        self, stems: Sequence[str], needs_all: bool, kinds: Sequence[str], limit: int
    ) -> dict[int, float]:
        """Scores by id. Of equals, the oldest are taken."""
        with self._lock:
            documents, tokens = self._catch_up()
            self.documents = documents
            each = [self._holders(stem) for stem in stems]
            lengths, kind_of = self._lengths, self._kinds
        ids = _among([holders.ids for holders in each], needs_all, len(lengths))
        if kinds:
            is_wanted = np.zeros(256, bool)
            is_wanted[[self._kind_numbers.get(kind, 0) for kind in kinds]] = True
            ids = ids[is_wanted[kind_of[ids]]]
        if not len(ids):
            return {}
        scores = np.zeros(len(ids))
        damping = _K1 * (1 - _B + _B * lengths[ids] / (tokens / documents))
        for holders in each:
            rarity = math.log((documents - len(holders.ids) + 0.5) / (len(holders.ids) + 0.5))
            often = _frequencies(holders, ids)
            scores += (rarity if rarity > 0 else 1e-6) * (often * (_K1 + 1) / (often + damping))
        best = _greatest(scores, limit)
        return dict(zip(ids[best].tolist(), scores[best].tolist(), strict=True))

    def _catch_up(self) -> tuple[int, int]:
        """Returns how many documents there are, and how many tokens they have."""
        totals, last_id, deleted = self._row(_TOTALS)
        if (totals, deleted) != self._version:
            self._version = totals, deleted
            self._kept.clear()
            self._read_lengths(last_id)
        documents, *tokens = _varints(totals).tolist() or [0]
        return documents, sum(tokens)

    def _read_lengths(self, last_id: int) -> None:
        known = len(self._lengths) - 1
        lengths, kinds = (np.pad(old, (0, last_id - known)) for old in (self._lengths, self._kinds))
        for start in range(known, last_id, _IDS_A_PAGE):
            (page,) = self._row(_LENGTHS, start, min(start + _IDS_A_PAGE, last_id))
            for kind, listed, sizes in json.loads(page):
                ids = _numbers(listed)
                lengths[ids] = _varints(bytes.fromhex(sizes)).reshape(-1, self._columns).sum(axis=1)
                kinds[ids] = self._kind_numbers.setdefault(kind, len(self._kind_numbers) + 1)
        self._lengths, self._kinds = lengths, kinds

    def _holders(self, stem: str) -> _Holders:
        if (found := self._kept.get(stem)) is None:
            instances = _numbers(self._row(_INSTANCES, stem)[0] or "")
            # The index may have grown meanwhile.
            instances = instances[: np.searchsorted(instances >> 7, len(self._lengths))]
            ids = (instances >> 7).astype(np.int32)
            firsts = np.flatnonzero(np.diff(ids, prepend=0))
            weights = self._weights[instances & 127]
            often = np.add.reduceat(weights, firsts) if len(ids) else weights
            found = self._kept.put(stem, _Holders(ids[firsts], often.astype(np.float32)))
        return found


def _among(lists: list[np.ndarray], needs_all: bool, size: int) -> np.ndarray:
    """The ids that are in all of the lists, or in any."""
    if len(lists) == 1:
        return lists[0]
    counts = np.zeros(size, np.uint8)
    for ids in lists:
        counts[ids] += 1
    return np.flatnonzero(counts >= (len(lists) if needs_all else 1)).astype(np.int32)


def _frequencies(holders: _Holders, ids: np.ndarray) -> np.ndarray:
    if ids is holders.ids:
        return holders.frequencies.astype(np.float64)
    if not len(holders.ids):
        return np.zeros(len(ids))
    places = np.searchsorted(holders.ids, ids).clip(max=len(holders.ids) - 1)
    return np.where(holders.ids[places] == ids, holders.frequencies[places], 0).astype(np.float64)


def _greatest(scores: np.ndarray, limit: int) -> np.ndarray:
    if len(scores) <= limit:
        return np.arange(len(scores))
    # A sort is the quicker where most are equal.
    least = np.sort(scores)[-limit]
    above = np.flatnonzero(scores > least)
    return np.concatenate([above, np.flatnonzero(scores == least)[: limit - len(above)]])


def _numbers(listed: str) -> np.ndarray:
    return np.fromstring(listed, np.int64, sep=",")


def _varints(packed: bytes) -> np.ndarray:
    """Seven bits to a byte, the highest first. Only a number's last byte is below 128."""
    octets = np.frombuffer(packed, np.uint8).astype(np.int64)
    ends = np.flatnonzero(octets < 128)
    widths, values = np.diff(ends, prepend=-1), octets[ends]
    for back in range(1, widths.max(initial=0)):
        longer = np.flatnonzero(widths > back)
        values[longer] |= (octets[ends[longer] - back] & 127) << (7 * back)
    return values
