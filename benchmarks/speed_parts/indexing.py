"""A first index, a restart, and how soon a change shows."""

import itertools
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness import LOREGRAPH, git, medians, report_under

from loregraph.clients import Client, LoregraphError
from loregraph.events.replies import Status
from speed_parts.costs import Cost, Meter

WORK = (
    "`init` logs every commit of every ref with its changed files, parses the code and docs, links "
    "calls and imports, and builds a full-text index. It then draws lessons from the history, "
    "analyses, and writes insights with diagrams. Embeddings follow in the background."
)
_LOOK_EVERY_S = 0.05
# Long enough for a commit to find the daemon at rest, as a person's does.
_BETWEEN_CHANGES_S = 1.0
_PATIENCE_S = 300
_numbers = itertools.count()


class FirstIndex(NamedTuple):
    answerable: Cost
    whole: Cost


def client(repository: Path) -> Client:
    """Its queries are sent once: an early answer or a refusal is not hidden by asking again."""
    return Client(repository, timeout=600, patience=0)


def await_idle(lore: Client, but: tuple[str, ...] = ()) -> Status:
    while (status := lore.status()).pending.keys() - but:
        time.sleep(_LOOK_EVERY_S)
    return status


def start_init(repository: Path) -> subprocess.Popen:
    """Returns when the daemon listens."""
    init = subprocess.Popen([LOREGRAPH, "init"], cwd=repository, stdout=subprocess.DEVNULL)
    with client(repository) as lore:
        while not lore.daemon("status").running and init.poll() is None:
            time.sleep(0.01)
    return init


def is_answerable(status: Status) -> bool:
    return status.counts.symbols > 0 and not status.pending.keys() & {"git", "code", "index"}


def first_index(repository: Path) -> FirstIndex:
    commits = int(git(repository, "rev-list", "--all", "--count"))
    with Meter() as meter, start_init(repository) as init, client(repository) as lore:
        while True:
            status = lore.status()
            is_logged = status.counts.commits == commits
            if (is_logged and is_answerable(status)) or init.poll() is not None:
                break
            time.sleep(_LOOK_EVERY_S)
        answerable = meter.so_far()
        assert init.wait() == 0 and lore.status().counts.commits == commits
        return FirstIndex(answerable, meter.so_far())


def _seconds_until(is_answered: Callable[[], object]) -> float:
    """A refusal, or an answer that lacks what is awaited, is asked for again."""
    began = time.perf_counter()
    while time.perf_counter() - began < _PATIENCE_S:
        try:
            if is_answered():
                return time.perf_counter() - began
        except LoregraphError as error:
            if error.code not in ("not_found", "indexing"):
                raise
        time.sleep(0.005)
    raise TimeoutError("The awaited answer never came.")


def measure_restart(lore: Client, rounds: int, limit_s: float) -> None:
    """Each is a start of its own, up to an answer for which nothing but embeddings is pending."""
    repository = lore.cwd
    query, target = git(repository, "log", "-1", "--format=%s"), typical_files(repository)[0]

    def is_whole(answer) -> bool:
        return answer.pending.keys() <= {"embeddings"}

    def searches(new: Client) -> bool:
        return bool((found := new.search(query)).results) and is_whole(found)

    def explains(new: Client) -> bool:
        return (found := new.explain(target)).node.path == target and is_whole(found)

    def stop() -> None:
        lore.daemon("stop")

    def commit_and_kill() -> None:
        name = commit_function(repository, target)
        _seconds_until(lambda: lore.explain(f"{target}:{name}"))
        os.kill(lore.daemon("status").pid, signal.SIGKILL)
        _seconds_until(lambda: not lore.daemon("status").running)

    def after(ending: Callable[[], None], answers: Callable[[Client], bool]) -> float:
        await_idle(lore)
        ending()
        with Client(repository, timeout=600) as new:
            return _seconds_until(lambda: answers(new))

    spans = medians(rounds, lambda: after(stop, searches), lambda: after(stop, explains))
    for verb, span_s in zip(("search", "explain"), spans, strict=True):
        report_under(f"Restart to a first `{verb}`", span_s, limit_s)
    report_under("The same, after a commit and a kill", after(commit_and_kill, explains), None)


def python_files(repository: Path) -> list[str]:
    return git(repository, "ls-files", "-z", "*.py").strip("\0").split("\0")


def typical_files(repository: Path) -> list[str]:
    """The Python files that are no tests, from the median size up."""
    sources = [path for path in python_files(repository) if not path.startswith("tests/")]
    return sorted(sources, key=lambda p: (repository / p).stat().st_size)[len(sources) // 2 :]


def add_function(repository: Path, path: str) -> str:
    name = f"added{next(_numbers)}probe"
    with open(repository / path, "a") as file:
        file.write(f"\n\ndef {name}():\n    return 1\n")
    return name


def commit_function(repository: Path, path: str) -> str:
    name = add_function(repository, path)
    git(repository, "commit", "-m", f"Add {name}", "--", path)
    return name


def change_to_answer_s(lore: Client, rounds: int) -> dict[str, float]:
    """Each from the end of the change."""
    repository, paths = lore.cwd, itertools.cycle(typical_files(lore.cwd))

    def rested() -> str:
        await_idle(lore)
        time.sleep(_BETWEEN_CHANGES_S)
        return next(paths)

    def explains(path: str, name: str) -> bool:
        return name in lore.explain(f"{path}:{name}").node.title

    def search_s() -> float:
        name = commit_function(repository, rested())
        return _seconds_until(
            lambda: any(hit.kind == "commit" for hit in lore.search(name).results)
        )

    def explain_s() -> float:
        name = commit_function(repository, path := rested())
        return _seconds_until(lambda: explains(path, name))

    def edit_s() -> float:
        name = add_function(repository, path := rested())
        took = _seconds_until(lambda: explains(path, name))
        git(repository, "checkout", "--", path)
        return took

    names = ("Commit to its `search` hit", "Commit to `explain`", "Saved edit to `explain`")
    return dict(zip(names, medians(rounds, search_s, explain_s, edit_s), strict=True))
