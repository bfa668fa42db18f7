"""Go's imports: a package is a folder, found below the module that a go.mod names."""

from collections.abc import Sequence

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.index import Index
from loregraph.projections.code.linking.resolvers.base import Resolver, folder_of, join, setting
from loregraph.projections.code.linking.values import OUTSIDE, Value


class Go(Resolver):
    family = "go"
    open_types = True

    def module(self, index: Index, path: str, spelling: str) -> Value:
        manifests = index.manifests("go.mod").items()
        modules = [(setting(facts, "name") or "", at) for at, facts in manifests]
        # The longest name wins, and of two modules with one name, the importer's own.
        modules.sort(key=lambda pair: (-len(pair[0]), not path.startswith(folder_of(pair[1]))))
        for name, at in modules:
            if name and f"{spelling}/".startswith(name + "/"):
                folder = join(folder_of(at), spelling[len(name) + 1 :])
                return Value("package", self.family, "/" + folder)
        return OUTSIDE

    def package(self, path: str, facts: FileFacts) -> str:
        return "/" + folder_of(path) + (" test" if facts.package.endswith("_test") else "")

    def choose(self, index: Index, path: str, name: str, candidates: Sequence[str]) -> str:
        # Namesakes in one package are variants for different platforms.
        return min(candidates, key=lambda other: ("windows" in other, other))
