"""How long analysis takes, with no LLM: a small gap, and all of a large repository.

    python benchmarks/analysis.py GETSPECSTORY SPHINX

The gap is the newest 12 commits in a row of the first clone, and 3 transcripts of median size.
"""

import contextlib
import itertools
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from harness import LOREGRAPH, git, prepare, report, run, scratch_repository, seconds

from loregraph.clients import Client

COMMITS, TRANSCRIPTS = 12, 3


def small_gap(source: Path, *, is_indexed: bool) -> float:
    """An `update` after a pull: once the daemon has indexed that, or at once."""
    line = git(source, "rev-list", "--topo-order", "--parents", "HEAD").splitlines()
    start = next(n for n in range(len(line)) if is_straight(line[n : n + COMMITS + 1]))
    tip, base = line[start].split()[0], line[start + COMMITS].split()[0]
    chats = sorted(source.glob("**/.specstory/history/*.md"), key=lambda path: path.stat().st_size)
    with scratch_repository(source) as repository, Client(repository, timeout=600) as lore:
        git(repository, "sparse-checkout", "set", "--no-cone", "/*", "!.specstory")
        git(repository, "reset", "--hard", base)
        git(repository, "remote", "remove", "origin")
        for tag in git(repository, "tag").split():
            git(repository, "tag", "--delete", tag)
        lore.init()
        history = repository / ".specstory/history"
        git(repository, "merge", "--ff-only", tip)
        history.mkdir(parents=True, exist_ok=True)
        for number, chat in enumerate(chats[len(chats) // 2 :][:TRANSCRIPTS]):
            (history / f"new-{number}.md").write_bytes(chat.read_bytes())
        if is_indexed:
            index(lore)
        updated = []
        span_s = seconds(lambda: updated.append(lore.update()))
        stats = updated[0].stats
        assert (stats.commits_analyzed, stats.sessions_analyzed) == (COMMITS, TRANSCRIPTS), stats
        return span_s


def index(lore: Client) -> None:
    """`prune` waits for all to be indexed, and analyses nothing."""
    lore.prune(dry_run=True)


@contextlib.contextmanager
def without_plantuml() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ):
        Path(folder, "git").symlink_to(shutil.which("git"))
        os.environ["PATH"] = folder
        yield


def is_straight(lines: list[str]) -> bool:
    commits = [line.split() for line in lines]
    return all(len(new) == 2 and new[1] == old[0] for new, old in itertools.pairwise(commits))


def main(small: Path, large: Path) -> None:
    prepare("Analysis")
    with without_plantuml():
        gap_s = small_gap(small, is_indexed=True)
        report(f"{COMMITS} commits and {TRANSCRIPTS} transcripts", gap_s, "allowed", 2, 1)
        report("With indexing them", small_gap(small, is_indexed=False), "without", gap_s, None)
    if shutil.which("plantuml"):
        report("With rendering", small_gap(small, is_indexed=True), "without", gap_s, None)
    with scratch_repository(large) as repository, Client(repository, timeout=600) as lore:
        index_s = seconds(lambda: index(lore))
        for name in ("Complete analysis", "The same again"):
            span_s = seconds(lambda: run(LOREGRAPH, "update", "--full", cwd=repository))
            report(name, span_s, "first index", index_s, 3)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
