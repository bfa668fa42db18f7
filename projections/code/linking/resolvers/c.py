"""The includes of C and C++, without knowing the compiler's include path."""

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
from loregraph.projections.code.linking.values import OUTSIDE, Value


class C(Resolver):
    family = "c"
    open_types = True
    has_prototypes = True

    def module(self, index: Index, path: str, spelling: str) -> Value:
        if not spelling:
            return Value("package", self.family, "")
        if not spelling.startswith("<"):
            beside = first_file(index, [join(folder_of(path), spelling)])
            return beside or ending_with(index, path, spelling) or OUTSIDE
        # `<time.h>` is the system's, even if the project has a `util/time.h`.
        name = spelling.strip("<>")
        found = ending_with(index, path, "include/" + name)
        if found is None and "/" in name and not name.startswith("sys/"):
            found = ending_with(index, path, name)
        return found or first_file(index, [name]) or OUTSIDE

    def package(self, path: str, facts: FileFacts) -> str:
        # All files are linked together, which leads from a prototype to its definition.
        return ""

    def packages_in_sight(self, package: str) -> Iterable[str]:
        return ()
