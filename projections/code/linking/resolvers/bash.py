"""A shell script's `source`, of which often only the end of the path is known."""

from collections.abc import Iterable

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.index import Index
from loregraph.projections.code.linking.resolvers.base import (
    Resolver,
    ending_with,
    first_file,
    folder_of,
    join,
)
from loregraph.projections.code.linking.values import OUTSIDE, UNTOLD, Value


class Bash(Resolver):
    family = "bash"

    def module(self, index: Index, path: str, spelling: str) -> Value:
        if spelling.startswith(("/", "~")):
            return OUTSIDE
        beside = first_file(index, [join(folder_of(path), spelling)])
        return beside or ending_with(index, path, join(spelling.replace("../", ""))) or OUTSIDE

    def package(self, path: str, facts: FileFacts) -> str:
        return ""

    def packages_in_sight(self, package: str) -> Iterable[str]:
        return ()

    def unbound(self, index: Index, path: str, name: str) -> Value:
        # Whoever sources this script may have sourced the function too, so it is worth a guess.
        return UNTOLD
