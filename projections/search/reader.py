"""What queries ask of the FTS5 index."""

import functools
import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from loregraph.events.support.sql import AMONG, json_list
from loregraph.projections.search.passages import Growth

if TYPE_CHECKING:
    from loregraph.projections.search.common_words import CommonWords
    from loregraph.projections.search.vectors import Vectors

# Turns can outnumber all else a hundred to one, and must not slow the ranking of the rest.
TABLES = ("words", "turn_words")
# FTS5 spends two bytes for each word of a document in any column but the first: the fullest leads.
COLUMNS = {"words": "body, title, aside", "turn_words": "aside, body, title"}
TOKENIZER = "porter unicode61 remove_diacritics 2"
_WEIGHTS = {"title": 2.5, "body": 1.0, "aside": 0.25}
_RANKED = """
SELECT rowid AS found, -bm25({table}, {weights}) AS score FROM {table}
WHERE {table} MATCH ? {only} ORDER BY score DESC, found LIMIT ?"""
_RANKED_OF_KINDS = f"""
SELECT id AS found, -bm25(words, {{weights}}) AS score
FROM words JOIN documents ON id = words.rowid
WHERE words MATCH ? AND words.rowid >= ? AND kind {AMONG} ORDER BY score DESC, found LIMIT ?"""
_LAST_TURNS = "SELECT rowid FROM turn_words WHERE turn_words MATCH ? ORDER BY rowid DESC LIMIT ?"
# A first index begins with the newest chats, and later turns are added at the other end.
_NEWEST_TURNS = """
SELECT id AS rowid FROM (
    SELECT * FROM (SELECT rowid AS found FROM turn_words({words}) ORDER BY rowid LIMIT {most})
    UNION SELECT * FROM (SELECT rowid FROM turn_words({words}) ORDER BY rowid DESC LIMIT {most})
) CROSS JOIN documents ON id = found ORDER BY time_ms DESC, id DESC LIMIT {most}"""
_FIRST_OF_KIND = """
SELECT coalesce(
    (SELECT id FROM documents WHERE id >= ? AND kind = ? ORDER BY id LIMIT 1),
    (SELECT max(id) FROM documents), 0
)"""
_HOLDERS = """
SELECT rowid FROM turn_words WHERE turn_words MATCH ?1
UNION ALL SELECT rowid FROM words WHERE words MATCH ?1 LIMIT ?2"""
_COUNTED_UP_TO = (
    "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? AND rowid >= ? LIMIT ?)"
)
# Only the index's own tokenizer can say what a word's stem is.
_VOCABULARY = f"""
PRAGMA temp_store = MEMORY;
CREATE VIRTUAL TABLE IF NOT EXISTS temp.instances USING fts5vocab (main, words, instance);
CREATE VIRTUAL TABLE IF NOT EXISTS temp.asked USING fts5 (text, tokenize = '{TOKENIZER}');
CREATE VIRTUAL TABLE IF NOT EXISTS temp.stems USING fts5vocab (temp, asked, instance);"""
_PLAIN_TERM = re.compile(r'\("([^\W_]+)"\)')
_MANY_MATCHES = 500
_SHARE_WITH_ALL = 0.02
_MOST_STEMMED = 1000
_RANKED_FOR_EACH_RESULT = 20
_SAMPLED = 1000
_STILL_TRUE = 1.02
_MOST_COUNTED = 20_000
_PIECES_A_PAGE = 32_768


def _ranked(query: str, table: str, only: str = "", **weights: float) -> str:
    listed = ", ".join(str((_WEIGHTS | weights)[name]) for name in COLUMNS[table].split(", "))
    return query.format(table=table, weights=listed, only=only)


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
    """The cosine between the query and a piece of it, where that is known."""
    line: int | None = None
    """Where that piece starts."""


class DocumentCount(msgspec.Struct, frozen=True):
    others: int
    turns: int

    @property
    def total(self) -> int:
        return self.others + self.turns


class IndexReader:
    """Any number of threads may ask at once. They take turns only for each statement."""

    def __init__(self, path: Path) -> None:
        self._reader = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._reading = threading.Lock()
        self._counted: dict[str, tuple[DocumentCount, int]] = {}
        self._starts: dict[str, int] = {}
        """For each kind, an id that none of its documents is below."""
        self._growths: dict[str, list[Growth]] = {}
        """By their base."""
        self._common: CommonWords | None = None
        self._stems_of = functools.lru_cache(_MOST_STEMMED)(self._stems)
        self.embedded = 0
        """The documents up to this id have had their pieces embedded."""
        self.vectors: Vectors | None = None
        """Set once they are loaded."""

    def close(self) -> None:
        with self._reading:
            self._reader.close()

    def match(self, expression: str, kinds: Sequence[str], limit: int) -> list[Match]:
        """The best matches first, of any kind but turns."""
        if not kinds:
            found = self._of_common_words(expression, kinds, limit)
            return found or self._matches(_ranked(_RANKED, "words"), expression, limit)
        # Entities mostly come after all the history and code, which can then be skipped.
        for kind in kinds:
            (self._starts[kind],) = self._row(_FIRST_OF_KIND, self._starts.get(kind, 0), kind)
        start = min(self._starts[kind] for kind in kinds)
        if (found := self._of_common_words(expression, kinds, limit, start)) is not None:
            return found
        query = _ranked(_RANKED_OF_KINDS, "words")
        return self._matches(query, expression, start, json_list(kinds), limit)

    def prepare_ranking(self) -> None:
        """From now on common words are ranked sooner. It loads numpy, and every length."""
        if self._common is None and self.sizes().others > _MANY_MATCHES:
            from loregraph.projections.search.common_words import CommonWords

            with self._reading:
                self._reader.executescript(_VOCABULARY)
            self._common = CommonWords(self._row, _WEIGHTS)

    def _of_common_words(
        self, expression: str, kinds: Sequence[str], limit: int, start: int = 0
    ) -> list[Match] | None:
        """None unless it is of plain words, which many documents from `start` on hold."""
        needs_all = " OR " not in expression
        terms = map(_PLAIN_TERM.fullmatch, expression.split(" AND " if needs_all else " OR "))
        words = [term[1] if term else "" for term in terms]
        if self._common is None or not all(words):
            return None
        # FTS5 ranks only those that have all the words, and we read the holders of each.
        share = _SHARE_WITH_ALL if needs_all and len(words) > 1 else 0
        many = max(_MANY_MATCHES, int(share * self._common.documents))
        if self._row(_COUNTED_UP_TO, expression, start, many)[0] < many:
            return None
        if len(stems := self._stems_of(tuple(words))) != len(words):
            return None
        scores = self._common.best(stems, needs_all, kinds, limit)
        found = [replace(match, score=scores[match.id]) for match in self.describe(scores)]
        return sorted(found, key=lambda match: -match.score)

    def _stems(self, words: tuple[str, ...]) -> list[str]:
        """Of those that are one token each."""
        with self._reading:
            self._reader.execute("BEGIN")
            try:
                self._reader.execute(
                    "INSERT INTO asked SELECT value FROM json_each(?)", (json_list(words),)
                )
                query = "SELECT term FROM stems GROUP BY doc HAVING count(*) = 1 ORDER BY doc"
                return [stem for (stem,) in self._reader.execute(query)]
            finally:
                self._reader.rollback()

    def match_turns(
        self,
        expression: str,
        ranked_by: str,
        limit: int,
        holders: int,
        afforded: int = 0,
        *,
        in_output: bool,
    ) -> list[Match]:
        """The best of the newest matches, of which there are `holders` at most.

        Up to `afforded`, all are ranked. With nothing to rank by, they are the newest.
        `in_output`: tool output counts in full.
        """
        if not ranked_by:
            ids = self._ids(_NEWEST_TURNS.format(words="?1", most="?2"), expression, limit)
            described = {match.id: match for match in self.describe(ids)}
            return [described[number] for number in ids]
        most, aside = _RANKED_FOR_EACH_RESULT * limit, _WEIGHTS["body" if in_output else "aside"]
        if holders <= max(most, afforded) and ranked_by == expression:
            query = _ranked(_RANKED, "turn_words", aside=aside)
            return self._matches(query, expression, limit)
        newest = f"AND +rowid IN ({_NEWEST_TURNS.format(words='?2', most='?3')})"
        query = _ranked(_RANKED, "turn_words", newest, aside=aside)
        return self._matches(query, ranked_by, expression, most, limit)

    def matching(self, expression: str, among: Sequence[int]) -> set[int]:
        """Which of the given documents match."""
        queries = (f"SELECT rowid FROM {t} WHERE {t} MATCH ? AND +rowid {AMONG}" for t in TABLES)
        return {n for query in queries for n in self._ids(query, expression, json_list(among))}

    def holders(self, expression: str, most: int) -> list[int] | None:
        """The ids of the documents that match. None if there are more than `most`."""
        found = self._ids(_HOLDERS, expression, most + 1)
        return found if len(found) <= most else None

    def describe(self, ids: Iterable[int]) -> list[Match]:
        return self._matches("SELECT value AS found, 0 AS score FROM json_each(?)", json_list(ids))

    def nearest(self, vector: bytes, limit: int) -> list[Match]:
        """A match for each of the `limit` pieces that are nearest in meaning, the nearest first."""
        near = self.vectors.nearest(vector, limit) if self.vectors else []
        found = {match.id: match for match in self.describe({row[0] for row in near})}
        return [
            replace(found[document], line=line, nearness=cosine)
            for document, line, cosine in near
            if document in found
        ]

    def in_later_versions(self, match: Match) -> list[Match]:
        """A turn's match, in each turn that grew from it and has that passage. The latest first."""
        found = [match]
        for earlier in found:
            found += [
                replace(match, key=growth.turn, position=growth.position)
                for growth in self._growths.get(earlier.key, ())
                if match.part < growth.shared
            ]
        return found[::-1]

    def passage(self, key: str) -> str:
        return str(self._row("SELECT coalesce(max(text), '') FROM passages WHERE key = ?", key)[0])

    def pieces(self) -> Iterator[list[tuple[int, int, int]]]:
        """All that were added, in pages."""
        (total,) = self._row("SELECT coalesce(max(rowid), 0) FROM pieces")
        query = (
            "SELECT json_group_array(json_array(document, line, vector)) FROM pieces"
            " WHERE rowid > ?1 AND rowid <= ?1 + ?2"
        )
        for start in range(0, total, _PIECES_A_PAGE):
            (page,) = self._row(query, start, _PIECES_A_PAGE)
            if rows := msgspec.json.decode(page, type=list[tuple[int, int, int]]):
                yield rows

    def count(self, expression: str) -> DocumentCount:
        """Of a word that many turns hold, their number is judged by the newest of them."""
        # A deletion replaces the dictionary, so a count from before it never lands in the new one.
        counted, size = self._counted, self.size()
        known, then = counted.get(expression, (None, 0))
        # A rare word's count must be exact, as none at all means something.
        if known and size <= then * (_STILL_TRUE if min(known.others, known.turns) > 20 else 1):
            return known
        (others,) = self._row("SELECT count(*) FROM words WHERE words MATCH ?", expression)
        sample = f"SELECT count(*), min(rowid) FROM ({_LAST_TURNS})"
        turns, oldest = self._row(sample, expression, _SAMPLED)
        if turns == _SAMPLED:
            turns = max(turns, turns * self.sizes().turns // (self.size() - oldest + 1))
        if len(counted) > _MOST_COUNTED:
            counted.clear()
        counted[expression] = (count := DocumentCount(others, turns), size)
        return count

    def size(self) -> int:
        """The id of the last document that was added."""
        return int(self._row("SELECT last_id FROM cursor")[0])

    def sizes(self) -> DocumentCount:
        return DocumentCount(*self._row("SELECT last_id - deleted - turns, turns FROM cursor"))

    def _matches(self, query: str, *values: object) -> list[Match]:
        """The query selects `found` and `score`. The best first, and then the oldest."""
        (rows,) = self._row(
            "SELECT json_group_array(json_array(id, kind, key, position, part, score))"
            f" FROM ({query}) CROSS JOIN documents ON id = found",
            *values,
        )
        matches = msgspec.json.decode(rows, type=list[Match])
        return sorted(matches, key=lambda match: (-match.score, match.id))

    def _ids(self, query: str, *values: object) -> list[int]:
        (ids,) = self._row(f"SELECT json_group_array(rowid) FROM ({query})", *values)
        return msgspec.json.decode(ids, type=list[int])

    def _row(self, query: str, *values: object) -> Any:
        """Many rows come as one JSON value, so a query takes the GIL once and not once a row."""
        with self._reading:
            return self._reader.execute(query, values).fetchall()[0]
