"""First index, restart, query and idle cost on a clone of a repository.

Usage: python benchmarks/history.py PATH_TO_SPHINX
"""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
from harness import LOREGRAPH, git, medians, prepare, report, run, scratch_repository, seconds

from loregraph.clients import Client


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:4])


def measure(repository: Path, rounds: int, idle_s: float) -> None:
    lore = Client(repository)

    def has_all_history() -> bool:
        """Logged and searchable. `init` then goes on to read the code."""
        if not lore.daemon("status").running:
            return False
        status = lore.status()
        return status.counts.commits == commits and not status.pending.keys() & {"git", "index"}

    def first_index() -> float:
        lore.daemon("stop")
        shutil.rmtree(lore.project.store.path, ignore_errors=True)
        began = time.perf_counter()
        with subprocess.Popen([LOREGRAPH, "init"], cwd=repository, stdout=subprocess.DEVNULL):
            while not has_all_history():
                time.sleep(0.02)
            took = time.perf_counter() - began
        lore.daemon("stop")
        return took

    def restart() -> float:
        began = time.perf_counter()
        assert lore.status().counts.commits == commits
        took = time.perf_counter() - began
        lore.update()
        lore.daemon("stop")
        return took

    def restart_and_search() -> float:
        took = seconds(lambda: lore.search("fix warning"))
        lore.daemon("stop")
        return took

    def git_log() -> float:
        return seconds(lambda: run("git", "log", "--all", "--raw", "-M", cwd=repository))

    commits = int(git(repository, "rev-list", "--all", "--count"))
    log_s, index_s, ready_s, answer_s = medians(
        rounds, git_log, first_index, restart, restart_and_search
    )
    report(
        f"First index of history, {commits:,} commits",
        index_s,
        "`git log --all --raw -M`",
        log_s,
        3,
    )
    report("Restart to a full `status`", ready_s, "first index", index_s, 0.1)
    report("Restart to a `search`, rescan included", answer_s, "first index", index_s, None)

    lore.update()
    query_s, floor_s = medians(
        4 * rounds,
        lambda: seconds(lambda: run(LOREGRAPH, "search", "fix warning", cwd=repository)),
        lambda: seconds(lambda: run(sys.executable, "-c", "import zmq, msgspec")),
    )
    report("CLI query, whole process", query_s, "`import zmq, msgspec`", floor_s, 2)

    def commit_to_hit() -> float:
        word = f"probe{time.monotonic_ns()}"
        git(repository, "commit", "--allow-empty", "-m", word)
        began = time.perf_counter()
        assert lore.search(word).results
        return time.perf_counter() - began

    report("Commit to search hit", *medians(4 * rounds, commit_to_hit), "one second", 1, 1)

    while (status := lore.status()).pending:
        time.sleep(0.5)
    daemon = psutil.Process(status.daemon.pid)
    before = cpu_seconds(daemon)
    time.sleep(idle_s)
    report("Idle CPU, git included", cpu_seconds(daemon) - before, "time idle", idle_s, 0.005)
    print(f"\nThe daemon's resident memory: {daemon.memory_info().rss / 2**20:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--idle", type=float, default=300, help="seconds; spans every rescan")
    given = parser.parse_args()
    prepare("History")
    with scratch_repository(given.repository) as clone:
        measure(clone, given.rounds, given.idle)
