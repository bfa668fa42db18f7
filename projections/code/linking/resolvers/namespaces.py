"""Java, C# and PHP, where a file declares its namespace and imports name namespaces, not files."""

from collections.abc import Iterable, Sequence

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.index import Index
from loregraph.projections.code.linking.resolvers.base import (
    Resolver,
    first_file,
    folder_of,
    join,
    nearest,
)
from loregraph.projections.code.linking.values import OUTSIDE, Value


class _Namespaced(Resolver):
    def module(self, index: Index, path: str, spelling: str) -> Value:
        return Value("package", self.family, "")

    def package(self, path: str, facts: FileFacts) -> str:
        return facts.package

    def packages_in_sight(self, package: str) -> Iterable[str]:
        return package, ""


class Java(_Namespaced):
    family = "java"


class CSharp(_Namespaced):
    family = "csharp"
    open_types = True
    reopens_types = True

    def packages_in_sight(self, package: str) -> Iterable[str]:
        names = package.split(".")
        return (".".join(names[:count]) for count in range(len(names), -1, -1))

    def choose(self, index: Index, path: str, name: str, candidates: Sequence[str]) -> str:
        # The parts of a partial class are one class, at home in the file named after it.
        homes = [other for other in candidates if f"/{other}".endswith(f"/{name}.cs")]
        return nearest(path, homes or candidates) or candidates[0]


class Php(_Namespaced):
    family = "php"

    def module(self, index: Index, path: str, spelling: str) -> Value:
        if not spelling:
            return super().module(index, path, spelling)
        return first_file(index, (join(folder_of(path), spelling), join(spelling))) or OUTSIDE
