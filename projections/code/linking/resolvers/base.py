"""What the linker asks of a language, with the answers that suit most."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.index import Index
from loregraph.projections.code.linking.values import OUTSIDE, Value


class Resolver:
    # Languages of one family can name each other's definitions.
    family = ""
    # A type's members may be spread over several files.
    open_types = False
    # Declaring a type again in the same namespace adds to it.
    reopens_types = False
    # A prototype in one file may stand for a definition in another.
    has_prototypes = False
    # The member that a module stands for when it is called or extended.
    default_export = ""
    # The method that makes an instance without being defined.
    constructor = ""

    def module(self, index: Index, path: str, spelling: str) -> Value:
        """Return what the file at `path` gets by importing `spelling`."""
        return OUTSIDE

    def submodule(self, index: Index, path: str, name: str) -> Value | None:
        """Return the module `name` below the module at `path`."""
        return None

    def package(self, path: str, facts: FileFacts) -> str | None:
        """Return the namespace that the file adds its definitions to, if files share one."""
        return None

    def packages_in_sight(self, package: str) -> Iterable[str]:
        """Return the namespaces whose names a file of `package` need not import."""
        return (package,)

    def choose(self, index: Index, path: str, name: str, candidates: Sequence[str]) -> str | None:
        """Return which of the files that define `name` in one namespace `path` means."""
        return nearest(path, candidates)

    def unbound(self, index: Index, path: str, name: str) -> Value:
        """Return the meaning of a name that no scope holds."""
        return OUTSIDE

    def fixture_files(self, path: str) -> Iterable[str]:
        """Return the files in which a test looks for a fixture, in order."""
        return ()


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def join(*parts: str) -> str:
    path = posixpath.normpath("/".join(part for part in parts if part))
    return "" if path == "." else path


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that hold `path`, from the nearest to the root, which is ""."""
    while path:
        path = folder_of(path)
        yield path


def first_file(index: Index, paths: Iterable[str]) -> Value | None:
    return next((Value("module", path) for path in paths if index.has(path)), None)


def nearest(path: str, candidates: Sequence[str]) -> str | None:
    """Return the candidate that shares the most folders with `path`, unless several do."""
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    for folder in folders_above(path):
        inside = [other for other in candidates if not folder or other.startswith(folder + "/")]
        if inside:
            depth = min(other.count("/") for other in inside)
            inside = [other for other in inside if other.count("/") == depth]
            return inside[0] if len(inside) == 1 else None
    return None


def ending_with(index: Index, path: str, ending: str) -> Value | None:
    """Return the file nearest to `path` whose own path ends with `ending`."""
    named = index.files_named(ending.rpartition("/")[2])
    found = nearest(path, [other for other in named if f"/{other}".endswith("/" + ending)])
    return Value("module", found) if found else None


def setting(manifest: FileFacts, name: str) -> str | None:
    values = (held.chain for held in manifest.bindings if (held.owner, held.name) == ("", name))
    return next(values, None)
