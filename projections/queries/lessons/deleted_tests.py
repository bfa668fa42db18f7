"""A captured failure whose tests were deleted, so that no report can close it."""

import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Set

from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.view import View


class DeletedTests:
    def __init__(self, view: View, edited: Set[str]) -> None:
        self._view, self._edited = view, edited

    def hold(self, lesson: Lesson) -> bool:
        """Whether all of its tests are in files that are gone."""
        files = [self._files_of(test) or self._located(lesson.error) for test in lesson.open_tests]
        return bool(files) and all(paths and not any(map(self._exists, paths)) for paths in files)

    def _files_of(self, test: str) -> list[str]:
        """pytest and Maven name a test after its file: `tests.cart.TestSum::test_empty`."""
        steps = test.partition("::")[0].split(".")
        for count in range(len(steps), 0, -1):
            tail = "/" + "/".join(steps[:count])
            known = self._by_stem.get(steps[count - 1], ())
            if paths := [p for p in known if posixpath.splitext(f"/{p}")[0].endswith(tail)]:
                return paths
        return []

    def _located(self, error: str) -> list[str]:
        """The test files that its error names, as for Go, Jest, or a file never committed."""
        names = re.findall(r"(?<![\w.-])([\w.-]+\.\w+):\d", error)
        return [
            path
            for name in names
            if re.search(r"(?:^|[._])(?:test|spec)[._]", name)
            for path in self._by_stem.get(posixpath.splitext(name)[0], [name])
        ]

    def _exists(self, path: str) -> bool:
        code = self._view.code
        if code.keys:
            return path in code.keys or path in code.skipped
        return path in self._edited or self._view.has_file(path)

    @functools.cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        """Every file that the checkout has or had."""
        view, found = self._view, defaultdict(list)
        for path in {*view.checked_out.periods, *view.code.keys, *self._edited}:
            found[posixpath.splitext(posixpath.basename(path))[0]].append(path)
        return found
