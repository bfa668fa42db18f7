"""What the log says of code: what was parsed, and which contents each checkout's HEAD has."""

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.types.derived import BlobEdited, BlobParsed, CodeIndexed
from loregraph.events.types.observed import ForeignGraphRead
from loregraph.projections.support.digest import SetDigest


class Parsed(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The facts themselves stay in the log, which keeps a restart short."""

    event_id: str
    symbols: int
    position: int


class Indexed(msgspec.Struct):
    event_id: str | None = None
    files: dict[str, str] = {}
    """The content key of each path."""
    positions: list[int] = []
    symbols: int = 0
    content: SetDigest = msgspec.field(default_factory=SetDigest)


class CodeState(msgspec.Struct):
    parsed: dict[str, Parsed] = {}
    checkouts: dict[str, Indexed] = {}
    ua_graphs: dict[str, tuple[int, str, str | None]] = {}
    """By source, its latest Understand Anything graph: position, event id and blob."""

    def of(self, checkout: str) -> Indexed:
        return self.checkouts.get(checkout) or Indexed()

    def fold_parsed(self, event: BlobParsed | BlobEdited, record: Record) -> None:
        if isinstance(event, BlobParsed):
            symbols = len(event.facts.symbols)
        else:
            kept = (run.count for runs in event.kept[:1] for run in runs)
            symbols = len(event.rest.symbols) + sum(kept)
        self.parsed.setdefault(event.key, Parsed(record.id, symbols, record.position))

    def fold_indexed(self, event: CodeIndexed, record: Record) -> None:
        indexed = self.checkouts.setdefault(event.checkout, Indexed())
        indexed.event_id = record.id
        indexed.positions.append(record.position)
        for path, key in event.files.items():
            if (former := indexed.files.pop(path, None)) is not None:
                self._tally(indexed, path, former, -1)
            if key is not None:
                indexed.files[path] = key
                self._tally(indexed, path, key, +1)

    def fold_graph(self, event: ForeignGraphRead, record: Record) -> None:
        self.ua_graphs[event.source] = (record.position, record.id, event.hash)

    def _tally(self, indexed: Indexed, path: str, key: str, sign: int) -> None:
        parsed = self.parsed.get(key)
        indexed.symbols += sign * (parsed.symbols if parsed else 0)
        change = indexed.content.add if sign > 0 else indexed.content.remove
        change((path, key, parsed.event_id if parsed else None))
