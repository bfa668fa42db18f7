"""Where Python's imports lead."""

import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loregraph.events.types.code_facts import PACKAGING, FileFacts
from loregraph.projections.code.linking.base_resolver import (
    Resolver,
    Value,
    folder_of,
    folders_above,
    join,
    nearest,
)
from loregraph.projections.code.linking.python_projects import PythonProjects, python_projects
from loregraph.projections.code.roles import role_of

_SAMPLES = frozenset({"test", "tests", "testing", "fixtures", "examples", "docs", "doc"})


class _Place(NamedTuple):
    """Where the package or module `name` may be, without a file's ending."""

    name: str
    stem: str


class Python(Resolver):
    """`sys.path` is taken to be what the packaging settings say, and the folders above a file
    that are no package. What is not found there may be installed from elsewhere in the repository.
    """

    family = "python"

    def module(self, path: str, spelling: str) -> Value | None:
        dotted = spelling.lstrip(".")
        if dots := len(spelling) - len(dotted):
            stem = join(folder_of(path), *[".."] * (dots - 1), *dotted.split("."))
            return self._file(stem) or self._relative(path, stem)
        if dotted.partition(".")[0] in sys.stdlib_module_names:
            return None
        # Only the file's folder matters.
        return self.index.remembered(
            (folder_of(path), dotted), lambda: self._absolute(path, dotted)
        )

    def below(self, path: str, module: Value, name: str) -> Value | None:
        if module.name:
            return self.module(path, f"{module.name}.{name}")
        return self.submodule(module.path, name)

    def submodule(self, path: str, name: str) -> Value | None:
        folder, _, file = path.rpartition("/")
        stem = join(folder, name)
        return self._file(stem) or self._namespace(stem) if file.startswith("__init__.") else None

    def manifest(self, path: str, facts: FileFacts) -> FileFacts | None:
        if path.rpartition("/")[2] != "setup.py":
            return None
        declared = tuple(held for held in facts.bindings if held.owner == PACKAGING)
        return FileFacts("setup.cfg", bindings=declared)

    def fixture_files(self, path: str) -> Iterable[str]:
        return (path, *(join(folder, "conftest.py") for folder in folders_above(path)))

    @property
    def _projects(self) -> PythonProjects:
        return self.index.from_manifests(python_projects)

    def _absolute(self, path: str, dotted: str) -> Value | None:
        first = dotted.partition(".")[0]
        near, far = self.index.remembered(
            ("places", folder_of(path), first), lambda: self._places(path, first)
        )
        found = self._among(path, dotted, near, far)
        # What is below it may be in another of the places, so it keeps its name.
        is_spread = len(near) + len(far) > 1 or first in self._projects.placed
        return found._replace(name=dotted) if found and is_spread else found

    def _among(self, path: str, dotted: str, near: list[_Place], far: list[_Place]) -> Value | None:
        """A file comes before a namespace, and of those far away, the one that is nearest."""

        def stems(places: list[_Place]) -> Iterator[str]:
            for name, stem in places:
                if f"{dotted}.".startswith(f"{name}."):
                    yield join(stem, *dotted[len(name) :].split("."))

        for look in (self._file, self._namespace):
            if found := next(filter(None, map(look, stems(near))), None):
                return found
            files = sorted({found.path for found in map(look, stems(far)) if found})
            if files and look == self._namespace:
                return Value("module", files[0])
            if chosen := nearest(path, files):
                return Value("module", chosen)
        # Only its subpackages were given folders.
        is_implied = any(place.name.startswith(f"{dotted}.") for place in near + far)
        return Value("module", f"/{dotted}") if is_implied else None

    def _places(self, path: str, first: str) -> tuple[list[_Place], list[_Place]]:
        """Those that the file is known to see, in order, and those that may be installed."""
        projects, folders = self._projects, self.index.folders_named(first)
        modules = [file.removesuffix(".py") for file in self.index.files_named(first + ".py")]
        placed = projects.placed.get(first, ())
        if not (folders or modules or placed):
            return [], []
        stems = {*folders, *modules}

        def of_project(folder: str) -> Iterator[_Place]:
            named = (_Place(name, stem) for owner, name, stem in placed if owner == folder)
            yield from sorted(named, key=lambda place: -len(place.name))
            roots = projects.by_folder[folder].roots if folder in projects.by_folder else []
            for root in (*roots, folder, join(folder, "src")):
                is_open = root in roots or not root or not self._is_package(root)
                if join(root, first) in stems and is_open:
                    yield _Place(first, join(root, first))

        above = list(folders_above(path))
        seen = list(dict.fromkeys(p for at in above for p in of_project(at)))
        needs = [
            n for at in above if at in projects.by_folder for n in projects.by_folder[at].needs
        ]
        needed = [place for at in needs for place in of_project(at)]
        others = [_Place(name, stem) for _, name, stem in placed]
        others += [_Place(first, f) for f in folders if self._is_installable(path, f, bool(seen))]
        known = {place.stem for place in seen + needed + others}
        hidden = [place for place in seen if not self._is_meant(place.stem, known)]
        seen = [place for place in seen if place not in hidden]
        own = next(iter(seen + needed), None)

        def in_sight(places: Iterable[_Place]) -> list[_Place]:
            return [p for p in places if not own or p == own or not self._are_twins(own, p)]

        near = list(dict.fromkeys(in_sight(seen) + needed))
        return near, [place for place in in_sight(others) if place not in near + hidden]

    def _is_installable(self, path: str, folder: str, has_portion: bool) -> bool:
        root = folder_of(folder)
        is_root = root in self._projects.roots or root.rpartition("/")[2] == "src"
        if self._is_package(root) or not (is_root or has_portion or self._is_package(folder)):
            return False
        # A package among the tests or examples is no rival to an installed one of its name.
        return all(
            path.startswith(folder.partition(part)[0] + part + "/")
            for part in _SAMPLES.intersection(root.split("/"))
        )

    def _is_meant(self, stem: str, known: set[str]) -> bool:
        """Not the folder of a project, or of its tests, that has the name of its package."""
        if self._file(stem):
            return True
        return not any(
            other.startswith(stem + "/") or _tests_it(stem, other)
            for other in known
            if self._is_package(other)
        )

    def _are_twins(self, own: _Place, other: _Place) -> bool:
        """Two things of one name, as opposed to the portions of one namespace package."""
        if own.name != other.name or _tests_it(own.stem, other.stem):
            return False
        shared = set(self.index.files_in(own.stem)).intersection(self.index.files_in(other.stem))
        shared = {name for name in shared if name.endswith(".py")}
        if self.index.entry(join(own.stem, "__init__.py"), "", "__path__").chains:
            return bool(shared - {"__init__.py"})
        home = next((at for at in folders_above(own.stem) if at in self._projects.by_folder), "")
        is_apart = home not in folders_above(other.stem) and self._is_package(other.stem)
        return bool(shared) or is_apart or self._is_package(own.stem)

    def _relative(self, path: str, stem: str) -> Value | None:
        """What is not beside the file may be in another portion of its namespace."""
        for root in folders_above(stem):
            if root in self._projects.roots and (dotted := stem[len(root) :].strip("/")):
                # Above the root or in a hidden folder, it would be read as relative, for ever.
                has_name = "/" in dotted and not dotted.startswith(".")
                is_namespace = has_name and not self._is_package(folder_of(stem))
                if is_namespace and (found := self.module(path, dotted.replace("/", "."))):
                    return self._namespace(stem) or found
                break
        return self._namespace(stem)

    def _is_package(self, folder: str) -> bool:
        return self.index.has(join(folder, "__init__.py"))

    def _file(self, stem: str) -> Value | None:
        package = join(stem, "__init__.py")
        return self.first_file((package, stem + ".py", package + "i", stem + ".pyi"))

    def _namespace(self, stem: str) -> Value | None:
        """It has no file, but its submodules are found the same way."""
        exists = stem in self.index.folders_named(stem.rpartition("/")[2])
        return (
            Value("module", join(stem, "__init__.py")) if exists and not self._file(stem) else None
        )


def _tests_it(stem: str, other: str) -> bool:
    """Tests are often laid out as the packages that they test."""
    return role_of(stem, is_code=True) == "tests" != role_of(other, is_code=True)
