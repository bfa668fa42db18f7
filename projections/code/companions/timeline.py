"""What the commits up to some moment say of whether two files change together."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from loregraph.events.support.dates import DAY_MS
from loregraph.projections.code.companions.incidence import Incidence, Numbers, Signs, Values
from loregraph.projections.code.file_history import Touch

_MOST_COMMITS = 10_000
_RECENT_COMMITS = 1500
_SMALL_COMMIT = 3


class Timeline:
    """A copy, so it needs no lock. It leaves out sweeps."""

    def __init__(self, past: Sequence[Touch], numbers: Mapping[int, int], file_count: int) -> None:
        """`numbers` turns the history's for files into ours."""
        touches = [touch for touch in past[-_MOST_COMMITS:] if not touch.is_sweep]
        self.commits = Incidence.of(
            [[numbers[file] for file in t.files if file in numbers] for t in touches], file_count
        )
        self.numbers = np.array([touch.number for touch in touches], np.intp)
        self.sizes = np.array([len(touch.files) for touch in touches], float)
        self.days = np.array([touch.time_ms / DAY_MS for touch in touches], float)
        people: dict[str, int] = {}
        self.authors: Numbers = np.array(
            [people.setdefault(touch.author, len(people)) for touch in touches], np.intp
        )


class Moment:
    """It is given nothing of the commits that follow."""

    def __init__(self, timeline: Timeline, count: int | None = None) -> None:
        whole = timeline.commits
        count = whole.group_count if count is None else count
        pairs = np.searchsorted(whole.groups, count)
        commits = Incidence(whole.groups[:pairs], whole.files[:pairs], count, whole.file_count)
        sizes, days = timeline.sizes[:count], timeline.days[:count]
        ages = np.arange(count, 0, -1.0)
        # Each pair in a large commit says less than the one pair in a small commit.
        focus = 1 / np.sqrt(np.maximum(sizes - 1, 1))
        self.commits, self._recent = commits, commits.only(ages <= _RECENT_COMMITS)
        self._authors, self._is_small = (
            timeline.authors[:count],
            (sizes <= _SMALL_COMMIT).astype(float),
        )
        self._weights = {
            "ever": np.ones(count),
            "in years": focus * 0.5 ** ((days[-1:] - days) / 730),
            "in a while": focus * 0.5 ** (ages / 300),
            "lately": focus * 0.5 ** (ages / 50),
        }
        self._totals = {span: commits.by_file(weights) for span, weights in self._weights.items()}
        idle, age = np.full(whole.file_count, count + 1.0), np.zeros(whole.file_count)
        np.minimum.at(idle, commits.files, ages[commits.groups])
        np.maximum.at(age, commits.files, ages[commits.groups])
        self._own = {
            f"busy {span}": _level(total / (self._weights[span].sum() + 5))
            for span, total in self._totals.items()
        } | {
            "idle": np.log1p(idle) / 4,
            "age": np.log1p(age) / 4,
            "commits": np.log1p(self._totals["ever"]) / 2,
            "history": np.full(whole.file_count, np.log1p(min(count, 2000)) / 4),
        }

    def signs(self, given: int, is_its: NDArray[np.bool_], names: Signs) -> Signs:
        """`is_its` marks the given file's commits."""
        its, signs = self.commits.only(is_its), dict(self._own)
        together = {span: its.by_file(weights) for span, weights in self._weights.items()}
        own = {span: weights @ is_its for span, weights in self._weights.items()}
        for span, total in self._totals.items():
            # Without the half, a file's only commit would make a certain companion of all in it.
            signs[f"follows {span}"] = _level(together[span] / (own[span] + 0.5))
            signs[f"leads {span}"] = _level(together[span] / (total + 0.5))
        weights, totals = self._weights["in a while"], self._totals["in a while"]
        closeness = together["in years"] / (self._totals["in years"] + 0.5)
        people = np.bincount(self._authors, weights * is_its) / (
            np.bincount(self._authors, weights) + 1
        )
        likes = {
            "companions": closeness**2,
            "folder": names["same folder"] / np.sqrt(totals + 1),
            "namesakes": names["like path"] ** 3 / np.sqrt(totals + 1),
        }
        for name, like in likes.items():
            like[given] = 0
            theirs = self._recent.by_group(like) * weights
            others = self._recent.by_file(theirs) - like * self._recent.by_file(weights)
            signs[f"follows its {name}"] = _level(np.maximum(others, 0) / (theirs.sum() + 0.1))
        by_them = people[self._authors] * weights
        return signs | {
            "follows its authors": _level(self._recent.by_file(by_them) / (by_them.sum() + 0.1)),
            "count": np.log1p(together["ever"]),
            "count in small commits": np.log1p(its.by_file(self._is_small)),
            "given's commits": np.full(len(totals), np.log1p(own["ever"]) / 2),
            "given's recent commits": np.full(len(totals), np.log1p(own["in a while"])),
        }


def _level(share: Values) -> Values:
    """Chances multiply, so a share counts by its logarithm. From 0 to about 2."""
    return np.log1p(share * 100) / 2
