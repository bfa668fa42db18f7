"""What the commits before one head say of each file, followed across renames."""

import bisect
import collections
import functools
import itertools
import math
import operator
import threading
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from loregraph.events.support.compression import compressed, decompressed
from loregraph.events.support.dates import DAY_MS
from loregraph.events.types.observed import PathChange
from loregraph.projections.git.history import Commit, CommitHistory

# A commit that touches more is a sweep, which says nothing of what belongs together.
_MOST_FILES = 40
_TOUCHES_A_PAGE = 200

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


class _FileNumbers(msgspec.Struct):
    """Gives each file a number that stays with it across renames."""

    of: dict[str, int] = {}
    """A former name keeps its number, as a branch from before the rename still uses it."""
    paths: list[str] = []
    split_from: dict[int, int] = {}
    moved_ms: dict[int, int] = {}
    deleted_ms: dict[int, int] = {}

    def follow(self, change: PathChange, time_ms: int) -> int:
        path, file = change.path, self.of.get(change.old_path or change.path)
        is_readded = file is not None and change.status == "A" and self.paths[file] != path
        if file is not None and is_readded and time_ms - self.moved_ms.get(file, 0) < DAY_MS:
            # Moving a file and putting it back is how people split one: both have its past.
            self.split_from[self._new(self.paths[file])] = file
            self.paths[file] = path
        elif file is None or is_readded:
            file = self._new(path)
        elif change.old_path:
            self.paths[file], self.moved_ms[file] = path, time_ms
        self.of[path] = file
        if change.status == "D":
            self.deleted_ms[file] = time_ms
        elif change.status == "A":
            self.deleted_ms.pop(file, None)
        return file

    def _new(self, path: str) -> int:
        self.of[path] = len(self.paths)
        self.paths.append(path)
        return self.of[path]


class Fit(msgspec.Struct, frozen=True):
    """The weights that this history gives the signs of a companion."""

    key: str
    """Of all that they were fitted on."""
    weights: dict[str, float]


class SavedFileHistory(msgspec.Struct, frozen=True):
    head: str | None
    count: int
    touches: list[bytes]
    """In compressed pages."""
    files: _FileNumbers
    untouching: msgspec.Raw
    """The commits that change no file, such as merges."""
    by_file: list[msgspec.Raw]
    """The numbers of each one's touches."""
    fit: Fit | None = None


_encode = msgspec.msgpack.Encoder().encode
_decode_touches = msgspec.msgpack.Decoder(list[Touch]).decode
_decode_numbers = msgspec.msgpack.Decoder(list[int]).decode
_decode_names = msgspec.msgpack.Decoder(list[str]).decode


class FileHistory:
    def __init__(self) -> None:
        self.head: str | None = None
        self.anchors: dict[tuple[str, str], dict[str, str]] = {}
        """By commit and place, the code that knowledge with no anchor of its own was about."""
        self.fit: Fit | None = None
        """The latest, which may be of an earlier head."""
        self.memo: dict[str, Any] = {}
        """Emptied when the head moves."""
        self._gaps: dict[str, str | None] = {}
        """How much was known of each commit that was not known in full."""
        self._activities: dict[float, dict[str, float]] = {}
        self._files = _FileNumbers()
        # A resumed history holds these encoded, until each part is read.
        self._pages: list[bytes] = []
        self._touches: list[Any] = []
        self._by_file: list[Any] = []
        self._untouching = msgspec.Raw(_encode([]))
        self._decoding = threading.Lock()

    @classmethod
    def resumed(cls, saved: SavedFileHistory) -> "FileHistory":
        past = cls()
        past.head, past._files, past.fit = saved.head, saved.files, saved.fit
        past._pages, past._touches = saved.touches, [None] * saved.count
        past._by_file, past._untouching = saved.by_file, saved.untouching
        return past

    def saved(self) -> SavedFileHistory:
        """It shares this one's lists, so encode it before the next advance."""
        untouching = self._untouching
        if "_by_commit" in vars(self):
            shas = [sha for sha, touch in self._by_commit.items() if touch is None]
            untouching = msgspec.Raw(_encode(shas))
        by_file = [
            msgspec.Raw(_encode(list(map(_NUMBER, its)))) if isinstance(its, list) else its
            for its in self._by_file
        ]
        pages = self._pages or [
            compressed(_encode(self.touches[start : start + _TOUCHES_A_PAGE]), level=1)
            for start in range(0, self.count, _TOUCHES_A_PAGE)
        ]
        files = self._files
        return SavedFileHistory(self.head, self.count, pages, files, untouching, by_file, self.fit)

    @functools.cached_property
    def touches(self) -> list[Touch]:
        """Oldest first."""
        self._numbered(range(0, self.count, _TOUCHES_A_PAGE))
        self._pages = []
        return self._touches

    @property
    def count(self) -> int:
        """Of the touches."""
        return len(self._touches)

    @functools.cached_property
    def _by_commit(self) -> dict[str, Touch | None]:
        by_commit: dict[str, Touch | None] = {touch.sha: touch for touch in self.touches}
        by_commit.update(dict.fromkeys(_decode_names(self._untouching)))
        return by_commit

    def _numbered(self, numbers: Sequence[int]) -> list[Touch]:
        touches = self._touches
        for page in {number // _TOUCHES_A_PAGE for number in numbers if touches[number] is None}:
            start = page * _TOUCHES_A_PAGE
            with self._decoding:
                if touches[start] is None:
                    opened = _decode_touches(decompressed(self._pages[page]) or b"")
                    touches[start : start + len(opened)] = opened
        return list(map(touches.__getitem__, numbers))

    def _of_file(self, file: int) -> list[Touch]:
        its: list[Touch] | msgspec.Raw = self._by_file[file]
        if not isinstance(its, list):
            its = self._by_file[file] = self._numbered(_decode_numbers(its))
        return its

    @property
    def is_whole(self) -> bool:
        """False if the history was cut short, and so may yet grow at its old end."""
        return not self._gaps

    def advanced_to(self, history: CommitHistory, head: str | None) -> "FileHistory":
        """This, with the newer commits added; or another, if `head` does not descend from ours."""
        return self.advance(history, head) or FileHistory().advanced_to(history, head)

    def advance(self, history: CommitHistory, head: str | None) -> "FileHistory | None":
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
            self._add(sha, history.commits[sha])
        self._sort_in(known)
        self._gaps |= gaps
        self.head, self._activities, self.memo = head, {}, {}
        return self

    def _sort_in(self, known: int) -> None:
        """Move the touches after the `known` ones to their places: a merge brings older ones."""
        if not (added := self.touches[known:]):
            return
        first = bisect.bisect(self.touches, added[0].time_ms, hi=known, key=_TIME)
        if first < known:
            # What is still encoded goes by the numbers as they are now.
            for file in {file for touch in self.touches[first:] for file in touch.files}:
                self._of_file(file)
            for file in self._files.split_from:
                self._of_file(file)
            self.touches[first:] = sorted(self.touches[first:], key=_TIME)
            for number in range(first, len(self.touches)):
                self.touches[number].number = number
            for file in {file for touch in added for file in touch.files}:
                self._by_file[file].sort(key=_NUMBER)

    @property
    def now_ms(self) -> int:
        """Ages are counted from the newest commit, so that a resting project keeps its answers."""
        if not self._touches:
            return 0
        last: Touch = self._touches[-1] or self._numbered([self.count - 1])[0]
        return last.time_ms

    def weight(self, touch: Touch, half_life_days: float) -> float:
        age_ms = self.now_ms - touch.time_ms
        return math.pow(0.5, age_ms / DAY_MS / half_life_days) if age_ms > 0 else 1.0

    def of(self, path: str) -> list[Touch]:
        return self._of_file(self._files.of[path]) if path in self._files.of else []

    def commit_count(self, path: str) -> int:
        """Sweeps do not count."""
        return sum(not touch.is_sweep for touch in self.of(path))

    def touch(self, sha: str) -> Touch | None:
        return self._by_commit.get(sha)

    def names_of(self, path: str) -> set[str]:
        """Every path that the file has had."""
        file = self._files.of.get(path)
        return {name for name, other in self._files.of.items() if other == file}

    def latest_name(self, path: str) -> str:
        return self.path(self._files.of[path]) if path in self._files.of else path

    def path(self, file: int) -> str:
        return self._files.paths[file]

    def number(self, path: str) -> int | None:
        return self._files.of.get(path)

    def files_after(self, count: int) -> dict[int, str]:
        """By number, the latest names of the files that there were after so many touches."""
        deleted_ms, then_ms = self._files.deleted_ms, self.touches[count - 1].time_ms
        return {
            file: self._files.paths[file]
            for file, touches in enumerate(map(self._of_file, range(len(self._by_file))))
            if touches and touches[0].number < count and deleted_ms.get(file, math.inf) > then_ms
        }

    def companions(self, path: str) -> dict[str, int]:
        """For each other file, how many of this one's commits it is in. Sweeps do not count."""
        files = (touch.files for touch in self.of(path) if not touch.is_sweep)
        return self._others(path, collections.Counter(itertools.chain.from_iterable(files)))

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
        known = {self._files.paths[file]: weight for file, weight in weights.items()}
        return self._activities.setdefault(half_life_days, known)

    def _others(self, path: str, by_file: Mapping[int, T]) -> dict[str, T]:
        own = self._files.of.get(path, -1)
        itself = (own, self._files.split_from.get(own))
        paths = self._files.paths
        return {paths[file]: value for file, value in by_file.items() if file not in itself}

    def _add(self, sha: str, commit: Commit) -> None:
        files = [self._files.follow(change, commit.time_ms) for change in commit.changes]
        for file in range(len(self._by_file), len(self._files.paths)):
            origin = self._files.split_from.get(file)
            self._by_file.append([] if origin is None else list(self._of_file(origin)))
        by_commit, touches = self._by_commit, self.touches
        by_commit[sha] = None
        if unique := tuple(dict.fromkeys(files)):
            is_sweep = len(unique) > _MOST_FILES
            touch = Touch(len(touches), sha, commit.time_ms, commit.author, unique, is_sweep)
            touches.append(touch)
            by_commit[sha] = touch
            for file in unique:
                self._of_file(file).append(touch)


def _detail(history: CommitHistory, sha: str) -> str | None:
    return commit.detail if (commit := history.commits.get(sha)) else None
