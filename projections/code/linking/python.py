"""Where Python's imports lead."""

import sys
from collections.abc import Iterable, Sequence

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.base_resolver import (
    Resolver,
    Value,
    folder_of,
    folders_above,
    join,
    nearest,
)


class Python(Resolver):
    """`sys.path` is not known, so any folder that is no package may be on it."""

    family = "python"
    _SAMPLES = frozenset({"test", "tests", "testing", "fixtures", "examples", "docs", "doc"})

    def module(self, path: str, spelling: str) -> Value | None:
        dotted = spelling.lstrip(".")
        names = dotted.split(".")
        if dots := len(spelling) - len(dotted):
            return self._at(join(folder_of(path), *[".."] * (dots - 1), *names))
        roots = [] if names[0] in sys.stdlib_module_names else self._roots(path, names[0])
        return next(filter(None, (self._at(join(root, *names)) for root in roots)), None)

    def submodule(self, path: str, name: str) -> Value | None:
        folder, _, file = path.rpartition("/")
        return self._at(join(folder, name)) if file.startswith("__init__.") else None

    def fixture_files(self, path: str) -> Iterable[str]:
        return (path, *(join(folder, "conftest.py") for folder in folders_above(path)))

    def _is_package(self, folder: str) -> bool:
        return self.index.has(join(folder, "__init__.py"))

    def _roots(self, path: str, first: str) -> list[str]:
        folders = self.index.folders_named(first)
        packages = list(filter(self._is_package, folders))
        homes = set(map(folder_of, packages + self.index.files_named(first + ".py")))
        if not homes and not folders:
            return []
        near = [join(folder, below) for folder in folders_above(path) for below in ("", "src")]
        near = [root for root in near if not root or not self._is_package(root)]
        # A package among the tests or examples is no rival to an installed one of its name.
        far = [
            package
            for package in packages
            if not self._is_package(folder_of(package))
            and all(
                path.startswith(package.partition(part)[0] + part + "/")
                for part in self._SAMPLES.intersection(package.split("/")[:-1])
            )
        ]
        roots = [root for root in near if root in homes]
        if chosen := nearest(path, far):
            roots.append(folder_of(chosen))
        return roots + [root for root in near if join(root, first) in folders]

    def _at(self, stem: str) -> Value | None:
        package = join(stem, "__init__.py")
        found = self.first_file((package, stem + ".py", package + "i", stem + ".pyi"))
        if found is None and stem in self.index.folders_named(stem.rpartition("/")[2]):
            # A namespace package has no file, but its submodules are found the same way.
            return Value("module", package)
        return found
