"""Where Rust's imports lead."""

from typing import NamedTuple

from loregraph.events.types.code_facts import MODULE, FileFacts
from loregraph.projections.code.linking.base_resolver import (
    Resolver,
    Value,
    folder_of,
    folders_above,
    join,
    nearest,
    settings,
)
from loregraph.projections.code.linking.index import Index

_ROOTS = ("lib.rs", "main.rs")


class _Packages(NamedTuple):
    libraries: dict[str, list[str]]
    """By a crate's own name, the root of each that has it."""
    externs: dict[str, dict[str, str]]
    """By a package's folder: the root of each crate that it can name, by that name."""
    roots: dict[str, list[str]]
    """By folder, the crates' roots that a manifest places in it."""


class Rust(Resolver):
    """Modules are files laid out below a crate's root, and Cargo gives the crates their names."""

    family = "rust"
    open_types = True

    def module(self, path: str, spelling: str) -> Value | None:
        if spelling == "self":
            return Value("module", path)
        if spelling == "crate":
            return Value("module", self._root_of(path))
        if below := self.submodule(path, spelling):
            return below
        if self.index.kind(path, spelling):
            return Value("symbol", path, spelling)
        return self._extern(path, spelling) or self._aliased_extern(path, spelling)

    def submodule(self, path: str, name: str) -> Value | None:
        folder, _, file = path.rpartition("/")
        if name == "super":
            folder = folder_of(folder) if file == "mod.rs" else folder
            parent = self.first_file((folder + ".rs", join(folder, "mod.rs")))
            return parent or self.first_file(self._roots_in(folder, path))
        if file != "mod.rs" and not self._is_crate(path):
            folder = path.removesuffix(".rs")
        return self.first_file((join(folder, name + ".rs"), join(folder, name, "mod.rs")))

    def unbound(self, path: str, name: str) -> Value | None:
        return self.module(path, name)

    def _extern(self, path: str, name: str) -> Value | None:
        packages = self.index.from_manifests(_packages)
        home = next((at for at in folders_above(path) if at in packages.externs), None)
        if home is None:
            root = nearest(path, packages.libraries.get(name, ()))
        else:
            root = packages.externs[home].get(name)
        return self.first_file([root]) if root else None

    def _aliased_extern(self, path: str, name: str) -> Value | None:
        """`extern crate a as b` in a crate's root names it for all of the crate."""
        if not name.islower():
            return None
        chains = self.index.entry(self._root_of(path), "", name).chains
        return self._extern(path, chains[0].removeprefix(MODULE)) if chains else None

    def _root_of(self, path: str) -> str:
        if self._is_crate(path):
            return path
        roots = (root for folder in folders_above(path) for root in self._roots_in(folder, path))
        return next(roots, path)

    def _roots_in(self, folder: str, path: str) -> list[str]:
        """First those that declare the module which `path` is in."""
        placed = self.index.from_manifests(_packages).roots.get(folder, ())
        roots = list(filter(self.index.has, (*(join(folder, root) for root in _ROOTS), *placed)))
        top = path[len(folder) :].lstrip("/").partition("/")[0].removesuffix(".rs")
        return sorted(
            roots, key=lambda at: MODULE + top not in self.index.entry(at, "", top).chains
        )

    def _is_crate(self, path: str) -> bool:
        """Each file directly in `bin` and the like is one, unless that folder is a module."""
        folder, _, file = path.rpartition("/")
        if file in _ROOTS or path in self.index.from_manifests(_packages).roots.get(folder, ()):
            return True
        return folder.rpartition("/")[2] in ("bin", "tests", "examples", "benches") and not (
            self.first_file((folder + ".rs", join(folder, "mod.rs")))
        )


def _packages(index: Index) -> _Packages:
    manifests = {
        folder_of(at): facts for at, facts in sorted(index.manifests("cargo.toml").items())
    }
    packages, libraries = _Packages({}, {}, {}), {}
    for folder, manifest in manifests.items():
        for name in settings(manifest, "name"):
            library = join(folder, [*settings(manifest, "main"), "src/lib.rs"][0])
            libraries[folder] = _crate_name(name), library
            packages.libraries.setdefault(_crate_name(name), []).append(library)
            for root in (library, *(join(folder, at) for at in settings(manifest, "crate"))):
                packages.roots.setdefault(folder_of(root), []).append(root)
    for folder, own in libraries.items():
        # A package's tests, examples and binaries use its library as others do.
        externs = packages.externs[folder] = dict([own])
        for key in (held.name for held in manifests[folder].bindings if held.owner == "own"):
            target, is_renamed = _dependency(manifests, folder, key)
            if target in libraries:
                name, library = libraries[target]
                externs[_crate_name(key) if is_renamed else name] = library
    return packages


def _dependency(manifests: dict[str, FileFacts], folder: str, key: str) -> tuple[str | None, bool]:
    """Its folder, unless it comes from a registry, and whether `key` renames it."""
    above = (at for at in folders_above(join(folder, "Cargo.toml")) if at in manifests)
    pointers = (join(at, to) for at in above for to in settings(manifests[at], "workspace"))
    workspace = next((at for at in pointers if at in manifests), folder)
    is_inherited = "workspace" in settings(manifests[folder], key, "own")
    at, whose = (workspace, "shared") if is_inherited else (folder, "own")
    renamed = settings(manifests[at], key, f"{whose} package")
    places = [join(at, path) for path in settings(manifests[at], key, f"{whose} path")]
    patches = settings(manifests[workspace], [*renamed, key][0], "patch")
    return next(iter(places or (join(workspace, path) for path in patches)), None), bool(renamed)


def _crate_name(name: str) -> str:
    return name.replace("-", "_")
