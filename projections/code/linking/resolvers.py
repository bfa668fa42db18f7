"""Where each language's imports lead."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence

from loregraph.events.types.code_facts import TYPE_KINDS, FileFacts
from loregraph.projections.code.linking.base_resolver import (
    Resolver,
    Value,
    folder_of,
    folders_above,
    join,
    nearest,
)
from loregraph.projections.code.linking.ecmascript import JavaScript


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


class Go(Resolver):
    """A package is a folder, found below the module that a go.mod names."""

    family = "go"
    open_types = True

    def module(self, path: str, spelling: str) -> Value | None:
        manifests = sorted(self.index.manifests("go.mod").items())
        modules = [(_setting(facts, "name") or "", folder_of(at)) for at, facts in manifests]
        # The longest name wins, and of two modules with one name, the importer's own.
        modules.sort(key=lambda pair: (-len(pair[0]), not path.startswith(pair[1])))
        for name, folder in modules:
            if name and f"{spelling}/".startswith(name + "/"):
                return Value("package", self.family, "/" + join(folder, spelling[len(name) + 1 :]))
        return None

    def package(self, path: str, facts: FileFacts) -> str:
        return "/" + folder_of(path) + (" test" if facts.package.endswith("_test") else "")

    def choose(self, path: str, name: str, candidates: Sequence[str]) -> str:
        # Namesakes in one package are variants for different platforms.
        return min(candidates, key=lambda other: ("windows" in other, other))


class Rust(Resolver):
    """Modules are files laid out below a crate's root."""

    family = "rust"
    open_types = True
    _ROOTS = ("lib.rs", "main.rs")

    def module(self, path: str, spelling: str) -> Value | None:
        if spelling == "self" or (spelling == "crate" and self._is_crate(path)):
            return Value("module", path)
        if spelling == "crate":
            roots = (join(folder, root) for folder in folders_above(path) for root in self._ROOTS)
            return self.first_file(roots) or Value("module", path)
        if below := self.submodule(path, spelling):
            return below
        if self.index.kind(path, spelling):
            return Value("symbol", path, spelling)
        for at, manifest in sorted(self.index.manifests("cargo.toml").items()):
            if (_setting(manifest, "name") or "").replace("-", "_") == spelling:
                return self.beside(at, _setting(manifest, "main") or "src/lib.rs")
        return None

    def submodule(self, path: str, name: str) -> Value | None:
        folder, _, file = path.rpartition("/")
        if name == "super":
            folder = folder_of(folder) if file == "mod.rs" else folder
            inside = (join(folder, root) for root in ("mod.rs", *self._ROOTS))
            return self.first_file((folder + ".rs", *inside))
        if file != "mod.rs" and not self._is_crate(path):
            folder = path.removesuffix(".rs")
        return self.first_file((join(folder, name + ".rs"), join(folder, name, "mod.rs")))

    def unbound(self, path: str, name: str) -> Value | None:
        return self.module(path, name)

    def _is_crate(self, path: str) -> bool:
        """Each file directly in `bin` and the like is one, unless that folder is a module."""
        folder, _, file = path.rpartition("/")
        return file in self._ROOTS or (
            folder.rpartition("/")[2] in ("bin", "tests", "examples", "benches")
            and not self.first_file((folder + ".rs", join(folder, "mod.rs")))
        )


class C(Resolver):
    """And C++, without knowing the compiler's include path."""

    family = "c"
    # All files are linked together, which leads from a prototype to its definition.
    one_namespace = open_types = has_prototypes = True
    sees_own_namespace = False

    def module(self, path: str, spelling: str) -> Value | None:
        if not spelling:
            return Value("package", self.family, "")
        if not spelling.startswith("<"):
            return self.beside(path, spelling) or self.ending_with(path, spelling)
        # `<time.h>` is the system's, even if the project has a `util/time.h`.
        name = spelling.strip("<>")
        found = self.ending_with(path, "include/" + name)
        if found is None and "/" in name and not name.startswith("sys/"):
            found = self.ending_with(path, name)
        return found or self.first_file([name])


class Java(Resolver):
    """A file declares its namespace, and imports name namespaces, not files."""

    family = "java"

    def module(self, path: str, spelling: str) -> Value | None:
        return Value("package", self.family, "")

    def package(self, path: str, facts: FileFacts) -> str:
        return facts.package

    def packages_in_sight(self, package: str) -> Iterable[str]:
        return package, ""


class CSharp(Java):
    family = "csharp"
    open_types = reopens_types = True

    def packages_in_sight(self, package: str) -> Iterable[str]:
        names = package.split(".")
        return (".".join(names[:count]) for count in range(len(names), -1, -1))

    def choose(self, path: str, name: str, candidates: Sequence[str]) -> str:
        # The parts of a partial class are one class, at home in the file named after it.
        homes = [other for other in candidates if f"/{other}".endswith(f"/{name}.cs")]
        return nearest(path, homes or candidates) or candidates[0]


class Php(Java):
    family = "php"

    def module(self, path: str, spelling: str) -> Value | None:
        if not spelling:
            return super().module(path, spelling)
        return self.beside(path, spelling) or self.first_file([join(spelling)])


class Ruby(Resolver):
    """Constants are global, so they resolve whether or not their file is required."""

    family = "ruby"
    one_namespace = open_types = reopens_types = True
    constructor = "new"

    def module(self, path: str, spelling: str) -> Value | None:
        file = spelling.removesuffix(".rb") + ".rb"
        if spelling.startswith("."):
            return self.beside(path, file)
        near = (join(at, tests, file) for at in folders_above(path) for tests in ("test", "spec"))
        return self.ending_with(path, "lib/" + file) or self.first_file(near)

    def choose(self, path: str, name: str, candidates: Sequence[str]) -> str | None:
        if self.index.kind(candidates[0], name) not in TYPE_KINDS:
            return nearest(path, candidates)
        # Many files reopen a module; its home is the one named after it.
        home = f"/{name.lower()}.rb"
        return min(candidates, key=lambda other: not f"/{other}".replace("_", "").endswith(home))


class Bash(Resolver):
    """Of the path that a script sources, often only the end is known."""

    family = "bash"
    one_namespace = True
    sees_own_namespace = False

    def module(self, path: str, spelling: str) -> Value | None:
        if spelling.startswith(("/", "~")):
            return None
        ending = join(spelling.replace("../", ""))
        return self.beside(path, spelling) or self.ending_with(path, ending)

    def unbound(self, path: str, name: str) -> Value:
        # Whoever sources this script may have sourced the function too, so it is worth a guess.
        return Value("unknown")


RESOLVERS: Mapping[str, type[Resolver]] = {
    resolver.family: resolver
    for resolver in (Python, JavaScript, Go, Rust, C, Java, CSharp, Php, Ruby, Bash)
} | {"typescript": JavaScript, "tsx": JavaScript, "cpp": C}


def _setting(manifest: FileFacts, name: str) -> str | None:
    values = (held.chain for held in manifest.bindings if (held.owner, held.name) == ("", name))
    return next(values, None)
