"""The whole of `init`, from the command to its end: on history alone, and beside a peer's build."""

import statistics
from collections.abc import Callable
from pathlib import Path

from harness import LOREGRAPH, git, judged, row, run, scratch_repository

from speed_parts.costs import Cost, Meter
from speed_parts.peers import PEERS, run_peer

_PEER = "code-review-graph"
_GIT_LOG = "git log --all --raw -M"
# Below this, starting the programs is much of the time, and the target is less strict.
_MANY_FILES = 1000


def measure_history(source: Path, rounds: int) -> None:
    """On a clone whose HEAD is one more commit, which removes every file."""

    def both() -> tuple[Cost, Cost]:
        with scratch_repository(source) as clone:
            git(clone, "rm", "-rqf", "--ignore-unmatch", ".")
            git(clone, "commit", "--allow-empty", "-m", "Remove every file")
            theirs = _cost_of(*_GIT_LOG.split(), cwd=clone)
            return _cost_of(LOREGRAPH, "init", cwd=clone), theirs

    _report("History alone, the whole of `init`", f"`{_GIT_LOG}`", both, rounds, 3)


def measure_beside_peer(source: Path, peers: Path, rounds: int) -> None:
    def both() -> tuple[Cost, Cost]:
        with scratch_repository(source) as clone:
            theirs = run_peer(PEERS[_PEER].index, clone, peers / _PEER)
        with scratch_repository(source) as clone:
            return _cost_of(LOREGRAPH, "init", cwd=clone), theirs

    files = git(source, "ls-tree", "-r", "HEAD").count("\n") + 1
    most = 0.5 if files >= _MANY_FILES else 1
    _report("The whole of `init`", f"{_PEER}'s build", both, rounds, most)


def _cost_of(*command: str, cwd: Path) -> Cost:
    with Meter() as meter:
        run(*command, cwd=cwd)
        return meter.so_far()


def _report(
    name: str, other: str, both: Callable[[], tuple[Cost, Cost]], rounds: int, most: float
) -> None:
    """The two take turns, and each has its round of median length shown."""
    turns = zip(*(both() for _ in range(rounds)), strict=True)
    ours, theirs = map(statistics.median_low, turns)
    row(name, str(ours), f"{other}: {theirs}", *judged(ours.wall_s / theirs.wall_s, most))
