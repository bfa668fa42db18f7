"""What two files' paths say of whether they change together."""

import collections
import functools
import posixpath
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from loregraph.projections.code.companions.incidence import Incidence, Numbers, Signs, Values
from loregraph.projections.code.roles import is_runnable_test, role_of, tested_name
from loregraph.projections.text.words import name_parts


class Names:
    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = paths
        self.numbers = {path: number for number, path in enumerate(paths)}
        self._folders = _numbered(path.rpartition("/")[0] for path in paths)
        self._endings = _numbered(posixpath.splitext(path)[1] for path in paths)
        self._stems = _numbered(map(tested_name, paths))
        self._likenesses = {
            "like name": _Likeness(_words(tested_name(path)) for path in paths),
            "like path": _Likeness(_words(posixpath.splitext(path)[0]) for path in paths),
            "like folder": _Likeness(map(_folders_above, paths)),
        }
        roles = np.array([role_of(path, is_code=True) for path in paths])
        self._is_test = np.array(list(map(is_runnable_test, paths)), float)
        self._kinds = {
            **{f"in {role}": (roles == role) * 1.0 for role in ("tests", "docs", "examples")},
            "in tooling": (roles == "tooling") * 1.0,
            "is prose": np.array([path.endswith((".md", ".mdx", ".rst")) for path in paths], float),
            "is test": self._is_test,
            "at the top": np.array(["/" not in path for path in paths], float),
        }

    def signs(self, given: int) -> Signs:
        is_beside, is_namesake = (of == of[given] for of in (self._folders, self._stems))
        namesake = is_namesake / np.sqrt(max(is_namesake.sum() - 1, 1))
        return {
            **self._kinds,
            **{name: likeness.to(given) for name, likeness in self._likenesses.items()},
            "same folder": is_beside / np.sqrt(is_beside.sum()),
            "same ending": (self._endings == self._endings[given]) * 1.0,
            "same name": namesake,
            "test and tested": namesake * (self._is_test != self._is_test[given]),
            "given a test": np.full(len(self.paths), self._is_test[given]),
        }


class _Likeness:
    """The cosine of two files' sets of words, where a rare word weighs more."""

    def __init__(self, words: Iterable[Iterable[str]]) -> None:
        holders, count = collections.defaultdict(list), 0
        for count, own in enumerate(words, 1):
            for word in own:
                holders[word].append(count - 1)
        self._words = Incidence.of(list(holders.values()), count)
        self._weights = np.log1p(count / self._words.by_group(np.ones(count))) ** 2
        self._lengths = np.sqrt(self._words.by_file(self._weights)) + 1e-9

    def to(self, given: int) -> Values:
        shared = self._words.by_file(self._weights * self._words.has(given))
        cosines: Values = shared / (self._lengths * self._lengths[given])
        return cosines


def _numbered(values: Iterable[Hashable]) -> Numbers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)


@functools.lru_cache(maxsize=1 << 16)
def _words(text: str) -> tuple[str, ...]:
    """Cut short, so that `builders` is `build`."""
    return tuple(dict.fromkeys(word.lower().removesuffix("s")[:5] for word in name_parts(text)))


def _folders_above(path: str) -> Iterable[str]:
    while path := path.rpartition("/")[0]:
        yield path
