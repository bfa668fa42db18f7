"""Where Go's imports lead."""

from collections.abc import Sequence
from typing import NamedTuple

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.base_resolver import (
    Resolver,
    Value,
    folder_of,
    folders_above,
    join,
    settings,
)
from loregraph.projections.code.linking.index import Index
from loregraph.projections.text.words import word_list

_PLATFORMS = word_list(
    """aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1
    windows zos 386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x
    wasm"""
)


class _Modules(NamedTuple):
    names: dict[str, str]
    """By folder."""
    builds: dict[str | None, dict[str, str | None]]
    """By a module's folder, or None for no module: the folder of each that it may import."""


class Go(Resolver):
    """A package is a folder of a module: the importer's own, or one that it builds with."""

    family = "go"
    open_types = True

    def module(self, path: str, spelling: str) -> Value | None:
        modules = self.index.from_manifests(_modules)

        def home(file: str) -> str | None:
            return next((at for at in folders_above(file) if at in modules.names), None)

        build = modules.builds[home(path)]
        # The longest name that has the package wins.
        for name in (spelling, *folders_above(spelling)):
            if (root := build.get(name)) is not None:
                folder = join(root, spelling[len(name) + 1 :])
                # A folder with a go.mod of its own is cut out of the module around it.
                is_inside = home(join(folder, "file")) == root
                if is_inside and self.index.has_package(self.family, "/" + folder):
                    return Value("package", self.family, "/" + folder)
        return None

    def package(self, path: str, facts: FileFacts) -> str:
        return "/" + folder_of(path) + (" test" if facts.package.endswith("_test") else "")

    def choose(self, path: str, name: str, candidates: Sequence[str]) -> str:
        # Namesakes in one package are variants: take the file's own platform, or else Linux.
        wanted = _platform(path) or {"linux", "amd64"}
        return min(
            candidates, key=lambda at: (not _platform(at) <= wanted, -len(_platform(at)), at)
        )

    def unbound(self, path: str, name: str) -> Value | None:
        """An import binds the name that the package declares, which need not be its folder's."""
        if packages := self.index.packages_declared(self.family, name):
            imported = (self.module(path, spelling) for spelling in self.index.imported(path))
            return next((found for found in imported if found and found.name in packages), None)
        return None


def _platform(path: str) -> frozenset[str]:
    """The system and the processor to which its name confines a file."""
    words = path.rpartition("/")[2].removesuffix(".go").removesuffix("_test").split("_")
    return _PLATFORMS.intersection(words[1:][-2:])


def _modules(index: Index) -> _Modules:
    manifests = {folder_of(at): facts for at, facts in index.manifests("go.mod").items()}
    works = {folder_of(at): facts for at, facts in index.manifests("go.work").items()}
    names = {at: "".join(settings(facts, "name")[:1]) for at, facts in manifests.items()}
    # A module that is required by its version is a release of the one here, if only one is.
    released: dict[str, str | None] = {}
    for folder, name in names.items():
        released[name] = None if name in released else folder

    def replaced(folder: str, manifest: FileFacts) -> dict[str, str | None]:
        return {
            held.name: join(folder, held.chain.replace("\\", "/"))
            if held.chain[:1] == "."
            else None
            for held in manifest.bindings
            if held.owner == "replace"
        }

    def build_of(folder: str) -> dict[str, str | None]:
        members, overrides = [], {}
        work = next((at for at in folders_above(join(folder, "go.mod")) if at in works), None)
        if work is not None:
            used = [join(work, each) for each in settings(works[work], "use")]
            if folder in used:
                members, overrides = [at for at in used if at in names], replaced(work, works[work])
        build = dict(released)
        for member in (*members, folder):
            build |= replaced(member, manifests[member])
        return build | overrides | {names[member]: member for member in (*members, folder)}

    return _Modules(names, {None: released, **{folder: build_of(folder) for folder in names}})
