"""How often `recall` shows the answer, and keeps silent when there is none.

    python benchmarks/recall.py CLONE QUESTIONS.json [--keep FOLDER] [--setting LINE]...
        [--deja FILE]

The questions name the chats that are indexed. Of the first five results and leads, one is placed if
its lines, 200 at most, overlap the answer's, and shown if its first 900 characters hold a phrase of
the answer. A question is answered if it has results, and refused if it has none.
"""

import argparse
import json
import re
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness import Corpus, chats_of, corpus_of, embedded, machine

from loregraph.daemon.formats.chats import specstory
from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.formats.chats.table import agent_format

TOP = 5
MOST_LINES = 200
SHOWN_CHARS = 900
REQUEST_CHARS = 300
MEASURES = ("Right chat first", "Placed", "Shown", "Shown first", "Answered", "Refused")


class Shown(NamedTuple):
    chat: str | None
    lines: tuple[int, int] | None
    text: str


Ask = Callable[[str], tuple[bool, list[Shown]]]
"""Whether a question is answered, and the first hits."""


def loregraph(corpus: Corpus) -> Ask:
    def ask(question: str) -> tuple[bool, list[Shown]]:
        found = corpus.lore.recall(question)
        return bool(found.results), [
            Shown(corpus.name_of(hit.path), hit.lines, " ".join(filter(None, texts)))
            for hit in [*found.results, *found.leads][:TOP]
            for texts in [(hit.snippet, hit.fix, hit.problem, hit.title)]
        ]

    return ask


def pieces_of(name: str, form: str, content: bytes) -> Iterator[tuple[str, Shown]]:
    """Prose in whole lines, each piece with the request before it."""
    parse = specstory.parse_file if form == "specstory" else agent_format(form).parse
    request = ""
    for turn in parse(content, KnownChat(name)).turns:
        event = turn.event
        for block in (b for b in event.blocks if b.kind == "prose" and not event.sidechain):
            request = block.text[:REQUEST_CHARS] if event.role == "user" else request
            for piece in re.finditer(r"(?s)\S.{0,898}(?:\n|\Z)|\S.{0,899}", block.text):
                line = turn.first_line + block.offset + block.text.count("\n", 0, piece.start())
                lines = (min(n, turn.last_line) for n in (line, line + piece[0].count("\n")))
                yield request, Shown(name, tuple(lines), piece[0])


def bm25(chats: list[tuple[str, str, bytes]]) -> Ask:
    pieces = [piece for chat in chats for piece in pieces_of(*chat)]
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE pieces USING fts5 (text, tokenize = 'porter')")
    texts = ((f"{request}\n{piece.text}",) for request, piece in pieces)
    database.executemany("INSERT INTO pieces VALUES (?)", texts)

    def ask(question: str) -> tuple[bool, list[Shown]]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        sql = "SELECT rowid FROM pieces WHERE pieces MATCH ? ORDER BY rank LIMIT ?"
        found = [pieces[row - 1][1] for (row,) in database.execute(sql, (words, TOP))]
        return bool(found), found

    return ask


def deja_vu(program: Path, corpus: Corpus) -> Ask:
    """It gives chats, each with a few snippets. It reads Claude Code's, and not SpecStory's."""
    variables = {"HOME": str(Path.home()), "DEJA_INDEX_DIR": str(Path.home() / "deja")}
    subprocess.run([program, "index"], env=variables, check=True, capture_output=True)

    def ask(question: str) -> tuple[bool, list[Shown]]:
        command = [program, "search", "--json", "--", question]
        found = json.loads(subprocess.run(command, env=variables, capture_output=True).stdout)
        hits = [
            Shown(corpus.name_of(hit["session"].get("path")), None, " ".join(hit["snippets"] or ()))
            for hit in (found["hits"] or ())[:TOP]
        ]
        return bool(hits) and found["tier"] != "relevance", hits

    return ask


def bare(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def scores(question: dict, is_answered: bool, hits: list[Shown]) -> Iterator[tuple[str, bool]]:
    gold = [(g.get("chat") or g["transcript"], *n) for g in question["gold"] for n in g["lines"]]
    cited = [(h.chat, *h.lines) for h in hits if h.lines and h.lines[1] - h.lines[0] < MOST_LINES]
    yield "Right chat first", any(hit.chat == chat for hit in hits[:1] for chat, *_ in gold)
    yield "Placed", any(a[0] == b[0] and a[1] <= b[2] and b[1] <= a[2] for a in cited for b in gold)
    yield "Answered", is_answered
    if says := list(map(bare, question.get("says", ()))):
        shows = [any(phrase in bare(hit.text[:SHOWN_CHARS]) for phrase in says) for hit in hits]
        yield "Shown", any(shows)
        yield "Shown first", any(shows[:1])


def measure(name: str, ask: Ask, labels: dict) -> None:
    counted: dict[str, list[bool]] = {measure: [] for measure in MEASURES}
    spans_ms, chars = [], []
    for question in labels["questions"]:
        began = time.perf_counter()
        is_answered, hits = ask(question["question"])
        spans_ms.append(1000 * (time.perf_counter() - began))
        chars.append(sum(len(hit.text[:SHOWN_CHARS]) for hit in hits))
        for measure, is_met in scores(question, is_answered, hits):
            counted[measure].append(is_met)
    counted["Refused"] = [not ask(one["question"])[0] for one in labels["unanswerable"]]
    cells = [f"{sum(met) / len(met):.0%} of {len(met)}" if met else "" for met in counted.values()]
    cells += [f"{statistics.mean(chars):,.0f}", f"{statistics.median(spans_ms):.0f}"]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder to build in, and to use again")
    parser.add_argument("--setting", action="append", default=[], help="a line of TOML")
    parser.add_argument("--deja", type=Path, help="deja-vu's program, to compare with")
    options = parser.parse_args()
    labels = json.loads(options.questions.read_text())
    chats = list(chats_of(options.clone, labels))
    columns = ("Method", *MEASURES, "Characters", "Median ms")
    print(f"recall ({machine()})\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    measure("BM25 over pieces", bm25(chats), labels)
    with corpus_of(chats, options.keep, options.setting) as corpus:
        embedded(corpus.lore)
        measure("loregraph", loregraph(corpus), labels)
        if options.deja:
            measure("deja-vu", deja_vu(options.deja, corpus), labels)


if __name__ == "__main__":
    main()
