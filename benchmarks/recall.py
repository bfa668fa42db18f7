"""How often `recall` has the right passage in its top five, and keeps silent when there is none.

    python benchmarks/recall.py CLONE QUESTIONS.json...

All sets name one commit of the clone, and the folders of it that hold the transcripts.
"""

import json
import re
import sqlite3
import sys
from collections import Counter
from pathlib import Path

from harness import embedded, machine, transcripts_of

from loregraph.clients import Client
from loregraph.daemon.formats.chats.specstory import parse

TOP = 5
MOST_LINES = 200
Cited = list[tuple[str, int, int]]


def keyword_baseline(repository: Path):
    """FTS5 over turns, any word, each hit widened to the most lines that count."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE turns USING fts5 (text, tokenize = 'porter')")
    starts = []
    for path in sorted(repository.glob("**/.specstory/history/*.md")):
        text = path.read_text(errors="replace")
        lines = text.split("\n")
        for turn in parse(text).turns:
            said = "\n".join(lines[turn.first_line - 1 : turn.last_line])
            database.execute("INSERT INTO turns VALUES (?)", (said,))
            starts.append((str(path.relative_to(repository)), turn.first_line))

    def ask(question: str) -> Cited:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        sql = "SELECT rowid FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT ?"
        found = [starts[row - 1] for (row,) in database.execute(sql, (words, TOP))]
        return [(path, first, first + MOST_LINES - 1) for path, first in found]

    return ask


def is_right(question: dict, cited: Cited) -> bool:
    return any(
        path == gold["transcript"] and first <= end and start <= last
        for path, first, last in cited[:TOP]
        if last - first < MOST_LINES
        for gold in question["gold"]
        for start, end in gold["lines"]
    )


def measure(name: str, ask, labels: dict) -> None:
    questions, unanswerable = labels["questions"], labels["unanswerable"]
    right = Counter(q["kind"] for q in questions if is_right(q, ask(q["question"])))
    kinds = Counter(q["kind"] for q in questions)
    silent = sum(not ask(q["question"]) for q in unanswerable)
    by_kind = ", ".join(f"{kind} {right[kind]}/{count}" for kind, count in kinds.items())
    found = f"{right.total() / len(questions):.0%} ({by_kind})"
    print(f"| {name} | {found} | {silent}/{len(unanswerable)} |", flush=True)


def asker(lore: Client):
    def ask(question: str) -> Cited:
        hits = lore.recall(question, limit=TOP).results
        return [(hit.path or "", *(hit.lines or (0, 0))) for hit in hits]

    return ask


def main(clone: Path, *files: Path) -> None:
    sets = {file.stem: json.loads(file.read_text()) for file in files}
    print(f"recall ({machine()})\n\n| Method | Right in the top {TOP} | Silent |\n|---|---|---|")
    with transcripts_of(clone, sets[files[0].stem]) as repository:
        lore, baseline = Client(repository, timeout=600), keyword_baseline(repository)
        embedded(lore)
        for name, labels in sets.items():
            measure(f"{name}: FTS5 over turns", baseline, labels)
            measure(f"{name}: loregraph", asker(lore), labels)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
