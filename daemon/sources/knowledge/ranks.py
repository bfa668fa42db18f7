"""How far each change file has got on the default branch, as far as this clone knows.

Its rank is 1 when it reaches the branch, 2 when a commit removes it, 3 when one brings it back, and
so on. Of two clones, the one with the higher rank has seen more, so they agree without a clock.
"""

from collections import Counter
from pathlib import Path

import msgspec

from loregraph.daemon.git.commits import revisions
from loregraph.daemon.git.default_branch import are_reached, changes_under
from loregraph.daemon.git.runner import Git
from loregraph.daemon.sources.knowledge.files import in_commit
from loregraph.events.support.paths import CHANGES_FOLDER


class Ranked(msgspec.Struct, frozen=True):
    rank: int = 0
    path: str = ""


def is_present(rank: int) -> bool:
    return rank % 2 == 1


class Ranks:
    def __init__(self) -> None:
        self._removals: dict[str, Counter[str]] = {}
        """By tip and blob."""
        self._ranks: dict[str, Ranked] = {}

    def at(self, root: Path, tips: list[str]) -> dict[str, Ranked]:
        """By blob."""
        if tips == list(self._removals):
            return self._ranks
        removals = {tip: self._removals_until(Git(root), tip) for tip in tips}
        ranks: dict[str, Ranked] = {}
        for tip, removed in removals.items():
            files = in_commit(root, tip).items()
            paths = {blob: path for path, blob in files if path.startswith(f"{CHANGES_FOLDER}/")}
            for blob in paths.keys() | removed.keys():
                rank = 2 * removed[blob] + (blob in paths)
                if rank > ranks.get(blob, Ranked()).rank:
                    ranks[blob] = Ranked(rank, paths.get(blob, ""))
        self._removals, self._ranks = removals, ranks
        return ranks

    def _removals_until(self, git: Git, tip: str) -> Counter[str]:
        if tip in self._removals:
            return self._removals[tip]
        known = next(([old] for old in self._removals if are_reached(git, [old], [tip])), [])
        changes = changes_under(git, CHANGES_FOLDER, revisions([tip], known), "--diff-filter=DM")
        removed = Counter(blob for _, blob in changes)
        return removed + self._removals[known[0]] if known else removed
