"""The FTS5 index.

It holds words but no text, and only what was never committed ever leaves it. Whether a match still
counts is for the state to say, and its text is in the log.
"""

import contextlib
import sqlite3
import threading
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from loregraph.events.log.chain import GENESIS, Record
from loregraph.events.log.database import LogReader
from loregraph.events.support.sql import insert_rows, json_list, transaction
from loregraph.events.types.base import Event
from loregraph.projections.search.contents import CONTENT_SCHEMA, Reading
from loregraph.projections.search.documents import Document, documents, file_documents
from loregraph.projections.search.drafts import AMONG, DRAFT_SCHEMA, Drafts, Words, path_draft
from loregraph.projections.search.passages import Growth, growth_of
from loregraph.projections.text.words import index_text

if TYPE_CHECKING:
    from loregraph.projections.search.vectors import Vectors

INDEX_NAME = "search.db"
# Raise this when documents, passages or terms change: an index with another number is rebuilt.
INDEX_VERSION = 6

# Turns can outnumber all else a hundred to one, and must not slow the ranking of the rest.
_TABLES = ("words", "turn_words")
_SCHEMA = (
    "CREATE TABLE documents (id INTEGER PRIMARY KEY, kind TEXT, key TEXT, position INTEGER,"
    " part INTEGER, recurs INTEGER)",
    "CREATE INDEX recurring ON documents (key) WHERE recurs",
    *(
        f"CREATE VIRTUAL TABLE {table} USING fts5 (title, body, aside, content = '',"
        " tokenize = 'porter unicode61 remove_diacritics 2')"
        for table in _TABLES
    ),
    *CONTENT_SCHEMA,
    # A turn that grew has the first `shared` passages of its base, which are indexed once.
    "CREATE TABLE growth (base TEXT, turn TEXT, position INTEGER, shared INTEGER)",
    "CREATE TABLE pieces (document INTEGER, line INTEGER, vector INTEGER)",
    *DRAFT_SCHEMA,
    # Deleted documents whose pieces are still there.
    "CREATE TABLE orphans (document INTEGER PRIMARY KEY)",
    # An id is never used again, as the vectors and `embedded` go by it.
    "CREATE TABLE cursor (position INTEGER, chain BLOB, embedded INTEGER, turns INTEGER,"
    " last_id INTEGER, deleted INTEGER, unmerged INTEGER)",
    "INSERT INTO cursor VALUES (0, zeroblob(32), 0, 0, 0, 0, 0)",
    f"PRAGMA user_version = {INDEX_VERSION}",
)
# One JSON value comes back, so the query takes the GIL once and not once a row.
_MATCH = """
SELECT json_group_array(json_array(id, kind, key, position, part, score)) FROM documents JOIN (
    SELECT rowid AS found, -bm25(words, 2.5, 1.0, 0.25) AS score FROM words
    WHERE words MATCH ? ORDER BY score DESC, found LIMIT ?
) ON id = found"""
_MATCH_KINDS = """
SELECT json_group_array(json_array(id, kind, key, position, part, score)) FROM (
    SELECT id, kind, key, position, part, -bm25(words, 2.5, 1.0, 0.25) AS score
    FROM words JOIN documents ON id = words.rowid
    WHERE words MATCH ? AND words.rowid >= ? AND kind IN (SELECT value FROM json_each(?))
    ORDER BY score DESC, id LIMIT ?
)"""
_FIRST_OF_KIND = """
SELECT coalesce(
    (SELECT id FROM documents WHERE id >= ? AND kind = ? ORDER BY id LIMIT 1),
    (SELECT max(id) FROM documents), 0
)"""
_MATCH_TURNS = """
SELECT json_group_array(json_array(id, kind, key, position, part, score)) FROM documents JOIN (
    SELECT rowid AS found, -bm25(turn_words, 2.5, 1.0, {aside}) AS score FROM turn_words
    WHERE turn_words MATCH ?1 {among} ORDER BY score DESC, found LIMIT ?2
) ON id = found"""
_AMONG_NEWEST = """AND +rowid IN (
    SELECT rowid FROM turn_words WHERE turn_words MATCH ?3 ORDER BY rowid DESC LIMIT ?4
)"""
_NEWEST_TURNS = """
SELECT json_group_array(json_array(id, kind, key, position, part, 0)) FROM documents WHERE id IN (
    SELECT rowid FROM turn_words WHERE turn_words MATCH ? ORDER BY rowid DESC LIMIT ?
)"""
_RANKED_FOR_EACH_RESULT = 20
_DESCRIBE = """
SELECT json_group_array(json_array(id, kind, key, position, part, 0)) FROM documents
WHERE id IN (SELECT value FROM json_each(?))"""
_SAMPLE = """
SELECT json_array(count(*), min(rowid)) FROM (
    SELECT rowid FROM turn_words WHERE turn_words MATCH ? ORDER BY rowid DESC LIMIT ?
)"""
_HOLDERS = """
SELECT json_group_array(rowid) FROM (
    SELECT rowid FROM turn_words WHERE turn_words MATCH ?1
    UNION ALL SELECT rowid FROM words WHERE words MATCH ?1 LIMIT ?2
)"""
_SAMPLED = 1000
_STILL_TRUE = 1.02
_MOST_COUNTED = 20_000
_PIECES_A_PAGE = 32_768
# Merging rewrites all the words, so it waits until this share of the documents has been deleted.
_SHARE_WORTH_MERGING = 0.005
_PAGES_A_MERGE = 500


class Match(msgspec.Struct, frozen=True, array_like=True, gc=False):
    id: int
    kind: str
    key: str
    position: int
    part: int
    score: float
    place: int = 0
    """Which of the places where a turn or a section stands."""
    nearness: float = 0.0
    """The cosine between the query and its nearest piece, where that is known."""
    line: int | None = None
    """Where that piece starts."""


class Tally(msgspec.Struct, frozen=True):
    """A number of documents."""

    others: int
    turns: int

    @property
    def total(self) -> int:
        return self.others + self.turns


_decode_matches = msgspec.json.Decoder(list[Match]).decode


def _best_first(found: str) -> list[Match]:
    return sorted(_decode_matches(found), key=lambda match: (-match.score, match.id))


def _prepared(text: str) -> str:
    return text and index_text(text)


class SearchIndex:
    """One thread may add while others search. Raises `sqlite3.Error` if the file is unfit."""

    def __init__(self, path: Path) -> None:
        self._writer = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._reader = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._reading = threading.Lock()
        self._drafts = Drafts(self._writer)
        self._is_merging = self._has_dropped = False
        self._counted: dict[str, tuple[Tally, int]] = {}
        self._starts: dict[str, int] = {}
        """For each kind, an id that none of its documents is below."""
        self._growths: dict[str, list[Growth]] = {}
        """By their base."""
        self.position, self.chain = 0, GENESIS
        self.embedded = 0
        """The documents up to this id have had their pieces embedded."""
        self.vectors: Vectors | None = None
        """Set once they are loaded."""
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._reading:
            self._reader.close()
        self._writer.close()

    def add(self, events: Sequence[tuple[Record, Event | None]], log: LogReader) -> None:
        """Index the next events, and move the cursor in the same transaction."""
        found, growths = [], []
        for record, event in events:
            new = documents(record, event)
            if growth := growth_of(record, event, log):
                growths.append(growth)
                del new[: growth.shared]
            found += new
        with transaction(self._writer):
            insert_rows(self._writer, "growth", "(?, ?, ?, ?)", growths)
            new, known = self._unseen(found)
            self._drafts.keep_documents(known.values())
            self._insert([(doc, *map(_prepared, (doc.title, doc.body, doc.aside))) for doc in new])
            cursor = (events[-1][0].position, events[-1][0].chain)
            self._writer.execute("UPDATE cursor SET position = ?, chain = ?", cursor)
        self._note(growths)
        self.position, self.chain = cursor

    def in_later_versions(self, match: Match) -> list[Match]:
        """A turn's match, in each turn that grew from it and has that passage. The latest first."""
        found = [match]
        for earlier in found:
            found += [
                msgspec.structs.replace(match, key=growth.turn, position=growth.position)
                for growth in self._growths.get(earlier.key, ())
                if match.part < growth.shared
            ]
        return found[::-1]

    def add_contents(self, readings: Sequence[Reading], drafts: Container[str] = ()) -> None:
        """`drafts` are the keys of those that are not committed."""
        passages = {passage.key: passage for reading in readings for passage in reading.passages}
        with transaction(self._writer):
            new = self._add_parts(
                {r.key: [passage.key for passage in r.passages] for r in readings},
                {
                    key: (Document(p.kind, key, 0, recurs=True), (p.title, p.body, p.aside))
                    for key, p in passages.items()
                },
                drafts,
            )
            texts = [(key, text) for key in new if (text := passages[key].text)]
            insert_rows(self._writer, "passages", "(?, ?)", texts)
            self._writer.executemany(
                "INSERT OR REPLACE INTO contents VALUES (?, ?)",
                [(r.key, r.packed) for r in readings],
            )

    def keep(self, key: str, packed: bytes) -> None:
        """Among the contents, though it is no file's."""
        self._writer.execute("INSERT OR REPLACE INTO contents VALUES (?, ?)", (key, packed))

    def add_paths(self, paths: Iterable[str]) -> None:
        """Of files that are not committed, and so in no event."""
        parts = {
            doc.key: (doc, (index_text(doc.title), index_text(doc.body), ""))
            for doc in file_documents(paths, 0)
        }
        if owners := {path_draft(path): [path] for path in parts}:
            with transaction(self._writer):
                self._add_parts(owners, parts, drafts=owners)

    def drafts(self) -> set[str]:
        return self._drafts.keys()

    def end_drafts(self, committed: set[str], superseded: set[str]) -> None:
        """The first are kept for good. The others go, with all that only they needed."""
        writer = self._writer
        with self._overwriting(), transaction(writer):
            self._drafts.keep(committed)
            unused = self._drafts.drop(superseded)
            ids = json_list(unused)
            insert_rows(
                writer,
                "words (words, rowid, title, body, aside)",
                "('delete', ?, ?, ?, ?)",
                [(number, *words) for number, words in unused.items()],
            )
            keys = f"SELECT key FROM documents WHERE id {AMONG}"
            writer.execute(f"DELETE FROM passages WHERE key IN ({keys})", (ids,))
            writer.execute(
                f"INSERT INTO orphans SELECT id FROM documents WHERE id {AMONG}"
                " AND kind = 'doc' AND id <= ?",
                (ids, self.embedded),
            )
            writer.execute(f"DELETE FROM documents WHERE id {AMONG}", (ids,))
            writer.execute(f"DELETE FROM contents WHERE key {AMONG}", (json_list(superseded),))
            writer.execute(
                "UPDATE cursor SET deleted = deleted + ?1, unmerged = unmerged + ?1", (len(unused),)
            )
        self._counted, self._has_dropped = {}, True

    def compact(self) -> bool:
        """Take a short step towards freeing what deleted words hold. True if more are to come."""
        writer = self._writer
        unmerged = int(self._value("SELECT unmerged FROM cursor"))
        if self._is_merging or unmerged > _SHARE_WORTH_MERGING * self.sizes().others:
            with self._overwriting(), transaction(writer):
                # A negative number of pages begins a merge of everything; a positive one goes on.
                pages, before = _PAGES_A_MERGE * (self._is_merging or -1), writer.total_changes
                writer.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", (pages,))
                self._is_merging = writer.total_changes - before > 1
                writer.execute("UPDATE cursor SET unmerged = 0")
        if self._has_dropped and not self._is_merging:
            writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            self._has_dropped = False
        return self._is_merging

    def contents(self, keys: Iterable[str]) -> dict[str, bytes]:
        """For the thread that adds."""
        return dict(
            self._writer.execute(
                "SELECT key, packed FROM contents WHERE key IN (SELECT value FROM json_each(?))",
                (json_list(keys),),
            )
        )

    def add_pieces(self, rows: Sequence[tuple[int, int, int]], embedded: int) -> None:
        """Each is a document's id, a line in it, and the key of that piece's vector."""
        with transaction(self._writer):
            insert_rows(self._writer, "pieces", "(?, ?, ?)", rows)
            self._writer.execute("UPDATE cursor SET embedded = ?", (embedded,))
        self.embedded = embedded

    def drop_orphans(self) -> tuple[list[int], set[int]]:
        """Returns the deleted documents that had pieces, and the vectors that only they needed."""
        writer = self._writer
        if not (documents := [row[0] for row in writer.execute("SELECT document FROM orphans")]):
            return [], set()
        with transaction(writer):
            theirs = "FROM pieces WHERE document IN orphans"
            vectors = {row[0] for row in writer.execute(f"SELECT vector {theirs}")}
            writer.execute(f"DELETE {theirs}")
            writer.execute("DELETE FROM orphans")
            shared = f"SELECT vector FROM pieces WHERE vector {AMONG}"
            vectors -= {row[0] for row in writer.execute(shared, (json_list(vectors),))}
        return documents, vectors

    def forget_pieces(self) -> None:
        with transaction(self._writer):
            self._writer.execute("DELETE FROM pieces")
            self._writer.execute("UPDATE cursor SET embedded = 0")
        self.embedded = 0

    def pieces(self) -> Iterator[list[tuple[int, int, int]]]:
        """All that were added, in pages."""
        total = int(self._value("SELECT coalesce(max(rowid), 0) FROM pieces"))
        for start in range(0, total, _PIECES_A_PAGE):
            page = self._value(
                "SELECT json_group_array(json_array(document, line, vector)) FROM pieces"
                " WHERE rowid > ?1 AND rowid <= ?1 + ?2",
                *(start, _PIECES_A_PAGE),
            )
            if rows := msgspec.json.decode(page, type=list[tuple[int, int, int]]):
                yield rows

    def describe(self, ids: Iterable[int]) -> list[Match]:
        return _decode_matches(self._value(_DESCRIBE, json_list(ids)))

    def nearest(self, vector: bytes, limit: int) -> list[Match]:
        """The documents of the `limit` pieces that are nearest in meaning, the nearest first."""
        near = self.vectors.nearest(vector, limit) if self.vectors else []
        best = {document: (line, cosine) for document, line, cosine in reversed(near)}
        found = [
            msgspec.structs.replace(match, line=best[match.id][0], nearness=best[match.id][1])
            for match in self.describe(best)
        ]
        return sorted(found, key=lambda match: (-match.nearness, match.id))

    def passage(self, key: str) -> str:
        return self._value("SELECT coalesce(max(text), '') FROM passages WHERE key = ?", key)

    def match(self, expression: str, kinds: Sequence[str], limit: int) -> list[Match]:
        """The best matches first, of any kind but turns."""
        if not kinds:
            return _best_first(self._value(_MATCH, expression, limit))
        # Entities mostly come after all the history and code, which can then be skipped.
        for kind in kinds:
            self._starts[kind] = int(self._value(_FIRST_OF_KIND, self._starts.get(kind, 0), kind))
        start = min(self._starts[kind] for kind in kinds)
        return _best_first(self._value(_MATCH_KINDS, expression, start, json_list(kinds), limit))

    def match_turns(
        self, expression: str, ranked_by: str, limit: int, holders: int, *, in_output: bool
    ) -> list[Match]:
        """The best of the newest matches, of which there are `holders` at most.

        With nothing to rank by, they are the newest. `in_output`: tool output counts in full.
        """
        if not ranked_by:
            return _best_first(self._value(_NEWEST_TURNS, expression, limit))[::-1]
        most, aside = _RANKED_FOR_EACH_RESULT * limit, 1.0 if in_output else 0.25
        if holders <= most and ranked_by == expression:
            return _best_first(
                self._value(_MATCH_TURNS.format(aside=aside, among=""), expression, limit)
            )
        newest = _MATCH_TURNS.format(aside=aside, among=_AMONG_NEWEST)
        return _best_first(self._value(newest, ranked_by, limit, expression, most))

    def matching(self, expression: str, among: Sequence[int]) -> set[int]:
        """Which of the given documents match."""
        ids, found = json_list(among), set()
        for table in _TABLES:
            rows = self._value(
                f"SELECT json_group_array(rowid) FROM {table} WHERE {table} MATCH ?"
                " AND +rowid IN (SELECT value FROM json_each(?))",
                *(expression, ids),
            )
            found |= msgspec.json.decode(rows, type=set[int])
        return found

    def holders(self, expression: str, most: int) -> list[int] | None:
        """The ids of the documents that match. None if there are more than `most`."""
        found = msgspec.json.decode(self._value(_HOLDERS, expression, most + 1), type=list[int])
        return found if len(found) <= most else None

    def count(self, expression: str) -> Tally:
        """Of a word that many turns hold, their number is judged by the newest of them."""
        size = self.size()
        known, then = self._counted.get(expression, (None, 0))
        # A rare word's count must be exact, as none at all means something.
        if known and size <= then * (_STILL_TRUE if min(known.others, known.turns) > 20 else 1):
            return known
        if len(self._counted) > _MOST_COUNTED:
            self._counted.clear()
        self._counted[expression] = (tally := self._count(expression), size)
        return tally

    def _count(self, expression: str) -> Tally:
        others = int(self._value("SELECT count(*) FROM words WHERE words MATCH ?", expression))
        turns, oldest = msgspec.json.decode(self._value(_SAMPLE, expression, _SAMPLED))
        if turns == _SAMPLED:
            turns = max(turns, turns * self.sizes().turns // (self.size() - oldest + 1))
        return Tally(others, turns)

    def size(self) -> int:
        """The id of the last document that was added."""
        return int(self._value("SELECT last_id FROM cursor"))

    def sizes(self) -> Tally:
        counts = self._value("SELECT json_array(last_id - deleted - turns, turns) FROM cursor")
        return Tally(*msgspec.json.decode(counts))

    def check(self) -> None:
        verdict = self._writer.execute("PRAGMA quick_check(1)").fetchone()[0]
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict)
        for table in _TABLES:
            self._writer.execute(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")

    def _value(self, sql: str, *values: object) -> str:
        with self._reading:
            return str(self._reader.execute(sql, values).fetchall()[0][0])

    def _prepare(self) -> None:
        self._writer.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;"
            " PRAGMA journal_size_limit = 4194304;"
        )
        self._reader.execute("PRAGMA cache_size = -24000")
        version = self._writer.execute("PRAGMA user_version").fetchone()[0]
        if version == 0:
            # Imported here because it takes longer to load than a restart does.
            import sqlite_utils

            database = sqlite_utils.Database(self._writer, execute_plugins=False)
            database.enable_wal()
            with database.atomic():
                for statement in _SCHEMA:
                    database.execute(statement)
        elif version != INDEX_VERSION:
            raise sqlite3.DatabaseError(f"the index has version {version}")
        cursor = self._writer.execute("SELECT position, chain, embedded FROM cursor").fetchone()
        if cursor is None:
            raise sqlite3.DatabaseError("the index has no cursor")
        self.position, self.chain, self.embedded = cursor
        self._note(map(Growth._make, self._writer.execute("SELECT * FROM growth")))

    def _note(self, growths: Iterable[Growth]) -> None:
        for growth in growths:
            self._growths.setdefault(growth.base, []).append(growth)

    @contextlib.contextmanager
    def _overwriting(self) -> Iterator[None]:
        """Free pages would keep what was deleted."""
        (usual,) = self._writer.execute("PRAGMA secure_delete").fetchone()
        self._writer.execute("PRAGMA secure_delete = 1").fetchall()
        try:
            yield
        finally:
            self._writer.execute(f"PRAGMA secure_delete = {usual}").fetchall()

    def _add_parts(
        self,
        owners: Mapping[str, Sequence[str]],
        parts: Mapping[str, tuple[Document, Words]],
        drafts: Container[str],
    ) -> list[str]:
        """`owners` has the keys of each one's parts. Returns the keys of the parts that are new."""
        new, known = self._unseen([doc for doc, _ in parts.values()])
        lasting = {key for owner, keys in owners.items() if owner not in drafts for key in keys}
        self._drafts.keep_documents(known[key] for key in known.keys() & lasting)
        first = self._insert([(doc, *parts[doc.key][1]) for doc in new])
        made = {doc.key: number for number, doc in enumerate(new, start=first)}
        ids = known | made
        if uses := {o: [ids[key] for key in keys] for o, keys in owners.items() if o in drafts}:
            self._drafts.add(uses, {made[key]: parts[key][1] for key in made.keys() - lasting})
        return list(made)

    def _insert(self, rows: Sequence[tuple[Document, *tuple[str, ...]]]) -> int:
        """Each document, with its prepared title, body and aside. Returns the first one's id."""
        last: int = self._writer.execute("SELECT last_id FROM cursor").fetchone()[0]
        numbered = list(enumerate(rows, start=last + 1))
        described = [(n, d.kind, d.key, d.position, d.part, d.recurs) for n, (d, *_) in numbered]
        insert_rows(self._writer, "documents", "(?, ?, ?, ?, ?, ?)", described)
        others = [(n, *texts) for n, (doc, *texts) in numbered if doc.kind != "turn"]
        turns = [(n, *texts) for n, (doc, *texts) in numbered if doc.kind == "turn"]
        for table, words in zip(_TABLES, (others, turns), strict=True):
            insert_rows(self._writer, f"{table} (rowid, title, body, aside)", "(?, ?, ?, ?)", words)
        self._writer.execute(
            "UPDATE cursor SET turns = turns + ?, last_id = ?", (len(turns), last + len(rows))
        )
        return last + 1

    def _unseen(self, found: list[Document]) -> tuple[list[Document], dict[str, int]]:
        """Those that the index lacks, and by key the ids of the others."""
        recurring = {(doc.kind, doc.key): doc for doc in reversed(found) if doc.recurs}
        if not recurring:
            return found, {}
        rows = self._writer.execute(
            f"SELECT kind, key, id FROM documents WHERE recurs AND key {AMONG}",
            (json_list(key for _, key in recurring),),
        )
        known = {key: number for kind, key, number in rows if recurring.pop((kind, key), None)}
        return [d for d in found if not d.recurs or recurring.get((d.kind, d.key)) is d], known
