"""Decides which of the rows that were found are the log's own, and whole."""

from collections.abc import Iterator
from hashlib import sha256

from msgspec.structs import replace

from loregraph.daemon.repair.carving import CarvedRows
from loregraph.events.log.chain import GENESIS, Record
from loregraph.events.log.drafts import REDACTED
from loregraph.events.log.erasure import ERASED
from loregraph.events.types.authored import EntityEdited, ErasureRule, TextErased
from loregraph.events.types.base import type_of

# A row that nothing vouches for may have a garbled position. Further out than this, it has.
_FURTHEST_LEAP = 10_000


class WholeRows:
    def __init__(self, carved: CarvedRows, known_end: int) -> None:
        self._carved = carved
        self.end = known_end
        """The last position that the log is known to have had."""
        self.rules: list[ErasureRule] = []
        self.edits: set[str] = set()
        """The ids of the writes of knowledge that are whole."""
        self.broken: dict[int, Record] = {}
        """Rows that are there but not whole. They hint at what was lost."""
        self.unlisted: dict[int, str] = {}
        """The hashes of masked bodies whose erasure was lost."""
        self.last_erasure = 0
        self._masked: dict[int, str] = {}
        self._chosen: dict[int, tuple[int, bool]] = {}
        self._choose()

    def has(self, position: int) -> bool:
        return position in self._chosen

    def chain_at(self, position: int) -> bytes | None:
        return self._record(position).chain if self.has(position) else None

    def records(self) -> Iterator[Record]:
        return map(self._record, sorted(self._chosen))

    def _record(self, position: int) -> Record:
        number, is_linked = self._chosen[position]
        record = self._carved.versions(position)[number]
        if is_linked or (event := record.event()) is None:
            return record
        # The chain does not vouch for these columns, so the body says them again.
        occurred_ms = event.occurred_ms()
        return replace(
            record,
            occurred_ms=record.recorded_ms if occurred_ms is None else occurred_ms,
            visibility=event.visibility(),
        )

    def _choose(self) -> None:
        ids: set[str] = set()
        doubtful: list[tuple[Record, int, bool]] = []
        # From the end, so that an erasure is met before the rows that it masked.
        for position, versions, before, after in self._backwards():
            ranked = [
                (any(_follows(row, later) for later in after), _is_linked(row, before), number)
                for number, row in enumerate(versions)
            ]
            # A transaction that was rolled back may have left other rows at this position.
            for leads_on, is_linked, number in sorted(ranked, reverse=True):
                row = versions[number]
                if leads_on or is_linked:
                    self.end = max(self.end, position)
                is_plausible = is_linked or _is_its_own_proof(row, before)
                if is_plausible and self._is_whole(row) and row.id not in ids:
                    ids.add(row.id)
                    self._take(row, number, is_linked)
                    break
                self.broken.setdefault(position, row)
                if is_plausible and not row.salt and _is_masked(row) and row.event():
                    doubtful.append((row, number, is_linked))
        for position in [p for p in self._chosen if p > self.end + _FURTHEST_LEAP]:
            del self._chosen[position]
        self.end = max(self.end, max(self._chosen, default=0))
        self._keep_masked(doubtful, ids)

    def _backwards(self) -> Iterator[tuple[int, list[Record], list[Record], list[Record]]]:
        """Each position's versions, with those of the positions before and after it."""
        near: dict[int, list[Record]] = {}
        for position in reversed(self._carved.positions()):
            around = (position, position - 1, position + 1)
            near = {p: near.get(p) or self._carved.versions(p) for p in around}
            yield position, near[position], near[position - 1], near[position + 1]

    def _is_whole(self, row: Record) -> bool:
        if (listed := self._masked.get(row.position)) is None:
            return bool(row.salt) and row.is_intact()
        # Any other body than the one that the erasure lists is an old copy, with the text in it.
        return sha256(row.body).hexdigest() == listed and row.is_intact()

    def _take(self, row: Record, number: int, is_linked: bool) -> None:
        self._chosen[row.position] = (number, is_linked)
        self.broken.pop(row.position, None)
        if row.type == type_of(EntityEdited):
            self.edits.add(row.id)
        elif row.type == type_of(TextErased) and isinstance(event := row.event(), TextErased):
            self.rules += event.rules
            self.last_erasure = max(self.last_erasure, row.position)
            self._masked = dict(event.masked) | self._masked

    def _keep_masked(self, doubtful: list[tuple[Record, int, bool]], ids: set[str]) -> None:
        """If their erasure may be among the lost. Read again from git, they would hold the text."""
        masked = {row.position for row, *_ in doubtful}
        lost = (p for p in range(self.end, 0, -1) if not self.has(p) and p not in masked)
        last_lost = next(lost, 0)
        for row, number, is_linked in doubtful:
            is_settled = row.position in self._masked or self.has(row.position) or row.id in ids
            if row.position < last_lost and not is_settled:
                ids.add(row.id)
                self._take(row, number, is_linked)
                self.unlisted[row.position] = sha256(row.body).hexdigest()


def _follows(row: Record, later: Record) -> bool:
    return later.chain_after(row.chain) == later.chain


def _is_linked(row: Record, before: list[Record]) -> bool:
    chains = [GENESIS] if row.position == 1 else [earlier.chain for earlier in before]
    return row.chain in map(row.chain_after, chains)


def _is_its_own_proof(row: Record, before: list[Record]) -> bool:
    """For a row that the chain does not vouch for. An id is its body's hash, unless masked."""
    is_beyond_checking = _is_masked(row) and not before
    fits = is_beyond_checking or sha256(row.body).hexdigest()[:32] == row.id
    return fits and row.event() is not None


def _is_masked(row: Record) -> bool:
    return ERASED.encode() in row.body or (not row.salt and REDACTED.encode() in row.body)
