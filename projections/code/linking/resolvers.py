"""Where each language's imports lead."""

from collections.abc import Iterable, Mapping, Sequence

from loregraph.events.types.code_facts import TYPE_KINDS, FileFacts
from loregraph.projections.code.linking.base_resolver import (
    Resolver,
    Value,
    folders_above,
    join,
    nearest,
)
from loregraph.projections.code.linking.ecmascript import JavaScript
from loregraph.projections.code.linking.go import Go
from loregraph.projections.code.linking.jvm import Java, Kotlin, Namespaced
from loregraph.projections.code.linking.python import Python
from loregraph.projections.code.linking.rust import Rust
from loregraph.projections.code.linking.swift import Swift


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


class CSharp(Namespaced):
    family = "csharp"
    open_types = reopens_types = True

    def packages_in_sight(self, package: str) -> Iterable[str]:
        names = package.split(".")
        return (".".join(names[:count]) for count in range(len(names), -1, -1))

    def choose(self, path: str, name: str, candidates: Sequence[str]) -> str:
        # The parts of a partial class are one class, at home in the file named after it.
        homes = [other for other in candidates if f"/{other}".endswith(f"/{name}.cs")]
        return nearest(path, homes or candidates) or candidates[0]


class Php(Namespaced):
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


RESOLVERS: Mapping[str, type[Resolver]] = (
    {
        resolver.family: resolver
        for resolver in (Python, JavaScript, Go, Rust, C, Java, CSharp, Php, Ruby, Bash, Swift)
    }
    | {"cpp": C, "kotlin": Kotlin}
    | dict.fromkeys(("typescript", "tsx", "vue", "svelte"), JavaScript)
)


def _setting(manifest: FileFacts, name: str) -> str | None:
    values = (held.chain for held in manifest.bindings if (held.owner, held.name) == ("", name))
    return next(values, None)
