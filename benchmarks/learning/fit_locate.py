"""Fits the weights of `locate`, and prints Acc@5 on each repository with that one left out.

    python benchmarks/learning/fit_locate.py CLONES WHEELS MODEL_FOLDER

The tasks are SWE-bench Lite's issues of six projects, and commits' messages of six. Each is asked
of the source files of an earlier snapshot: a date of a clone, or a release's wheel, which has no
history. No repository that `benchmarks/locate.py` is scored on is among them.
"""

import functools
import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize

from loregraph.daemon.analysers.code.languages import language_of
from loregraph.daemon.analysers.code.reader import key_for, read_batch
from loregraph.daemon.services.embedding.encoder import Encoder
from loregraph.daemon.services.embedding.model import ModelFolder
from loregraph.events.support.sql import transaction
from loregraph.events.types.observed import PathChange
from loregraph.projections.code.content import Content
from loregraph.projections.code.file_history import FileHistory
from loregraph.projections.code.roles import role_of
from loregraph.projections.code.view import CodeView
from loregraph.projections.queries.locate.meaning import Embed
from loregraph.projections.queries.locate.ranking import WEIGHTS, gather
from loregraph.projections.queries.locate.task import Task
from loregraph.projections.search.documents import Document, file_documents
from loregraph.projections.search.index import SearchIndex, _prepared
from loregraph.projections.search.pieces import plain

ISSUES = ("aorwall+moatless-tools", "618ec030ef229f380a850f785174ad675f38ce61")
# A repository, the dates between which its issues are taken, and the wheel that stands for it.
OF_ISSUES = (
    ("django+django", "2019-04-01", "2021-04-06", "Django-2.2-"),
    ("django+django", "2021-04-06", "2030", "Django-3.2-"),
    ("matplotlib+matplotlib", "2021-08-13", "2030", "matplotlib-3.4.3-"),
    ("scikit-learn+scikit-learn", "2018-09-26", "2030", "scikit_learn-0.20.0-"),
    ("pytest-dev+pytest", "2019-03-01", "2020-03-01", ""),
    ("pytest-dev+pytest", "2020-03-01", "2030", ""),
    ("sympy+sympy", "2016-06-01", "2018-12-01", ""),
    ("sympy+sympy", "2018-12-01", "2030", ""),
    ("astropy+astropy", "2021-01-01", "2030", ""),
)
OF_COMMITS = {
    "caddyserver+caddy": "2023-06-01",
    "honojs+hono": "2024-06-01",
    "junegunn+fzf": "2023-06-01",
    "pytest-dev+pytest": "2020-03-01",
    "scrapy+scrapy": "2022-06-01",
    "tokio-rs+axum": "2023-06-01",
}
_PAST_COMMITS, _LATER_COMMITS = 4000, 70
_COMMIT_SHARE, _PENALTY = 0.4, 0.002
_FOREIGN = re.compile(r"/extern|/rubi/|vendor|\.(?:c|h|cpp)$")


class Logged(NamedTuple):
    sha: str
    time_ms: int
    message: str
    changes: list[PathChange]
    author: str = ""


class Example(NamedTuple):
    kind: str
    repository: str
    signals: np.ndarray
    """A row for each file that has any."""
    wanted: np.ndarray
    """Each row's share of the right answer."""


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.check_output(["git", "-C", str(clone), *arguments])


def logged(clone: Path, *arguments: str) -> list[Logged]:
    options = ("--no-merges", "--no-renames", "--name-status", "--format=%x00%H %ct %B%x01")
    commits = []
    for entry in git(clone, "log", *options, *arguments).decode(errors="replace").split("\0")[1:]:
        head, _, names = entry.partition("\1")
        sha, seconds, message = head.split(" ", 2)
        changes = [PathChange(*line.split("\t")) for line in names.split("\n") if "\t" in line]
        commits.append(Logged(sha, int(seconds) * 1000, message.strip(), changes))
    return commits[::-1]


def at_date(clone: Path, date: str) -> tuple[str, dict[str, bytes]]:
    sha = git(clone, "rev-list", "-1", "--first-parent", f"--before={date}T00:00Z", "HEAD")
    with tarfile.open(fileobj=io.BytesIO(git(clone, "archive", sha.decode().strip()))) as tar:
        return sha.decode().strip(), {m.name: tar.extractfile(m).read() for m in tar if m.isfile()}


def is_source(path: str) -> bool:
    is_code = "." not in (language_of(path) or ".")
    return is_code and role_of(path, True) == "source" and not _FOREIGN.search(path)


def examples(
    group: tuple[str, str],
    files: dict[str, bytes],
    past: list[Logged],
    tasks: list[tuple[str, set[str]]],
    embed: Embed,
) -> Iterator[Example]:
    """Only the parts that `Signals` reads are built, which is far quicker than a daemon."""
    paths, code, history = list(filter(is_source, files)), CodeView(), FileHistory()
    readings = read_batch(([(key_for(p, str(n)), files[p]) for n, p in enumerate(paths)], []))
    for path, reading in zip(paths, readings, strict=True):
        if not (content := msgspec.msgpack.decode(reading.packed, type=Content)).skipped:
            code.update({path: (reading.key, content)})
    documents = []
    for commit in past:
        history._add(commit.sha, commit)
        title, _, body = commit.message.partition("\n")
        documents.append(Document("commit", commit.sha, 0, title=title, body=body))
    with tempfile.TemporaryDirectory() as folder:
        index = SearchIndex(Path(folder, "index"))
        with transaction(index._writer):
            index._insert(list(map(_prepared, [*documents, *file_documents(code.files, 0)])))
        index.add_contents(readings)
        view = SimpleNamespace(code=code, file_history=history)
        for text, wanted in tasks:
            if wanted <= code.files.keys():
                found = gather(view, index, Task(text), embed).files
                rows = sorted(found["activity"])
                table = np.array([[found[name].get(p, 0) for name in WEIGHTS] for p in rows])
                shares = np.array([(path in wanted) / len(wanted) for path in rows])
                yield Example(*group, table.reshape(-1, len(WEIGHTS)), shares)
        index.close()


def gathered(clones: Path, wheels: Path, embed: Embed) -> Iterator[Example]:
    issues = json.loads(git(clones / ISSUES[0], "cat-file", "blob", ISSUES[1]))
    for name, start, end, wheel in OF_ISSUES:
        tasks = [
            (row["problem_statement"], set(re.findall(r"(?m)^--- a/(?:lib/)?(.+)", row["patch"])))
            for row in issues
            if row["repo"] == name.replace("+", "/") and start < row["created_at"] < end
        ]
        if wheel:
            with zipfile.ZipFile(next(wheels.glob(f"{wheel}*"))) as packed:
                files = {n: packed.read(n) for n in packed.namelist() if n.endswith(".py")}
            past = []
        else:
            sha, files = at_date(clones / name, start)
            past = logged(clones / name, f"-{_PAST_COMMITS}", sha)
        yield from examples(("issues", name), files, past, tasks, embed)
    for name, date in OF_COMMITS.items():
        (sha, files), tasks = at_date(clones / name, date), []
        for commit in logged(clones / name, f"--until={int(date[:4]) + 2}-01-01", f"{sha}..HEAD"):
            wanted = {c.path for c in commit.changes if c.path in files and is_source(c.path)}
            if 1 <= len(wanted) <= 3 and len(commit.message.split()) >= 5:
                tasks.append((commit.message, wanted))
        past = logged(clones / name, f"-{_PAST_COMMITS}", sha)
        yield from examples(("commits", name), files, past, tasks[:_LATER_COMMITS], embed)


def fitted(given: list[Example]) -> np.ndarray:
    """Softmax over each task's files. A repository with many tasks counts for less than they."""
    given = [example for example in given if example.wanted.any()]
    counts, sizes = Counter(e[:2] for e in given), [len(e.wanted) for e in given]
    worth = np.array(
        [(_COMMIT_SHARE if e.kind == "commits" else 1) / counts[e[:2]] ** 0.3 for e in given]
    )
    worth /= worth.sum()
    table, starts = np.vstack([e.signals for e in given]), np.cumsum([0, *sizes[:-1]])
    right = np.concatenate([e.wanted / e.wanted.sum() for e in given]) * np.repeat(worth, sizes)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = table @ weights
        totals = np.add.reduceat(np.exp(scores), starts)
        errors = np.exp(scores) * np.repeat(worth / totals, sizes) - right
        value = worth @ np.log(totals) - right @ scores + _PENALTY * weights @ weights
        return value, errors @ table + 2 * _PENALTY * weights

    return minimize(loss, np.zeros(len(WEIGHTS)), jac=True, bounds=[(0, 20)] * len(WEIGHTS)).x


def is_right(example: Example, weights: np.ndarray) -> bool:
    return example.wanted[np.argsort(-example.signals @ weights)[:5]].sum() > 0.99


if __name__ == "__main__":
    clones, wheels, model = map(Path, sys.argv[1:])
    encoder = Encoder(ModelFolder(model))
    everything = list(gathered(clones, wheels, functools.cache(lambda t: encoder.encode(plain(t)))))
    no_meaning = np.array([name != "meaning" for name in WEIGHTS])
    print("| Tasks | Repository | Number | Right | Without meaning |\n|---|---|---|---|---|")
    for kind, repository in dict.fromkeys(example[:2] for example in everything):
        weights = fitted([example for example in everything if example.repository != repository])
        own = [example for example in everything if example[:2] == (kind, repository)]
        right = [sum(is_right(e, w) for e in own) for w in (weights, weights * no_meaning)]
        print(f"| {kind} | {repository} | {len(own)} | {right[0]} | {right[1]} |")
    print(dict(zip(WEIGHTS, fitted(everything).round(1).tolist(), strict=True)))
