"""Links from chat turns to commits: how many, and a seeded draw for somebody to label.

    python benchmarks/links.py REPOSITORY [--seed N] [--draw N]

A link is right if the turn's edit is part of that commit, or the turn made the commit.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from harness import git, scratch_repository

from loregraph.clients import Client
from loregraph.events.log.reader import LogReader
from loregraph.events.support.dates import iso_or_none
from loregraph.events.support.paths import find_project
from loregraph.events.types.links import TurnLink
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.audit import advance
from loregraph.projections.queries.chats.conversation import words_of
from loregraph.projections.state import State
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_TURNS_BACK = 12


def describe(repository: Path, view: View, log: LogReader, link: TurnLink, diff_lines: int) -> None:
    sessions, place = view.state.sessions, view.places(link.turn)[0]
    transcript = sessions.transcripts[place.transcript]
    print(f"{link.confidence} {'+'.join(link.signals)} {' '.join(link.paths)}")
    print(f"turn   {iso_or_none(place.time_ms)} {transcript.path}:{place.first_line}")
    said = []
    for turn_id in transcript.turns[max(place.index - _TURNS_BACK, 0) : place.index + 1]:
        position = sessions.turns[turn_id].position
        if isinstance(turn := log.event_at(position), TurnSeen):
            shown = [b for b in turn.blocks if b.kind == "prose" or turn_id == link.turn]
            said += [f"  {turn.role}: {shorten(block.text, 400)}" for block in shown]
    print(*said[-4:], sep="\n")
    commit = view.state.history.commits[link.sha]
    print(f"commit {iso_or_none(commit.time_ms)} {link.sha[:10]} {commit.author} {commit.subject}")
    if link.paths:
        diff = git(repository, "show", "--format=", "-U0", link.sha, "--", *link.paths).split("\n")
        changed = [line for line in diff if line[:1] in "+-" and line[:3] not in ("+++", "---")]
        telling = [" ".join(line.split())[:130] for line in changed if len(line.strip()) > 12]
        # Of a long diff, the lines that share most words with the talk.
        talk = words_of(" ".join(said[-4:-2]))
        ranks = sorted(range(len(telling)), key=lambda n: -len(words_of(telling[n]) & talk))
        print(*(f"  {telling[n]}" for n in sorted(ranks[:diff_lines])), sep="\n")
        print(f"  ({len(changed)} changed lines)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--draw", type=int, default=30)
    parser.add_argument("--diff-lines", type=int, default=20)
    options = parser.parse_args()
    with scratch_repository(options.repository) as repository:
        with Client(repository, timeout=3600) as lore:
            lore.update()
        log = LogReader(find_project(repository).store.log)
        state = advance(State(), log)
        links = [
            row.link for sha in sorted(state.links.by_commit) for row in state.links.to_commit(sha)
        ]
        edits = sum(bool(turn.written) for turn in state.sessions.turns.values())
        print(
            f"{len(links):,} links, from {len({link.turn for link in links}):,} turns"
            f" ({edits:,} wrote files) to {len({link.sha for link in links}):,}"
            f" of {state.history.total:,} commits"
        )
        print(dict(Counter(signal for link in links for signal in link.signals).most_common()))
        drawn = random.Random(options.seed).sample(links, min(options.draw, len(links)))
        for number, link in enumerate(drawn, start=1):
            print(f"\n#{number}", end=" ")
            describe(repository, View(state), log, link, options.diff_lines)


if __name__ == "__main__":
    main()
