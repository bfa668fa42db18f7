"""Which parts of the index only uncommitted files need, so that they can go when those change.

A draft is a version of a file, or a path, that no commit is known to have. Every method runs in
its caller's transaction.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from loregraph.events.support.sql import AMONG, insert_rows, json_list

DRAFT_SCHEMA = (
    "CREATE TABLE drafts (key TEXT PRIMARY KEY) WITHOUT ROWID",
    # An FTS5 table with no content can delete a row only if it is told the row's words again.
    "CREATE TABLE draft_words (document INTEGER PRIMARY KEY, packed BLOB)",
    "CREATE TABLE draft_uses (draft TEXT, document INTEGER, PRIMARY KEY (draft, document))"
    " WITHOUT ROWID",
    "CREATE INDEX draft_users ON draft_uses (document)",
)
Words = Sequence[str]
"""A document's prepared title, body and aside."""


def path_draft(path: str) -> str:
    return f"/path/{path}"


class Drafts:
    def __init__(self, writer: sqlite3.Connection) -> None:
        self._writer = writer

    def keys(self) -> set[str]:
        (found,) = self._writer.execute("SELECT json_group_array(key) FROM drafts").fetchone()
        return msgspec.json.decode(found, type=set[str])

    def add(self, uses: Mapping[str, Sequence[int]], new: Mapping[int, Words]) -> None:
        """`uses` has each draft's documents, and `new` those that were made for them."""
        writer = self._writer
        packed = [(n, zlib.compress(msgspec.msgpack.encode(words), 1)) for n, words in new.items()]
        insert_rows(writer, "draft_words", "(?, ?)", packed)
        writer.execute(
            "INSERT OR IGNORE INTO drafts SELECT value FROM json_each(?)", (json_list(uses),)
        )
        writer.execute(
            "INSERT OR IGNORE INTO draft_uses SELECT json_extract(value, '$[0]'), document"
            " FROM json_each(?) CROSS JOIN draft_words ON document = json_extract(value, '$[1]')",
            (json_list((key, number) for key, numbers in uses.items() for number in numbers),),
        )

    def keep_documents(self, documents: Iterable[int]) -> None:
        """Something that lasts needs them too."""
        listed = json_list(documents)
        for table in ("draft_words", "draft_uses"):
            self._writer.execute(f"DELETE FROM {table} WHERE document {AMONG}", (listed,))

    def keep(self, keys: Iterable[str]) -> None:
        """They were committed."""
        self.keep_documents(self._release(keys))

    def drop(self, keys: Iterable[str]) -> dict[int, Words]:
        """Returns the documents that nothing needs any more."""
        rows = self._writer.execute(
            f"SELECT document, packed FROM draft_words WHERE document {AMONG} AND NOT EXISTS"
            " (SELECT 1 FROM draft_uses WHERE draft_uses.document = draft_words.document)",
            (json_list(self._release(keys)),),
        )
        unused = {n: msgspec.msgpack.decode(zlib.decompress(packed)) for n, packed in rows}
        self.keep_documents(unused)
        return unused

    def _release(self, keys: Iterable[str]) -> list[int]:
        listed = (json_list(keys),)
        rows = self._writer.execute(f"SELECT document FROM draft_uses WHERE draft {AMONG}", listed)
        documents = [document for (document,) in rows]
        self._writer.execute(f"DELETE FROM draft_uses WHERE draft {AMONG}", listed)
        self._writer.execute(f"DELETE FROM drafts WHERE key {AMONG}", listed)
        return documents
