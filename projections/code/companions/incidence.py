"""Which files are in which groups, such as commits: a sparse matrix of ones."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Numbers = NDArray[np.intp]
Signs = dict[str, Values]
"""By name, a value for each file."""


@dataclass
class Incidence:
    groups: Numbers
    files: Numbers
    """Each pair of a group and a file of it, by their numbers."""
    group_count: int
    file_count: int

    @classmethod
    def of(cls, members: Sequence[Collection[int]], file_count: int) -> "Incidence":
        files = np.fromiter(itertools.chain.from_iterable(members), np.intp)
        groups = np.repeat(np.arange(len(members)), np.fromiter(map(len, members), np.intp))
        return cls(groups, files, len(members), file_count)

    def only(self, is_kept: NDArray[np.bool_]) -> "Incidence":
        """The other groups are empty."""
        pairs = is_kept[self.groups]
        return Incidence(self.groups[pairs], self.files[pairs], self.group_count, self.file_count)

    def has(self, file: int) -> NDArray[np.bool_]:
        found = np.zeros(self.group_count, bool)
        found[self.groups[self.files == file]] = True
        return found

    def by_file(self, of_groups: Values) -> Values:
        """For each file, the sum over its groups."""
        return np.bincount(self.files, of_groups[self.groups], self.file_count).astype(float)

    def by_group(self, of_files: Values) -> Values:
        """For each group, the sum over its files."""
        return np.bincount(self.groups, of_files[self.files], self.group_count).astype(float)
