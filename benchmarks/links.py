"""Links from chat turns to commits: how many, and a seeded draw for somebody to label.

    python benchmarks/links.py REPOSITORY [--seed N] [--draw N]
    python benchmarks/links.py REPOSITORY --entire [--seed N] [--lines N] [--keep DIR]

A link is right if the turn's edit is part of that commit, or the turn made the commit. With
`--entire`, the judge is each commit's `Entire-Checkpoint` trailer: of `why` for random lines, and
of the links that are found with the trailers hidden.
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from harness import git, own_home, scratch_repository

from loregraph.clients import Client
from loregraph.daemon.analysers.links import ANALYSER
from loregraph.daemon.assembly import assemble
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.sources.chats.in_git import ChatsInGit
from loregraph.daemon.sources.links.source import LinkSource
from loregraph.events.log.reader import LogReader
from loregraph.events.support.dates import iso_or_none
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import find_project
from loregraph.events.types.links import ChatLinks, ChatsLinked, TurnLink
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.audit import advance
from loregraph.projections.queries.chats.conversation import words_of
from loregraph.projections.state import State
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_TURNS_BACK = 12
_HERE = "its transcript is here"
_NO_TRANSCRIPT = "its checkpoint is here, without a transcript"
_NO_CHECKPOINT = "its checkpoint is not here"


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


class Checkpoints:
    """What the trailers say, read with git alone."""

    def __init__(self, repository: Path) -> None:
        self.sessions: dict[str, set[str]] = defaultdict(set)
        """By commit, the chats that its checkpoints hold."""
        self.standing: dict[str, str] = {}
        """By commit, how much of its checkpoints the repository has."""
        saves = defaultdict(list)
        patterns = ("refs/remotes/origin/entire/checkpoints/v1", "refs/entire/checkpoints")
        for ref in git(repository, "for-each-ref", "--format=%(refname)", *patterns).split():
            rows = (row.split() for row in git(repository, "ls-tree", "-rl", ref).splitlines())
            files = {row[4]: row for row in rows}
            for path in (path for path in files if re.search(r"\b\d+/metadata.json", path)):
                about = json.loads(git(repository, "cat-file", "blob", files[path][2]))
                transcript = files.get(path.replace("metadata.json", "full.jsonl"))
                if "session_id" in about:
                    session = re.sub(r"^\d{4}-\d\d-\d\d-", "", about["session_id"])
                    is_here = transcript is not None and transcript[3].isdigit()
                    saves[about["checkpoint_id"]].append((session, is_here))
        listed = git(repository, "log", "--all", "-z", "--format=%H %B").split("\0")
        for sha, _, message in (entry.partition(" ") for entry in listed):
            if names := re.findall(r"Entire-Checkpoint: (\w+)", message):
                held = [save for name in names for save in saves[name]]
                self.sessions[sha] = {session for session, _ in held}
                is_here = any(is_here for _, is_here in held)
                self.standing[sha] = (
                    _HERE if is_here else _NO_TRANSCRIPT if held else _NO_CHECKPOINT
                )


def share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / max(whole, 1):.1%})"


def score_why(lore: Client, truth: Checkpoints, seed: int, count: int) -> None:
    """Any line with a letter or digit may be drawn. Its commit is the one that `why` gives."""
    listed = git(lore.project.root, "grep", "-Inz", "-E", "[[:alnum:]]", "HEAD", "--")
    places = [f"{path}:{line}" for path, line in re.findall(r"(?m)^HEAD:(.*?)\0(\d+)\0", listed)]
    random.Random(seed).shuffle(places)
    asked, reached, tally = Counter[str](), Counter[str](), Counter[str]()
    for place in places:
        if asked.total() == count:
            break
        try:
            hits = lore.why(place).results
        except LoregraphError as error:
            tally[f"refused: {error.code}"] += 1
            continue
        sha = next((hit.commit for hit in hits if hit.kind == "commit"), None)
        if standing := truth.standing.get(sha or ""):
            right = [h for h in hits if h.kind == "turn" and h.session in truth.sessions[sha]]
            asked[standing] += 1
            reached[standing] += bool(right)
            tally["with the very edit"] += any("Its edit " in hit.snippet for hit in right)
    print("`why` gives a turn of a chat that the commit's checkpoint holds")
    print(f"  all lines whose commit has a trailer: {share(reached.total(), asked.total())}")
    for standing in (_HERE, _NO_TRANSCRIPT, _NO_CHECKPOINT):
        print(f"  {standing}: {share(reached[standing], asked[standing])}")
    print(f"  {dict(tally)}")


def score_own_links(repository: Path, truth: Checkpoints) -> None:
    """Links all chats again, as if no trailer named any. The next daemon puts them back."""
    parts = assemble(find_project(repository))
    (in_git := parts.get(ChatsInGit)).scan()
    in_git.found.namings.clear()
    state = (ledger := parts.get(Ledger)).state
    # Else a link that a trailer led to might be kept.
    dropped = (ChatLinks(c, "", (), tuple(state.links.of_session(c))) for c in state.links.chats)
    ledger.append([ChatsLinked(ANALYSER, tuple(dropped), state.links.event_id)])
    parts.get(LinkSource).scan()
    ledger.close()
    known = {sha for sha in truth.standing if View(state).commit(sha)}
    judged = {sha for sha in known if truth.standing[sha] == _HERE}
    rows = [row for sha in judged for row in state.links.by_each_chat(sha, None)]
    assert not any(row.link.is_named for row in rows)
    ours = {(row.link.sha, row.session) for row in rows}
    theirs = {(sha, session) for sha in judged for session in truth.sessions[sha]}
    right = ours & theirs
    found = {sha for sha, _ in right}
    print("With the trailers hidden, of the commits whose transcript is here")
    print(f"  pairs of a commit and a chat that are right: {share(len(right), len(ours))}")
    right_rows = sum((row.link.sha, row.session) in theirs for row in rows)
    print(f"  links from single turns that are right: {share(right_rows, len(rows))}")
    print(f"  commits linked to a right chat: {share(len(found), len(judged))}")
    print(f"  pairs that are found: {share(len(right), len(theirs))}")
    print(f"  of all commits with a trailer, linked so: {share(len(found), len(known))}")


def judge_by_entire(options: argparse.Namespace, folder: Path) -> None:
    repository, source = folder / "repository", str(options.repository.resolve())
    if not repository.exists():
        # A snapshot may lack its largest blobs, as a partial clone does.
        git(folder, "clone", "--shared", source, "repository")
        (repository / ".git/objects/pack/snapshot.promisor").touch()
        git(repository, "fetch", "origin", "refs/entire/*:refs/entire/*")
    truth = Checkpoints(repository)
    with Client(repository, timeout=3600) as lore:
        try:
            lore.update()
            print(lore.status().counts)
            score_why(lore, truth, options.seed, options.lines)
        finally:
            lore.daemon("stop")
    score_own_links(repository, truth)


def draw_links(options: argparse.Namespace) -> None:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--draw", type=int, default=30)
    parser.add_argument("--diff-lines", type=int, default=20)
    parser.add_argument("--entire", action="store_true")
    parser.add_argument("--lines", type=int, default=300)
    parser.add_argument("--keep", type=Path, help="A later run finds the clone there, indexed.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="loregraph-benchmark-") as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        with own_home(folder / "home", ["embeddings = false"]):
            judge_by_entire(options, folder) if options.entire else draw_links(options)


if __name__ == "__main__":
    main()
