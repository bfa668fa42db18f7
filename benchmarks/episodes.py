"""How many labelled repairs become lessons, with which outcome, and how many rules are found.

    python benchmarks/episodes.py CLONE SET.json [--draw 30]

A label is found if some evidence overlaps its lines. Of several lessons, the one whose own stretch
of chat is most like the episode's is judged. --draw prints random lessons and rules to be labelled.
"""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path

from harness import Corpus, chats_of, corpus_of

from loregraph.daemon.formats.chats import specstory
from loregraph.daemon.formats.chats.base import UNREAD
from loregraph.daemon.formats.chats.table import agent_format

OUTCOMES = {"confirmed": "fixed", "unverified": "unknown"}
KEYWORDS = {
    "episodes": ("error", "fail", "bug", "not work", "broken", "wrong"),
    "rules": ("always", "never", "from now on"),
}
Stretch = tuple[str | None, int, int]
Drawn = list[tuple[list[Stretch], str | None]]
"""Each one's evidence, and its outcome."""


def gold_of(label: dict) -> list[Stretch]:
    if "transcript" in label:
        return [(label["transcript"], *label["lines"])]
    return [(gold["chat"], *lines) for gold in label["gold"] for lines in gold["lines"]]


def likeness(evidence: list[Stretch], gold: Stretch) -> float:
    """Of the lines in either stretch, the share that is in both; 0 unless some evidence is."""
    chat, first, last = gold
    cited = [(start, end) for name, start, end in evidence if name == chat]
    if not any(start <= last and first <= end for start, end in cited):
        return 0
    start, end = min(cited)[0], max(end for _, end in cited)
    return (min(last, end) - max(first, start) + 1) / (max(last, end) - min(first, start) + 1)


def measure(name: str, drawn: Drawn, labels: list[dict]) -> None:
    found = right = 0
    for label in labels:
        rated = (
            (likeness(its, gold), outcome) for its, outcome in drawn for gold in gold_of(label)
        )
        share, outcome = max(rated, key=lambda pair: pair[0], default=(0, None))
        found += share > 0
        right += share > 0 and outcome == OUTCOMES.get(label.get("outcome"), label.get("outcome"))
    outcomes = f"{right}/{found}" if "outcome" in labels[0] else ""
    print(f"| {name} | {len(drawn)} | {found}/{len(labels)} | {outcomes} |", flush=True)


def by_keywords(chats: list[tuple[str, str, bytes]], words: tuple[str, ...]) -> Iterator[Stretch]:
    """The baseline: each message of a person that has one of the words."""
    for name, form, content in chats:
        parse = specstory.parse_file if form == "specstory" else agent_format(form).parse
        for turn in parse(content, UNREAD).turns:
            is_typed = turn.event.role == "user" and not turn.event.sidechain
            if is_typed and any(word in turn.event.text.lower() for word in words):
                yield name, turn.first_line, turn.last_line


def evidence_of(corpus: Corpus, hit) -> list[Stretch]:
    return [(corpus.name_of(one.path), *one.lines) for one in hit.evidence if one.lines]


def main(clone: Path, labels: dict, draw: int) -> None:
    chats = list(chats_of(clone, labels))
    print("| Method | Drawn | Found | Right outcome |\n|---|---|---|---|")
    with corpus_of(chats, settings=["embeddings = false"]) as corpus:
        corpus.lore.update()
        for key, kind in (("episodes", "lesson"), ("rules", "rule")):
            hits = corpus.lore.list(kind=kind, limit=1000).results
            if labels.get(key):
                baseline = [([cited], "fixed") for cited in by_keywords(chats, KEYWORDS[key])]
                measure(f"{key}: keywords", baseline, labels[key])
                drawn = [(evidence_of(corpus, hit), hit.outcome) for hit in hits]
                measure(f"{key}: loregraph", drawn, labels[key])
            for hit in random.Random(1).sample(hits, min(draw, len(hits))):
                print(hit.id, hit.title, hit.problem or "", hit.fix or hit.snippet, sep="\n  ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("set", type=Path)
    parser.add_argument("--draw", type=int, default=0)
    given = parser.parse_args()
    main(given.clone, json.loads(given.set.read_text()), given.draw)
