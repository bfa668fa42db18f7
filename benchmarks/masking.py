"""How many of the masks in real chats hide something that could be a secret.

Usage: python benchmarks/masking.py CLONES [--draw 100 --seed 1] [--show]

CLONES holds each repository of masking.json as OWNER+NAME/repo. Masks are drawn at random from all
chats, and again from the held-out ones, and scored by that file's labels. --show prints the masks
that have no label, with what they hide. To measure another version, run this with its Python.

A "secret" is a literal that could open something. A "specimen" has a credential's form and place,
but spells out that it is made up. Anything else is "harmless": code, prose, paths and ids.
"""

import argparse
import json
import random
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import git

from loregraph.daemon.formats.chats import specstory
from loregraph.daemon.formats.chats.base import UNREAD
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.events.secrets import mask_secrets

SET = Path(__file__).with_suffix(".json")
EVALS = Path(__file__).resolve().parents[2] / "shared" / "evals"
LABELS = ("secret", "specimen", "harmless")
MARKS = re.compile(r"(?:\[redacted:[a-z-]+\]\n*)+")


class Passage(NamedTuple):
    blob: str
    line: int
    """Where its turn starts."""
    block: int
    text: str


class Mask(NamedTuple):
    repository: str
    passage: Passage
    start: int
    end: int

    @property
    def pointer(self) -> str:
        blob, line, block, _ = self.passage
        return f"{self.repository} {blob} {line} {block}:{self.start}-{self.end}"


def blobs_of(clone: Path, corpus: dict) -> list[str]:
    if "set" in corpus:
        return sorted(set(json.loads((EVALS / corpus["set"]).read_text())["chats"].values()))
    entries = git(clone, "ls-tree", "-rz", corpus["commit"]).strip("\0").split("\0")
    files = (entry.split(maxsplit=3) for entry in entries)
    return sorted({blob for _, _, blob, path in files if re.fullmatch(corpus["paths"], path)})


def passages_of(clone: Path, corpus: dict) -> Iterator[Passage]:
    """The text of each turn as loregraph reads it. A turn that is saved twice is stored once."""
    seen = set()
    for blob in blobs_of(clone, corpus):
        shown = subprocess.run(["git", "-C", clone, "cat-file", "blob", blob], capture_output=True)
        if shown.returncode:
            print(f"Left out: {clone} lacks the blob {blob}.")
        elif corpus["format"] == "specstory":
            yield from unseen(blob, specstory.parse_file(shown.stdout).turns, seen)
        else:
            chat = agent_format(corpus["format"]).parse(shown.stdout, UNREAD)
            yield from unseen(blob, chat.turns, seen)


def unseen(blob: str, turns: list, seen: set) -> Iterator[Passage]:
    for turn in turns:
        if turn.event not in seen:
            seen.add(turn.event)
            for number, block in enumerate(turn.event.blocks):
                yield Passage(blob, turn.first_line, number, block.text)


def hidden_ranges(text: str) -> Iterator[tuple[int, int]]:
    """Found by comparing the texts, so that any version can be measured."""
    if (masked := mask_secrets(text)) == text:
        return
    first, *rest = MARKS.split(masked)
    start = len(first)
    for number, kept in enumerate(rest, 1):
        end = len(text) - len(kept) if number == len(rest) else text.index(kept, start + 1)
        if not MARKS.fullmatch(text, start, end):
            yield start, start + len(text[start:end].rstrip("\n"))
        start = end + len(kept)


def masks_of(clones: Path, corpus: dict) -> list[Mask]:
    clone = clones / corpus["repository"].replace("/", "+") / "repo"
    return [
        Mask(corpus["repository"], passage, *hidden)
        for passage in passages_of(clone, corpus)
        for hidden in hidden_ranges(passage.text)
    ]


def in_context(mask: Mask) -> str:
    text, start, end = mask.passage.text, mask.start, mask.end
    return repr(f"{text[max(0, start - 90) : start]}⟦{text[start:end][:80]}⟧{text[end : end + 40]}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("clones", type=Path)
    options.add_argument("--draw", type=int, default=100)
    options.add_argument("--seed", type=int, default=1)
    options.add_argument("--show", action="store_true")
    given, chosen = options.parse_args(), json.loads(SET.read_text())
    pools: dict[str, list[Mask]] = {"All": [], "Held out": []}
    for corpus in chosen["corpora"]:
        masks = masks_of(given.clones, corpus)
        print(f"{corpus['repository']}: {len(masks)} masks")
        pools["All"] += masks
        pools["Held out"] += masks if corpus["held_out"] else []
    print("\n| Chats | Masks | Drawn | Secret | Specimen | Harmless | No label |")
    print("|---|---|---|---|---|---|---|")
    unlabelled = {}
    for name, masks in pools.items():
        drawn = random.Random(given.seed).sample(masks, min(given.draw, len(masks)))
        labels = [chosen["labels"].get(mask.pointer) for mask in drawn]
        counts = " | ".join(str(labels.count(label)) for label in (*LABELS, None))
        print(f"| {name} | {len(masks)} | {len(drawn)} | {counts} |")
        unlabelled |= {mask.pointer: mask for mask in drawn if mask.pointer not in chosen["labels"]}
    for pointer, mask in unlabelled.items() if given.show else ():
        print(pointer, in_context(mask))


if __name__ == "__main__":
    main()
