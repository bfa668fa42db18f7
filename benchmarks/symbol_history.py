"""Symbols' own histories beside `git log -L`, and what they cost `explain`.

    python benchmarks/symbol_history.py REPOSITORY FOLDER [--symbols N] [--seed N] [--cases FILE]

git's list is no truth: it has reformattings, ends at a move, and strays into a neighbour's past.
So for Python there is a judge: whether a commit changed the syntax tree of that name.
"""

import argparse
import ast
import functools
import json
import random
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from harness import git, machine, own_home, repository_at

from loregraph.clients import Client
from loregraph.daemon.git.blame import listed_as_cosmetic
from loregraph.daemon.git.runner import Git

T = TypeVar("T")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def definitions(tree: ast.AST, prefix: str = "") -> Iterator[tuple[str, ast.AST]]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, _DEFINITIONS):
            yield prefix + node.name, node
            yield from definitions(node, f"{prefix}{node.name}.")
        elif isinstance(node, ast.stmt):
            yield from definitions(node, prefix)


@functools.cache
def trees_in(repository: Path, blob: str) -> list[tuple[str, str]] | None:
    try:
        tree = ast.parse(git(repository, "cat-file", "blob", blob)) if blob.strip("0") else None
    except (SyntaxError, ValueError, subprocess.CalledProcessError):
        return None
    return [(name, ast.dump(node)) for name, node in definitions(tree)] if tree else []


def judged(repository: Path, sha: str, name: str) -> str:
    """By its whole name, in any of the commit's files. Not if it had another, or was Python 2."""
    sides: list[set[str]] = [set(), set()]
    for row in git(repository, "diff-tree", "-r", "--root", sha, "--", "*.py").split("\n")[1:]:
        for side, blob in zip(sides, row.split()[2:4], strict=True):
            if blob.strip("0") and name.rpartition(".")[2] in text_of(repository, blob):
                if (trees := trees_in(repository, blob)) is None:
                    return "not judged"
                side.update(tree for found, tree in trees if found == name)
    if not sides[1]:
        return "not judged"
    return "same tree" if sides[0] == sides[1] else "changed"


@functools.lru_cache(2000)
def text_of(repository: Path, blob: str) -> str:
    raw = subprocess.check_output(["git", "-C", repository, "cat-file", "blob", blob])
    return raw.decode(errors="replace")


def timed(spans_s: list[float], work: Callable[[], T]) -> T:
    began = time.perf_counter()
    result = work()
    spans_s.append(time.perf_counter() - began)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("folder")
    parser.add_argument("--symbols", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=Path, help="gets each commit that only one side lists")
    options = parser.parse_args()
    print(f"symbols' histories ({machine()})\n")
    with (
        tempfile.TemporaryDirectory() as home,
        own_home(Path(home), []),
        repository_at(options.clone.resolve(), "HEAD") as repository,
    ):
        lore = Client(repository, timeout=600)
        lore.impact()
        places = [
            f"{path}:{name}"
            for path in git(repository, "ls-files", f"{options.folder}/*.py").split("\n")
            for name, _ in trees_in(repository, f"HEAD:{path}") or ()
        ]
        spent_s: dict[str, list[float]] = {"first": [], "again": [], "git log -L": []}
        tally: Counter[str] = Counter()
        cases, listed = [], listed_as_cosmetic(Git(repository), None)
        for place in random.Random(options.seed).sample(places, options.symbols):
            ask = functools.partial(lore.explain, place, limit=1000)
            answers = [timed(spent_s["first"], ask)]
            while any("Ask again" in note for note in answers[-1].notes):
                answers.append(ask())
            tally["unfinished at first"] += len(answers) > 1
            timed(spent_s["again"], ask)
            node, ours = answers[-1].node, {hit.commit for hit in answers[-1].history}
            log = (
                "log",
                "-s",
                "--no-merges",
                "--format=%H",
                "-L{},{}:{}".format(*node.lines, node.path),
            )
            gits = set(
                timed(spent_s["git log -L"], functools.partial(git, repository, *log)).split()
            )
            tally["both"] += len(ours & gits)
            tally["the same list"] += ours == gits
            for side, shas in {"only ours": ours - gits, "only git's": gits - ours}.items():
                for sha in shas:
                    name = place.partition(":")[2]
                    verdict = "listed" if sha in listed else judged(repository, sha, name)
                    tally[f"{side}, {verdict}"] += 1
                    cases.append((side, verdict, place, sha))
    for name, spans in spent_s.items():
        p95 = statistics.quantiles(spans, n=20, method="inclusive")[-1]
        print(f"{name}: median {statistics.median(spans) * 1000:.0f} ms, p95 {p95 * 1000:.0f} ms")
    print(*(f"{name}: {count}" for name, count in sorted(tally.items())), sep="\n")
    if options.cases:
        options.cases.write_text("\n".join(map(json.dumps, sorted(cases))))


if __name__ == "__main__":
    main()
