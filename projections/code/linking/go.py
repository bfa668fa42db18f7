"""Where Go's imports lead."""

import sys
from collections.abc import Iterable, Sequence

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.base_resolver import (
    Resolver,
    Value,
    folder_of,
    folders_above,
    join,
    nearest,
)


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


def _setting(manifest: FileFacts, name: str) -> str | None:
    values = (held.chain for held in manifest.bindings if (held.owner, held.name) == ("", name))
    return next(values, None)
