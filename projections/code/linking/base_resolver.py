"""What the linker asks of a language, with the answers that suit most."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from loregraph.events.types.code_facts import EXPORTS, FileFacts
from loregraph.projections.code.linking.index import Index


class Value(NamedTuple):
    """A file ("module"), a namespace over many files ("package"), or a symbol.

    A symbol is meant as itself ("symbol"), as an "instance" of it, or as its "bases". For a
    package, `path` is its language family and `name` its own name. A module has a `name` if what
    is below it may lie in several folders.
    """

    kind: Literal["module", "package", "symbol", "instance", "bases", "foreign", "unknown"]
    path: str = ""
    name: str = ""
    # The containers around it, innermost first: a list of lists of it is ("*", "*").
    containers: tuple[str, ...] = ()


class Resolver:
    """A method that gives a `Value` gives None for what is not the project's."""

    # Languages of one family can name each other's definitions.
    family = ""
    # All files add their definitions to one namespace.
    one_namespace = False
    # A file can name what is in its own namespace without an import.
    sees_own_namespace = True
    # A type's members may be spread over several files.
    open_types = False
    # Declaring a type again in the same namespace adds to it.
    reopens_types = False
    # A prototype in one file may stand for a definition in another.
    has_prototypes = False
    # The member that a module stands for when it is called or extended.
    default_export = ""
    # The endings of files that are themselves what a tag calls.
    component_endings: tuple[str, ...] = ()
    # The method that makes an instance without being defined.
    constructor = ""
    # The members that stand for their type without being defined.
    selves: tuple[str, ...] = ()
    # Members can be added to types that are not the project's.
    has_extensions = False

    def __init__(self, index: Index) -> None:
        self.index = index

    def module(self, path: str, spelling: str) -> Value | None:
        """Return what the file at `path` gets by importing `spelling`."""
        raise NotImplementedError

    def is_others(self, path: str, spelling: str) -> bool:
        """Return whether the project's settings say that a module is not its own."""
        return False

    def submodule(self, path: str, name: str) -> Value | None:
        """Return the module `name` below the module at `path`."""
        return None

    def below(self, path: str, module: Value, name: str) -> Value | None:
        """The same, where it may matter that the file at `path` is asking."""
        return self.submodule(module.path, name)

    def manifest(self, path: str, facts: FileFacts) -> FileFacts | None:
        """Return the settings in a file of code that is a manifest too."""
        return None

    def package(self, path: str, facts: FileFacts) -> str | None:
        """Return the namespace that the file adds its definitions to, if files share one."""
        return "" if self.one_namespace else None

    def packages_in_sight(self, package: str) -> Iterable[str]:
        """Return the namespaces whose names a file of `package` need not import."""
        return (package,) if self.sees_own_namespace else ()

    def choose(self, path: str, name: str, candidates: Sequence[str]) -> str | None:
        """Return which of the files that define `name` in one namespace `path` means."""
        return nearest(path, candidates)

    def unbound(self, path: str, name: str) -> Value | None:
        """Return the meaning of a name that no scope holds."""
        return None

    def implicit_import(self, path: str, name: str) -> str | None:
        """Return the file from which a framework gives `path` the name without an import."""
        return None

    def exports(self, path: str, name: str) -> bool:
        """Whether a name that the file holds is one that others can have."""
        listed = self.index.entry(path, "", EXPORTS).chains
        return not listed or f" {name} " in f" {listed[0]} "

    def implied(self, package: str, name: str) -> Value | None:
        """Return what the compiler adds to `package` under that name."""
        return None

    def sees_extension(self, path: str, other: str, name: str) -> bool:
        """Return whether `path` can use the member `name` that `other` adds to some type."""
        return True

    def needs_import(self, path: str, other: str) -> bool:
        """Return whether `path` owes its sight of `other` to its import of their namespace."""
        return True

    def is_private(self, path: str, owner: str, name: str) -> bool:
        return all(found.static for found in self.index.entry(path, owner, name).definitions)

    def fixture_files(self, path: str) -> Iterable[str]:
        """Return the files in which a test looks for a fixture, in order."""
        return ()

    def first_file(self, paths: Iterable[str]) -> Value | None:
        return next((Value("module", path) for path in paths if self.index.has(path)), None)

    def beside(self, path: str, relative: str) -> Value | None:
        return self.first_file([join(folder_of(path), relative)])

    def ending_with(self, path: str, ending: str) -> Value | None:
        """Return the file nearest to `path` whose own path ends with `ending`."""
        named = self.index.files_named(ending.rpartition("/")[2])
        found = nearest(path, [other for other in named if f"/{other}".endswith("/" + ending)])
        return Value("module", found) if found else None


def settings(manifest: FileFacts, name: str, owner: str = "") -> list[str]:
    return [held.chain for held in manifest.bindings if (held.owner, held.name) == (owner, name)]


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
