"""All that one file may learn about the others, with a record of what it asked.

Every look-up adds a key to `asked`, whether or not it finds anything, and every change returns
the keys whose answers may differ. That is the whole of incremental linking, so a look-up must
never go around these methods.
"""

from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from loregraph.events.types.code_facts import (
    ALIASES,
    BASE,
    CALL,
    EXPORTS,
    MANY,
    MODULE,
    SHARED,
    WRAPS,
    FileFacts,
)

T = TypeVar("T")
_MANIFESTS = "\0manifests"


class Definition(NamedTuple):
    qualname: str
    kind: str
    arity: tuple[int, int] | None
    stub: bool
    static: bool


class Entry(NamedTuple):
    """What one name means in one owner of one file."""

    definitions: tuple[Definition, ...] = ()
    chains: tuple[str, ...] = ()


NO_ENTRY = Entry()


class File(NamedTuple):
    language: str
    family: str
    package: str | None
    entries: dict[tuple[str, str], Entry]
    kinds: dict[str, str]
    declared: str = ""
    """The name that it gives its package, if `package` is not that."""


_Sets = dict[tuple[str, ...], dict[tuple[str, str], int]]
"""By a set's key: its members, each with the number of files that put it there."""


class Index:
    def __init__(self) -> None:
        self.asked: set[str] = set()
        self._files: MutableMapping[str, File] = {}
        self._sets: _Sets = {}
        # By language, then by path.
        self._manifests: dict[str, dict[str, FileFacts]] = {}
        self._from_manifests: dict[object, Any] = {}
        self._remembered: dict[object, tuple[Any, set[str]]] = {}

    def resume(self, files: MutableMapping[str, File], sets: msgspec.Raw) -> None:
        """In place of putting these files, which gave those `packed_sets`."""
        self._files, self._sets = files, msgspec.msgpack.decode(sets, type=_Sets)

    def packed_sets(self) -> msgspec.Raw:
        return msgspec.Raw(msgspec.msgpack.encode(self._sets))

    def manifest_paths(self) -> list[str]:
        return [path for kind in self._manifests.values() for path in kind]

    def put_manifest(self, path: str, facts: FileFacts | None) -> set[str]:
        old = next((kind.pop(path) for kind in self._manifests.values() if path in kind), None)
        if facts is not None:
            self._manifests.setdefault(facts.language, {})[path] = facts
        if old == facts:
            return set()
        self._from_manifests, self._remembered = {}, {}
        return {_MANIFESTS}

    def put(self, path: str, new: File | None) -> set[str]:
        """Replace or remove the file at `path`, and return the keys that this touches."""
        self._remembered.clear()
        old = self._files.pop(path, None)
        if new is not None:
            self._files[path] = new
        touched: set[str] = set()
        before, after = old.entries if old else {}, new.entries if new else {}
        if old is None or new is None or old[:3] != new[:3]:
            touched.add("/" + path)
            changed = before.keys() | after.keys()
        else:
            changed = {key for key, _ in before.items() ^ after.items()}
            kinds = old.kinds.items() ^ new.kinds.items()
            touched.update(f"{path}#{qualname}" for qualname, _ in kinds)
        touched.update(_entry_key(path, owner, name) for owner, name in changed)
        if any(not owner for owner, _ in changed):
            touched.add(path + MODULE)
        was = set(_memberships(path, old)) if old else set()
        now = set(_memberships(path, new)) if new else set()
        for change, memberships in ((-1, was - now), (1, now - was)):
            for key, member in memberships:
                members = self._sets.setdefault(key, {})
                count = members[member] = members.get(member, 0) + change
                if count == 0:
                    del members[member]
                if count == max(change, 0):
                    touched.add(" ".join(key))
                if not members:
                    del self._sets[key]
        return touched

    def file(self, path: str) -> File:
        self.asked.add("/" + path)
        return self._files[path]

    def has(self, path: str) -> bool:
        self.asked.add("/" + path)
        return path in self._files

    def entry(self, path: str, owner: str, name: str) -> Entry:
        self.asked.add(_entry_key(path, owner, name))
        file = self._files.get(path)
        return file.entries.get((owner, name), NO_ENTRY) if file else NO_ENTRY

    def kind(self, path: str, qualname: str) -> str:
        self.asked.update(("/" + path, f"{path}#{qualname}"))
        return self._files[path].kinds.get(qualname, "")

    def files_named(self, name: str) -> list[str]:
        return [path for path, _ in self._members("file", name)]

    def files_in(self, folder: str) -> list[str]:
        """Return the names of the files of code directly in `folder`."""
        return [name for name, _ in self._members("in", folder)]

    def imported(self, path: str) -> list[str]:
        """Return the spellings of the modules that the file binds to a name."""
        self.asked.add(path + MODULE)
        entries = self._files[path].entries.items() if path in self._files else ()
        chains = (chain for (owner, _), entry in entries if not owner for chain in entry.chains)
        return sorted(chain[1:] for chain in chains if chain[:1] == MODULE and " " not in chain)

    def packages_declared(self, family: str, name: str) -> list[str]:
        return [package for package, _ in self._members("declared", family, name)]

    def folders_named(self, name: str) -> list[str]:
        return [path for path, _ in self._members("folder", name)]

    def has_package(self, family: str, package: str) -> bool:
        return bool(self._members("package", family, package))

    def declaring(self, family: str, package: str, name: str) -> list[str]:
        """Return the files of `package` that define `name` at their top level."""
        return [path for path, _ in self._members("top", family, package, name)]

    def members_named(self, family: str, name: str) -> Sequence[tuple[str, str]]:
        """Return the path and owner of every member called `name`."""
        return self._members("member", family, name)

    def extending(self, family: str, type_name: str, name: str) -> Sequence[tuple[str, str]]:
        """Return the path and owner wherever a type called `type_name` is given `name`."""
        return self._members("part", family, type_name, name)

    def sharing_wildcards(self, family: str) -> list[str]:
        return [path for path, _ in self._members("shared", family)]

    def manifests(self, language: str) -> Mapping[str, FileFacts]:
        self.asked.add(_MANIFESTS)
        return self._manifests.get(language, {})

    def from_manifests(self, build: "Callable[[Index], T]") -> T:
        """Return what `build` gives, kept until a manifest changes. It may ask for nothing else."""
        self.asked.add(_MANIFESTS)
        if build not in self._from_manifests:
            self._from_manifests[build] = build(self)
        found: T = self._from_manifests[build]
        return found

    def declaring_aliases(self) -> list[str]:
        return [path for path, _ in self._members("aliases")]

    def remembered(self, key: object, find: Callable[[], T]) -> T:
        """Return what `find` gives, kept until any change. Each asker asks what `find` did."""
        if key not in self._remembered:
            outer, self.asked = self.asked, set()
            try:
                self._remembered[key] = find(), self.asked
            finally:
                self.asked = outer
        found: T = self._remembered[key][0]
        self.asked |= self._remembered[key][1]
        return found

    def _members(self, *key: str) -> Sequence[tuple[str, str]]:
        self.asked.add(" ".join(key))
        members = self._sets.get(key)
        return sorted(members) if members else ()


def describe(facts: FileFacts, family: str, package: str | None) -> File:
    """Return the part of `facts` that other files can depend on: no lines and no bodies."""
    definitions: dict[tuple[str, str], list[Definition]] = {}
    for s in facts.symbols:
        owner = s.qualname[: s.qualname.rfind(s.name)].removesuffix(".")
        if not s.local or s.kind == "method":
            definition = Definition(s.qualname, s.kind, s.arity, s.stub, s.static)
            definitions.setdefault((owner, s.name), []).append(definition)
    chains: dict[tuple[str, str], list[str]] = {}
    for binding in facts.bindings:
        chains.setdefault((binding.owner, binding.name), []).append(binding.chain)
    entries = {
        key: Entry(tuple(definitions.get(key, ())), tuple(chains.get(key, ())))
        for key in (*definitions, *chains)
    }
    kinds = {symbol.qualname: symbol.kind for symbol in facts.symbols}
    declared = "" if package == facts.package else facts.package
    return File(facts.language, family, package, entries, kinds, declared)


def _entry_key(path: str, owner: str, name: str) -> str:
    # A plain name is its own key. That wakes a few files needlessly, and keeps the record small.
    return f"{path}#{owner}" if name in (BASE, CALL, MANY, WRAPS, EXPORTS) else name


def _memberships(path: str, file: File) -> Iterator[tuple[tuple[str, ...], tuple[str, str]]]:
    *folders, file_name = path.split("/")
    yield ("file", file_name), (path, "")
    yield ("in", "/".join(folders)), (file_name, "")
    if file.declared and file.package:
        yield ("declared", file.family, file.declared), (file.package, "")
    for depth, folder in enumerate(folders, 1):
        yield ("folder", folder), ("/".join(folders[:depth]), "")
    package = file.package
    while package:
        yield ("package", file.family, package), ("", "")
        package = package.rpartition(".")[0]
    for (owner, name), entry in file.entries.items():
        if name == SHARED:
            yield ("shared", file.family), (path, "")
        elif name == ALIASES:
            yield ("aliases",), (path, "")
        elif owner and name not in (CALL, WRAPS):
            yield ("part", file.family, owner.rpartition(".")[2], name), (path, owner)
            if entry.definitions and entry.definitions[0].kind == "method":
                yield ("member", file.family, name), (path, owner)
        elif not owner and entry.definitions and file.package is not None:
            yield ("top", file.family, file.package, name), (path, "")
