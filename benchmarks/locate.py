"""Acc@5 of `locate`: given an issue or a commit's message, are all of its files in the top five?

Usage: python benchmarks/locate.py CLONES ISSUES.json
       python benchmarks/locate.py REPOSITORY TASKS.json --under sphinx/
       python benchmarks/locate.py REPOSITORY --cutoff REV --under src/ --ending .go

CLONES has a clone of each repository that the issues name, as OWNER+NAME. Only files with that
ending under that folder are ranked, and no tests. With --cutoff the tasks are made from the
commits after it. --model names a `model_folder`; without it nothing is embedded.
"""

import argparse
import json
import re
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness import git, own_home, scratch_repository

from loregraph.clients import Client
from loregraph.clients.present.catalog import page_for
from loregraph.clients.present.markdown import draw
from loregraph.events.replies import Hit
from loregraph.events.requests.code import Locate

_IN_TESTS = re.compile(r"(?:^|/)(?:tests?/|test_[^/]*$)")
_HUNK = re.compile(r"^@@ -(\d+).*\n((?:[ +\\-].*\n)*)", re.MULTILINE)
_NAME = re.compile(r"\w*(?:_|[a-z][A-Z])\w+")


class Task(NamedTuple):
    base: str
    text: str
    files: list[str]
    patch: str = ""
    """Of its one file."""


def made_up_tasks(source: Path, cutoff: str, under: str, ending: str) -> list[Task]:
    known = set(git(source, "ls-tree", "-r", "--name-only", cutoff, under or ".").split("\n"))
    options = ("--reverse", "--no-merges", "--name-only", "--format=%x00%B%x01")
    tasks = []
    for entry in git(source, "log", *options, f"{cutoff}..HEAD").split("\0"):
        message, _, names = entry.partition("\1")
        files = [p for p in names.split() if p in known and is_ranked(p, under, ending)]
        if 1 <= len(files) <= 3 and len(message.split()) >= 5:
            tasks.append(Task(cutoff, message.strip(), files))
    return tasks[:200]


def listed_tasks(source: Path, listed: dict) -> dict[Path, list[Task]]:
    if "texts" not in listed:
        messages = (git(source, "log", "-1", "--format=%B", t["commit"]) for t in listed["tasks"])
        pairs = zip(messages, listed["tasks"], strict=True)
        return {source: [Task(listed["cutoff"], text, t["files"]) for text, t in pairs]}
    holder = source / listed["texts"]["repo"].replace("/", "+")
    rows = json.loads(git(holder, "cat-file", "blob", listed["texts"]["blob"]))
    texts, tasks = {row["instance_id"]: row for row in rows}, defaultdict(list)
    for task in listed["tasks"]:
        row, clone = texts[task["id"]], source / task["repo"].replace("/", "+")
        tasks[clone].append(
            Task(task["base"], row["problem_statement"], task["files"], row["patch"])
        )
    return tasks


def is_ranked(path: str, under: str, ending: str) -> bool:
    return path.startswith(under) and path.endswith(ending) and not _IN_TESTS.search(path)


def bm25(repository: Path, paths: set[str]) -> Callable[[str], list[str]]:
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE files USING fts5 (path, text, tokenize = 'porter')")
    rows = [(path, (repository / path).read_text(errors="replace")) for path in sorted(paths)]
    database.executemany("INSERT INTO files VALUES (?, ?)", rows)

    def rank(task: str) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in set(re.findall(r"[A-Za-z0-9]+", task)))
        query = "SELECT path FROM files WHERE files MATCH ? ORDER BY rank"
        return [path for (path,) in database.execute(query, [words])]

    return rank


def grep(repository: Path, task: str, paths: set[str]) -> list[str]:
    """What a first search prints: for the title's identifiers, or else for its longest word."""
    title = task.strip().partition("\n")[0]
    words = _NAME.findall(title) or [max(re.findall(r"\w+", title), key=len)]
    return [
        f"{path}:{number}:{line}"
        for path in paths
        for number, line in enumerate(
            (repository / path).read_text(errors="replace").split("\n"), 1
        )
        if any(word in line for word in words)
    ]


def changed_lines(patch: str) -> Iterator[int]:
    """Of the file before it. An addition counts as the line above it."""
    for start, body in _HUNK.findall(patch):
        number = int(start) - 1
        for line in body.splitlines():
            number += line[0] in " -"
            if line[0] in "+-":
                yield number


def names_the_change(hits: list[Hit], task: Task) -> bool:
    spans = [s.lines for hit in hits if hit.path in task.files for s in hit.symbols]
    return any(first <= n <= last for n in changed_lines(task.patch) for first, last in spans)


def move_to(lore: Client, source: Path, base: str) -> None:
    """The repository then holds that commit and its ancestors, and nothing later."""
    git(lore.project.root, "fetch", "--no-tags", str(source), base)
    git(lore.project.root, "reset", "--hard", "FETCH_HEAD")
    while lore.status().head != base or lore.search("index").pending:
        time.sleep(0.5)


def outcomes(source: Path, tasks: list[Task], under: str, ending: str) -> Iterator[dict]:
    by_base = defaultdict(list)
    for task in tasks:
        by_base[git(source, "rev-parse", f"{task.base}^{{commit}}")].append(task)
    with scratch_repository() as repository, Client(repository, timeout=600) as lore:
        for base in sorted(by_base, key=lambda sha: git(source, "log", "-1", "--format=%ct", sha)):
            move_to(lore, source, base)
            tracked = git(repository, "ls-files").split("\n")
            ranked = {path for path in tracked if is_ranked(path, under, ending)}
            baseline = bm25(repository, ranked)
            for task in by_base[base]:
                hits = [h for h in lore.locate(task.text, limit=200).results if h.path in ranked]
                began = time.perf_counter()
                answer = lore.locate(task.text, limit=5)
                spent, wanted = time.perf_counter() - began, set(task.files)
                found = grep(repository, task.text, ranked)
                yield {
                    "Acc@5, loregraph": wanted <= {hit.path for hit in hits[:5]},
                    "Acc@5, with every file ranked": wanted <= {h.path for h in answer.results},
                    "Acc@5, BM25 over paths and text": wanted <= set(baseline(task.text)[:5]),
                    "Acc@1, loregraph": wanted <= {hit.path for hit in hits[:1]},
                    **(
                        {"A changed function is named": names_the_change(hits[:5], task)}
                        if task.patch
                        else {}
                    ),
                    "A text search has the files": wanted <= {x.partition(":")[0] for x in found},
                    "Characters of that search": sum(len(line) + 1 for line in found),
                    "Characters of five results": len(draw(page_for(Locate(task.text), answer))),
                    "Milliseconds": round(spent * 1000),
                }


def report(name: str, rows: list[dict]) -> None:
    print(f"\n| {name}, {len(rows)} tasks | |\n|---|---|")
    for measure, first in rows[0].items():
        values = [row[measure] for row in rows]
        if isinstance(first, bool):
            print(f"| {measure} | {statistics.mean(values):.1%} |", flush=True)
        else:
            middle, mean = statistics.median(values), statistics.mean(values)
            print(f"| {measure}, median and mean | {middle:,.0f}; {mean:,.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("tasks", type=Path, nargs="?")
    parser.add_argument("--cutoff")
    parser.add_argument("--under", default="")
    parser.add_argument("--ending", default=".py")
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    folder = given.repository.resolve()
    if given.tasks:
        sets = listed_tasks(folder, json.loads(given.tasks.read_text()))
    else:
        sets = {folder: made_up_tasks(folder, given.cutoff, given.under, given.ending)}
    model = given.model and f"model_folder = {json.dumps(str(given.model.resolve()))}"
    everything = []
    with (
        tempfile.TemporaryDirectory() as home,
        own_home(Path(home), [model or "embeddings = false"]),
    ):
        for clone, its_tasks in sets.items():
            report(clone.name, its := list(outcomes(clone, its_tasks, given.under, given.ending)))
            everything += its
    if len(sets) > 1:
        report("All", everything)
