"""The FTS5 index, and how it is written.

It holds words but no text, and only versions of files ever leave it. Whether a match still counts
is for the state to say, and its text is in the log.
"""

import contextlib
import itertools
import json
import sqlite3
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from loregraph.events.log.chain import GENESIS, Record
from loregraph.events.log.reader import LogReader
from loregraph.events.support.compression import compressed, decompressed
from loregraph.events.support.sql import AMONG, insert_rows, json_list, shrink_wal, transaction
from loregraph.events.types.base import Event
from loregraph.projections.search.contents import IndexedContent, IndexedSection
from loregraph.projections.search.documents import Document, documents, file_documents
from loregraph.projections.search.drafts import DRAFT_SCHEMA, Drafts, Words, path_draft
from loregraph.projections.search.passages import Growth, growth_of
from loregraph.projections.search.reader import COLUMNS, TABLES, TOKENIZER, IndexReader
from loregraph.projections.search.terms import index_text

INDEX_NAME = "search.db"
# Raise this when documents, passages or terms change: an index with another number is rebuilt.
INDEX_VERSION = 8

_SCHEMA = (
    "CREATE TABLE documents (id INTEGER PRIMARY KEY, kind TEXT, key TEXT, position INTEGER,"
    " part INTEGER, recurs INTEGER, time_ms INTEGER)",
    "CREATE INDEX recurring ON documents (key) WHERE recurs",
    *(
        f"CREATE VIRTUAL TABLE {table} USING fts5 ({COLUMNS[table]}, content = '',"
        f" tokenize = '{TOKENIZER}')"
        for table in TABLES
    ),
    "CREATE TABLE contents (key TEXT PRIMARY KEY, packed BLOB)",
    "CREATE TABLE passages (key TEXT PRIMARY KEY, text TEXT)",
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
# Merging rewrites all the words, so it waits until this share of the documents has been deleted.
_SHARE_WORTH_MERGING = 0.005
_PAGES_A_MERGE = 500


class SearchIndex(IndexReader):
    """One thread may write while others ask. Raises `sqlite3.Error` if the file is unfit."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._writer = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._drafts = Drafts(self._writer)
        self._is_merging = self._has_dropped = False
        self.position, self.chain = 0, GENESIS
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        super().close()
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
            self._insert(list(map(_prepared, new)))
            cursor = (events[-1][0].position, events[-1][0].chain)
            self._writer.execute("UPDATE cursor SET position = ?, chain = ?", cursor)
        self._note(growths)
        self.position, self.chain = cursor

    def add_contents(self, readings: Sequence[IndexedContent], drafts: Container[str] = ()) -> None:
        """`drafts` are the keys of those that are not committed."""
        passages = {passage.key: passage for reading in readings for passage in reading.passages}
        parts = [
            Document(p.kind, key, 0, title=p.title, body=p.body, aside=p.aside, recurs=True)
            for key, p in passages.items()
        ]
        owners = {r.key: [passage.key for passage in r.passages] for r in readings}
        with transaction(self._writer):
            new = self._add_parts(owners, parts, drafts)
            texts = [(key, text) for key in new if (text := passages[key].text)]
            insert_rows(self._writer, "passages", "(?, ?)", texts)
            for reading in readings:
                self.keep(reading.key, reading.packed)

    def keep(self, key: str, packed: bytes) -> None:
        """Among the contents, which need not be a file's."""
        row = (key, compressed(packed, level=1))
        self._writer.execute("INSERT OR REPLACE INTO contents VALUES (?, ?)", row)

    def add_paths(self, paths: Iterable[str]) -> None:
        """Of files that are not committed, and so in no event."""
        parts = list(map(_prepared, file_documents(paths, 0)))
        if owners := {path_draft(doc.key): [doc.key] for doc in parts}:
            with transaction(self._writer):
                self._add_parts(owners, parts, drafts=owners)

    def drafts(self) -> set[str]:
        return self._drafts.keys()

    def end_drafts(self, committed: set[str], superseded: set[str]) -> None:
        """The first are kept for good. The others go, with all that only they needed."""
        with self._overwriting(), transaction(self._writer):
            self._drafts.keep(committed)
            self._delete(superseded, self._drafts.drop(superseded))

    def content_keys(self) -> list[str]:
        """Of files, in the order in which they came."""
        query = "SELECT key FROM contents WHERE key >= '0' ORDER BY +rowid"
        (keys,) = self._writer.execute(f"SELECT json_group_array(key) FROM ({query})").fetchone()
        return msgspec.json.decode(keys, type=list[str])

    def drop_contents(self, keys: Sequence[str], unused: Sequence[IndexedSection]) -> None:
        """`unused` are the sections that no other content has."""
        with transaction(self._writer):
            _, ids = self._unseen([Document(p.kind, p.key, 0, recurs=True) for p in unused])
            self._delete(
                keys, {ids[p.key]: (p.title, p.body, p.aside) for p in unused if p.key in ids}
            )

    def compact(self) -> bool:
        """Take a short step towards freeing what deleted words hold. True if more are to come."""
        writer = self._writer
        (unmerged,) = self._row("SELECT unmerged FROM cursor")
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

    def shrink(self) -> None:
        """Give the disk the pages that merging and deleting have freed."""
        self._writer.executescript("PRAGMA incremental_vacuum")
        shrink_wal(self._writer)

    def contents(self, keys: Iterable[str]) -> dict[str, bytes]:
        """For the thread that adds."""
        query = f"SELECT key, CAST(packed AS BLOB) FROM contents WHERE key {AMONG}"
        rows = self._writer.execute(query, (json_list(keys),))
        return {key: plain_content(frame or b"") for key, frame in rows}

    def frames(self, keys: Iterable[str]) -> dict[str, bytes]:
        """As `contents`, but still compressed."""
        # One row comes back, so this takes the GIL once and not once a file.
        found, sizes, joined = self._writer.execute(
            "SELECT json_group_array(key), json_group_array(coalesce(length(packed), 0)),"
            f" CAST(group_concat(packed, '') AS BLOB) FROM contents WHERE key {AMONG}",
            (json_list(keys),),
        ).fetchone()
        ends = list(itertools.accumulate(json.loads(sizes), initial=0))
        frames = map((joined or b"").__getitem__, map(slice, ends, ends[1:]))
        return dict(zip(json.loads(found), frames, strict=True))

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

    def check(self) -> None:
        verdict = self._writer.execute("PRAGMA quick_check(1)").fetchone()[0]
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict)
        for table in TABLES:
            self._writer.execute(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")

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
            database.execute("PRAGMA auto_vacuum = INCREMENTAL")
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

    def _delete(self, contents: Iterable[str], documents: Mapping[int, Words]) -> None:
        writer, ids = self._writer, json_list(documents)
        # FTS5 writes a segment whenever a rowid is below the one before it.
        rows = [(number, *documents[number]) for number in sorted(documents)]
        columns = "words (words, rowid, title, body, aside)"
        insert_rows(writer, columns, "('delete', ?, ?, ?, ?)", rows)
        keys = f"SELECT key FROM documents WHERE id {AMONG}"
        writer.execute(f"DELETE FROM passages WHERE key IN ({keys})", (ids,))
        writer.execute(
            f"INSERT INTO orphans SELECT id FROM documents WHERE id {AMONG}"
            " AND kind = 'doc' AND id <= ?",
            (ids, self.embedded),
        )
        writer.execute(f"DELETE FROM documents WHERE id {AMONG}", (ids,))
        writer.execute(f"DELETE FROM contents WHERE key {AMONG}", (json_list(contents),))
        writer.execute(
            "UPDATE cursor SET deleted = deleted + ?1, unmerged = unmerged + ?1", (len(documents),)
        )
        self._counted, self._has_dropped = {}, True

    def _add_parts(
        self, owners: Mapping[str, Sequence[str]], parts: list[Document], drafts: Container[str]
    ) -> list[str]:
        """`owners` has the keys of each one's parts. Returns the keys of the parts that are new."""
        new, known = self._unseen(parts)
        lasting = {key for owner, keys in owners.items() if owner not in drafts for key in keys}
        self._drafts.keep_documents(known[key] for key in known.keys() & lasting)
        numbered = self._insert(new)
        ids = known | {doc.key: number for number, doc in numbered}
        if uses := {o: [ids[key] for key in keys] for o, keys in owners.items() if o in drafts}:
            self._drafts.add(uses, {n: doc.words for n, doc in numbered if doc.key not in lasting})
        return [doc.key for doc in new]

    def _insert(self, prepared: list[Document]) -> list[tuple[int, Document]]:
        """Returns each with its id."""
        (last,) = self._writer.execute("SELECT last_id FROM cursor").fetchone()
        numbered = list(enumerate(prepared, start=last + 1))
        described = [
            (n, d.kind, d.key, d.position, d.part, d.recurs, d.time_ms) for n, d in numbered
        ]
        insert_rows(self._writer, "documents", "(?, ?, ?, ?, ?, ?, ?)", described)
        others = [(n, *doc.words) for n, doc in numbered if doc.kind != "turn"]
        turns = [(n, *doc.words) for n, doc in numbered if doc.kind == "turn"]
        for table, words in zip(TABLES, (others, turns), strict=True):
            insert_rows(self._writer, f"{table} (rowid, title, body, aside)", "(?, ?, ?, ?)", words)
        self._writer.execute(
            "UPDATE cursor SET turns = turns + ?, last_id = ?", (len(turns), last + len(prepared))
        )
        return numbered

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


def plain_content(frame: bytes | memoryview) -> bytes:
    if (plain := decompressed(frame)) is None:
        raise sqlite3.DatabaseError("a file's content cannot be decompressed")
    return plain


def _prepared(doc: Document) -> Document:
    title, body, aside = (text and index_text(text) for text in doc.words)
    return replace(doc, title=title, body=body, aside=aside)
