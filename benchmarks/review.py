"""Replays real history through `review`: does it flag what takes back a fix, and little else?

    python benchmarks/review.py CLONE [--ordinary N] [--reverts N] [--cases FILE] [--fresh]

A fix is a commit that changes code outside the tests and whose subject has a word such as "fix",
"bug" or "crash", but not "typo", "docs" or "lint". `review` reads no revert's message.
`--fresh` instead times the command in a new clone.
"""

import argparse
import json
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import LOREGRAPH, git, machine, repository_at, scratch_repository, seconds

from loregraph.clients import Client
from loregraph.events.code_replies import Review

_FIX = re.compile(r"\b(fix(e[sd])?|bug(fix)?|hotfix|crash(es)?|regression)\b", re.I)
_NO_FIX = re.compile(
    r"\b(revert|typos?|docs?|docstrings?|comments?|lint\w*|style|spelling)\b", re.I
)
_CODE = re.compile(r"\.(py|go|rs|[cm]?[jt]sx?|vue|svelte|java|kt|swift|c|cc|cpp|h|rb|php|cs)$")
_TEST = re.compile(r"(?<![a-z])(test|spec(?![a-z])|conftest|fixtures/|example)|^docs?/", re.I)
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{40})")


def commits(repository: Path, *arguments: str) -> list[tuple[str, str]]:
    """The id and message of each, the newest first."""
    log = git(repository, "log", "--no-merges", "--min-parents=1", "--format=%H %B%x00", *arguments)
    return [tuple(entry.strip().split(" ", 1)) for entry in log.split("\0") if " " in entry]


def changes_code(repository: Path, sha: str) -> bool:
    paths = git(repository, "diff-tree", "-r", "--name-only", "--no-commit-id", sha).split("\n")
    return any(_CODE.search(path) and not _TEST.search(path) for path in paths)


def is_fix(repository: Path, sha: str, message: str) -> bool:
    subject = message.partition("\n")[0]
    return bool(_FIX.search(subject) and not _NO_FIX.search(subject)) and changes_code(
        repository, sha
    )


def real_reverts(repository: Path, messages: dict[str, str]) -> Iterator[str]:
    for sha, message in messages.items():
        for fix in _REVERTS.findall(message)[:1]:
            if is_fix(repository, fix, messages.get(fix, "")) and changes_code(repository, sha):
                yield sha


def reverted_here(repository: Path, messages: dict[str, str]) -> Iterator[str]:
    """Each fix that git can still revert, while the working tree is without it."""
    for sha, message in messages.items():
        if is_fix(repository, sha, message):
            paths = git(repository, "diff-tree", "-r", "--name-only", "--no-commit-id", sha)
            code = [p for p in paths.split("\n") if _CODE.search(p) and not _TEST.search(p)]
            run = ["git", "-C", repository]
            patch = subprocess.check_output([*run, "diff", sha, f"{sha}^", "--", *code])
            if not subprocess.run([*run, "apply"], input=patch, capture_output=True).returncode:
                yield sha
                git(repository, "reset", "-q", "--hard")
                git(repository, "clean", "-fdq", "-e", ".data")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--ordinary", type=int, default=150)
    parser.add_argument("--reverts", type=int, default=40)
    parser.add_argument("--cases", type=Path, help="gets each case, with what was said of it")
    parser.add_argument("--fresh", action="store_true")
    options = parser.parse_args()
    print(f"review ({machine()})\n")
    if options.fresh:
        with scratch_repository(options.clone) as repository:
            command = [LOREGRAPH, "-C", repository, "review", "--base", "HEAD~5"]
            spent_s = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
        return print(f"In a fresh clone, with the daemon's start and stop: {spent_s:.1f} s")
    cases, spans_s = [], {"first": [], "again": []}
    with repository_at(options.clone.resolve(), "HEAD") as repository:
        lore, head = Client(repository, timeout=600), git(repository, "rev-parse", "HEAD")
        messages = dict(commits(repository))
        lore.review()

        def record(kind: str, sha: str, found: Review) -> None:
            said = [(one.threat, one.commit, one.title, one.where[0].path) for one in found.at_risk]
            subject = messages[sha].partition("\n")[0]
            cases.append({"kind": kind, "commit": sha, "subject": subject, "at_risk": said})

        def replay(kind: str, sha: str) -> None:
            git(repository, "checkout", "-qf", "--detach", sha)
            lore.impact(base=f"{sha}^")
            for spans in spans_s.values():
                began = time.perf_counter()
                found = lore.review(base=f"{sha}^")
                spans += [time.perf_counter() - began] * (kind == "ordinary")
            record(kind, sha, found)

        for _, sha in zip(
            range(options.reverts), reverted_here(repository, messages), strict=False
        ):
            record("reverted here", sha, lore.review())
        git(repository, "reset", "-q", "--hard", head)
        git(repository, "clean", "-fdq", "-e", ".data")
        real = zip(range(options.reverts), real_reverts(repository, messages), strict=False)
        for _, sha in reversed(list(real)):
            replay("real revert", sha)
        ordinary = [sha for sha, message in messages.items() if "revert" not in message.lower()]
        for sha in reversed(ordinary[: options.ordinary]):
            replay("ordinary", sha)
    print("| Changes | Replayed | Said to undo a fix | Anything at risk |\n|---|---|---|---|")
    for kind in ("real revert", "reverted here", "ordinary"):
        said = [[threat for threat, *_ in one["at_risk"]] for one in cases if one["kind"] == kind]
        undoing, any_risk = sum("undoes" in one for one in said), sum(map(bool, said))
        print(f"| {kind} | {len(said)} | {undoing} | {any_risk} |")
    for name, spans in spans_s.items():
        if spans[1:]:
            cuts = [1000 * cut for cut in statistics.quantiles(spans, n=20)]
            print(f"\nAn ordinary commit, {name}: median {cuts[9]:.0f} ms, p95 {cuts[18]:.0f} ms")
    if options.cases:
        options.cases.write_text(json.dumps(cases, indent=1))
    return None


if __name__ == "__main__":
    main()
