"""What the commits before one head say of each file, followed across renames."""

import collections
import math

import msgspec

from loregraph.projections.history import History

_DAY_MS = 86_400_000
# A commit that touches more is a sweep, which says nothing of what belongs together.
_MOST_FILES = 40


class Touch(msgspec.Struct, frozen=True, gc=False):
    number: int
    sha: str
    time_ms: int
    author: str
    files: tuple[int, ...]

    @property
    def is_sweep(self) -> bool:
        return len(self.files) > _MOST_FILES


class Past:
    def __init__(self) -> None:
        self.head: str | None = None
        self.touches: list[Touch] = []
        """Oldest first."""
        self.anchors: dict[tuple[str, str], dict[str, str]] = {}
        """By commit and place, the code that knowledge with no anchor of its own was about."""
        self._by_commit: dict[str, Touch] = {}
        self._seen: set[str] = set()
        self._ids: dict[str, int] = {}
        self._split_from: dict[int, int] = {}
        self._moved_ms: dict[int, int] = {}
        self._paths: list[str] = []
        self._by_file: list[list[Touch]] = []

    def advanced_to(self, history: History, head: str | None) -> "Past":
        """This, with the newer commits added; or another, if `head` does not descend from ours."""
        if head == self.head:
            return self
        new: dict[str, int] = {}
        stack, descends = [head] if head else [], self.head is None
        while stack:
            sha = stack.pop()
            descends |= sha == self.head
            if sha not in self._seen and sha not in new and (commit := history.commits.get(sha)):
                new[sha] = len(new)
                stack += commit.parents
        if not descends:
            return Past().advanced_to(history, head)
        for sha in sorted(new, key=lambda sha: (history.commits[sha].time_ms, -new[sha])):
            self._add(sha, history)
        self._seen.update(new)
        self.head = head
        return self

    @property
    def now_ms(self) -> int:
        """Ages are counted from the newest commit, so that a resting project keeps its answers."""
        return self.touches[-1].time_ms if self.touches else 0

    def weight(self, touch: Touch, half_life_days: float) -> float:
        return math.pow(0.5, max(self.now_ms - touch.time_ms, 0) / _DAY_MS / half_life_days)

    def of(self, path: str) -> list[Touch]:
        return self._by_file[self._ids[path]] if path in self._ids else []

    def touch(self, sha: str) -> Touch | None:
        return self._by_commit.get(sha)

    def names_of(self, path: str) -> set[str]:
        """Every path that the file has had."""
        file = self._ids.get(path)
        return {name for name, other in self._ids.items() if other == file}

    def latest_name(self, path: str) -> str:
        return self._paths[self._ids[path]] if path in self._ids else path

    def path(self, file: int) -> str:
        return self._paths[file]

    def companions(self, path: str, half_life_days: float) -> dict[str, tuple[float, int]]:
        """For each other file: its weighted share of this one's commits, and their plain count."""
        weights: dict[int, float] = collections.defaultdict(float)
        counts: collections.Counter[int] = collections.Counter()
        # Without it, a file's only commit would make a certain companion of all beside it.
        total = 0.5
        for touch in self.of(path):
            if not touch.is_sweep:
                # Each pair in a large commit says less than the one pair in a small commit.
                weight = self.weight(touch, half_life_days) / math.sqrt(
                    max(len(touch.files), 2) - 1
                )
                total += weight
                counts.update(touch.files)
                for file in touch.files:
                    weights[file] += weight
        own = self._ids.get(path, -1)
        itself = (own, self._split_from.get(own))
        return {self._paths[f]: (weights[f] / total, counts[f]) for f in counts if f not in itself}

    def activity(self, half_life_days: float) -> dict[str, float]:
        """Recent commits of each file, without sweeps."""
        weights: dict[int, float] = collections.defaultdict(float)
        for touch in reversed(self.touches):
            if (weight := self.weight(touch, half_life_days)) < 0.01:
                break
            for file in () if touch.is_sweep else touch.files:
                weights[file] += weight
        return {self._paths[file]: weight for file, weight in weights.items()}

    def _new_file(self, path: str) -> int:
        self._paths.append(path)
        self._by_file.append([])
        return len(self._paths) - 1

    def _was_just_moved(self, file: int, time_ms: int) -> bool:
        return time_ms - self._moved_ms.get(file, 0) < _DAY_MS

    def _add(self, sha: str, history: History) -> None:
        commit = history.commits[sha]
        files = []
        for change in commit.changes:
            # A former name keeps its id, as a branch from before the rename still uses it.
            file = self._ids.get(change.old_path or change.path)
            is_readded = (
                file is not None and change.status == "A" and self._paths[file] != change.path
            )
            if file is not None and is_readded and self._was_just_moved(file, commit.time_ms):
                # Moving a file and putting it back is how people split one: both have its past.
                half = self._ids[self._paths[file]] = self._new_file(self._paths[file])
                self._by_file[half], self._split_from[half] = list(self._by_file[file]), file
                self._paths[file] = change.path
            elif file is None or is_readded:
                file = self._new_file(change.path)
            elif change.old_path:
                self._paths[file], self._moved_ms[file] = change.path, commit.time_ms
            self._ids[change.path] = file
            files.append(file)
        if files:
            self.touches.append(
                Touch(
                    len(self.touches),
                    sha,
                    commit.time_ms,
                    commit.author,
                    tuple(dict.fromkeys(files)),
                )
            )
            self._by_commit[sha] = self.touches[-1]
            for file in self.touches[-1].files:
                self._by_file[file].append(self.touches[-1])
