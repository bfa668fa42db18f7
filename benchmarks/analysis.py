"""How long analysis takes, with no LLM: a small gap, and all of a large repository.

    python benchmarks/analysis.py GETSPECSTORY SPHINX

The gap is the newest 12 commits in a row of the first clone, and 3 transcripts of median size.
"""

import itertools
import sys
from pathlib import Path

from harness import LOREGRAPH, git, medians, prepare, report, repository_at, run, seconds

from loregraph.clients import Client

COMMITS, TRANSCRIPTS = 12, 3
UKB_EXAMPLE_S = 45.0


def small_gap(source: Path) -> float:
    """An `update` that follows the pull at once."""
    line = git(source, "rev-list", "--topo-order", "--parents", "HEAD").splitlines()
    start = next(n for n in range(len(line)) if is_straight(line[n : n + COMMITS + 1]))
    tip, base = line[start].split()[0], line[start + COMMITS].split()[0]
    chats = sorted(source.glob("**/.specstory/history/*.md"), key=lambda path: path.stat().st_size)
    with repository_at(source, base) as repository, Client(repository, timeout=600) as lore:
        git(repository, "sparse-checkout", "set", "--no-cone", "/*", "!.specstory")
        git(repository, "fetch", "--no-tags", str(source), tip)
        lore.init()
        history = repository / ".specstory/history"
        git(repository, "merge", "--ff-only", tip)
        history.mkdir(parents=True, exist_ok=True)
        for number, chat in enumerate(chats[len(chats) // 2 :][:TRANSCRIPTS]):
            (history / f"new-{number}.md").write_bytes(chat.read_bytes())
        updated = []
        span_s = seconds(lambda: updated.append(lore.update()))
        stats = updated[0].stats
        assert (stats.commits_analyzed, stats.sessions_analyzed) == (COMMITS, TRANSCRIPTS), stats
        return span_s


def is_straight(lines: list[str]) -> bool:
    commits = [line.split() for line in lines]
    return all(len(new) == 2 and new[1] == old[0] for new, old in itertools.pairwise(commits))


def main(small: Path, large: Path) -> None:
    prepare("Analysis")
    (gap_s,) = medians(3, lambda: small_gap(small))
    report(f"{COMMITS} commits and {TRANSCRIPTS} transcripts", gap_s, "allowed", 2.0, 1)
    report("The same", gap_s, "UKB's documented example, with LLMs", UKB_EXAMPLE_S, None)
    with repository_at(large, "HEAD") as repository, Client(repository, timeout=600) as lore:
        # `prune` waits for all to be indexed, and analyses nothing.
        index_s = seconds(lambda: lore.prune(dry_run=True))
        for name in ("Complete analysis", "The same again"):
            span_s = seconds(lambda: run(LOREGRAPH, "update", "--full", cwd=repository))
            report(name, span_s, "first index", index_s, 3)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
