"""Ruby's `require`. Constants are global, so they resolve whether or not their file is required."""

from collections.abc import Sequence

from loregraph.events.types.code_facts import TYPE_KINDS, FileFacts
from loregraph.projections.code.linking.index import Index
from loregraph.projections.code.linking.resolvers.base import (
    Resolver,
    ending_with,
    first_file,
    folder_of,
    folders_above,
    join,
    nearest,
)
from loregraph.projections.code.linking.values import OUTSIDE, Value


class Ruby(Resolver):
    family = "ruby"
    open_types = True
    reopens_types = True
    constructor = "new"

    def module(self, index: Index, path: str, spelling: str) -> Value:
        file = spelling.removesuffix(".rb") + ".rb"
        if spelling.startswith("."):
            return first_file(index, [join(folder_of(path), file)]) or OUTSIDE
        beside = (
            join(folder, tests, file)
            for folder in folders_above(path)
            for tests in ("test", "spec")
        )
        return ending_with(index, path, "lib/" + file) or first_file(index, beside) or OUTSIDE

    def package(self, path: str, facts: FileFacts) -> str:
        return ""

    def choose(self, index: Index, path: str, name: str, candidates: Sequence[str]) -> str | None:
        if index.kind(candidates[0], name) not in TYPE_KINDS:
            return nearest(path, candidates)
        # Many files reopen a module; its home is the one named after it.
        home = f"/{name.lower()}.rb"
        return min(candidates, key=lambda other: not f"/{other}".replace("_", "").endswith(home))
