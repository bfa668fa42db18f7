"""What the commits before one head say of each file, followed across renames."""

import bisect
import collections
import itertools
import math
import operator
from collections.abc import Mapping
from typing import TypeVar

import msgspec

from loregraph.projections.git.history import History

_DAY_MS = 86_400_000
# A commit that touches more is a sweep, which says nothing of what belongs together.
_MOST_FILES = 40
_FORGOTTEN_HALF_LIVES = 20
_RECENT_COMMITS = 2000

T = TypeVar("T")
_TIME, _NUMBER = operator.attrgetter("time_ms"), operator.attrgetter("number")


class Touch(msgspec.Struct, eq=False, array_like=True, gc=False):
    number: int
    """Its place by time, which the merge of an older branch changes."""
    sha: str
    time_ms: int
    author: str
    files: tuple[int, ...]
    is_sweep: bool


class SavedPast(msgspec.Struct, frozen=True):
    head: str | None
    touches: list[Touch]
    untouching: list[str]
    """The commits that change no file, such as merges."""
    ids: dict[str, int]
    split_from: dict[int, int]
    moved_ms: dict[int, int]
    paths: list[str]
    by_file: list[list[int]]


class Past:
    def __init__(self) -> None:
        self.head: str | None = None
        self.touches: list[Touch] = []
        """Oldest first."""
        self.anchors: dict[tuple[str, str], dict[str, str]] = {}
        """By commit and place, the code that knowledge with no anchor of its own was about."""
        self._gaps: dict[str, str | None] = {}
        """How much was known of each commit that was not known in full."""
        self._by_commit: dict[str, Touch | None] = {}
        self._activities: dict[float, dict[str, float]] = {}
        self._paces: dict[float, float] = {}
        self._ids: dict[str, int] = {}
        self._split_from: dict[int, int] = {}
        self._moved_ms: dict[int, int] = {}
        self._paths: list[str] = []
        self._by_file: list[list[Touch]] = []

    @classmethod
    def resumed(cls, saved: SavedPast) -> "Past":
        past = cls()
        past.head, past.touches, past._paths = saved.head, saved.touches, saved.paths
        past._ids, past._split_from, past._moved_ms = saved.ids, saved.split_from, saved.moved_ms
        past._by_commit = {touch.sha: touch for touch in saved.touches}
        past._by_commit.update(dict.fromkeys(saved.untouching))
        past._by_file = [list(map(saved.touches.__getitem__, each)) for each in saved.by_file]
        return past

    def saved(self) -> SavedPast:
        """It shares this one's lists, so encode it before the next advance."""
        return SavedPast(
            self.head,
            self.touches,
            [sha for sha, touch in self._by_commit.items() if touch is None],
            *(self._ids, self._split_from, self._moved_ms, self._paths),
            [[touch.number for touch in touches] for touches in self._by_file],
        )

    @property
    def is_whole(self) -> bool:
        """False if the history was cut short, and so may yet grow at its old end."""
        return not self._gaps

    def advanced_to(self, history: History, head: str | None) -> "Past":
        """This, with the newer commits added; or another, if `head` does not descend from ours."""
        return self.advance(history, head) or Past().advanced_to(history, head)

    def advance(self, history: History, head: str | None) -> "Past | None":
        """As `advanced_to`, but None in place of another."""
        if any(_detail(history, sha) != then for sha, then in self._gaps.items()):
            return None
        if head == self.head:
            return self
        new: dict[str, int] = {}
        gaps: dict[str, str | None] = {}
        stack, descends = [head] if head else [], self.head is None
        while stack:
            sha = stack.pop()
            descends |= sha == self.head
            if sha not in self._by_commit and sha not in new:
                if commit := history.commits.get(sha):
                    new[sha] = len(new)
                    stack += commit.parents
                if commit is None or commit.detail != "full":
                    gaps[sha] = _detail(history, sha)
        if not descends:
            return None
        known = len(self.touches)
        for sha in sorted(new, key=lambda sha: (history.commits[sha].time_ms, -new[sha])):
            self._add(sha, history)
        self._sort_in(known)
        self._gaps |= gaps
        self.head, self._activities, self._paces = head, {}, {}
        return self

    def _sort_in(self, known: int) -> None:
        """Move the touches after the `known` ones to their places: a merge brings older ones."""
        if not (added := self.touches[known:]):
            return
        first = bisect.bisect(self.touches, added[0].time_ms, hi=known, key=_TIME)
        if first < known:
            self.touches[first:] = sorted(self.touches[first:], key=_TIME)
            for number in range(first, len(self.touches)):
                self.touches[number].number = number
            for file in {file for touch in added for file in touch.files}:
                self._by_file[file].sort(key=_NUMBER)

    @property
    def now_ms(self) -> int:
        """Ages are counted from the newest commit, so that a resting project keeps its answers."""
        return self.touches[-1].time_ms if self.touches else 0

    def weight(self, touch: Touch, half_life_days: float) -> float:
        age_ms = self.touches[-1].time_ms - touch.time_ms
        return math.pow(0.5, age_ms / _DAY_MS / half_life_days) if age_ms > 0 else 1.0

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

    def companions(self, path: str) -> dict[str, int]:
        """For each other file, how many of this one's commits it is in. Sweeps do not count."""
        files = (touch.files for touch in self.of(path) if not touch.is_sweep)
        return self._others(path, collections.Counter(itertools.chain.from_iterable(files)))

    def shares(self, path: str, half_life_days: float) -> dict[str, float]:
        """For each other file, its share of this one's commits, where the recent weigh more."""
        weights: dict[int, float] = collections.defaultdict(float)
        # Without it, a file's only commit would make a certain companion of all beside it.
        total = 0.5
        now_ms, half_life_ms = self.now_ms, half_life_days * _DAY_MS
        forgotten_ms = now_ms - _FORGOTTEN_HALF_LIVES * half_life_ms
        for touch in self.of(path):
            if touch.time_ms > forgotten_ms and not touch.is_sweep:
                weight = 0.5 ** (max(now_ms - touch.time_ms, 0) / half_life_ms)
                # Each pair in a large commit says less than the one pair in a small commit.
                weight /= math.sqrt(len(touch.files) - 1 or 1)
                total += weight
                for file in touch.files:
                    weights[file] += weight
        return self._others(path, {file: weight / total for file, weight in weights.items()})

    def activity(self, half_life_days: float) -> Mapping[str, float]:
        """Recent commits of each file, without sweeps."""
        if (known := self._activities.get(half_life_days)) is not None:
            return known
        weights: dict[int, float] = collections.defaultdict(float)
        for touch in reversed(self.touches):
            if (weight := self.weight(touch, half_life_days)) < 0.01:
                break
            for file in () if touch.is_sweep else touch.files:
                weights[file] += weight
        known = {self._paths[file]: weight for file, weight in weights.items()}
        return self._activities.setdefault(half_life_days, known)

    def pace(self, half_life_days: float) -> float:
        """Recent commits of the whole project."""
        if half_life_days not in self._paces:
            recent = self.touches[-_RECENT_COMMITS:]
            self._paces[half_life_days] = sum(self.weight(t, half_life_days) for t in recent)
        return self._paces[half_life_days]

    def _others(self, path: str, by_file: Mapping[int, T]) -> dict[str, T]:
        own = self._ids.get(path, -1)
        itself = (own, self._split_from.get(own))
        return {self._paths[file]: value for file, value in by_file.items() if file not in itself}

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
        self._by_commit[sha] = None
        if unique := tuple(dict.fromkeys(files)):
            is_sweep = len(unique) > _MOST_FILES
            touch = Touch(len(self.touches), sha, commit.time_ms, commit.author, unique, is_sweep)
            self.touches.append(touch)
            self._by_commit[sha] = touch
            for file in unique:
                self._by_file[file].append(touch)


def _detail(history: History, sha: str) -> str | None:
    return commit.detail if (commit := history.commits.get(sha)) else None
