"""What a Swift file can name: all of its own target, and the targets that it imports."""

from collections.abc import Iterator, Sequence

from loregraph.events.types.code_facts import MANY, MODULE
from loregraph.projections.code.linking.base_resolver import (
    Resolver,
    Value,
    folder_of,
    folders_above,
    join,
    nearest,
)
from loregraph.projections.code.roles import role_of

_MANIFEST = "Package.swift"
# Where SwiftPM looks for a target's folder.
_HOMES = ("Sources", "Source", "src", "srcs", "Tests", "Plugins")


class Swift(Resolver):
    """Xcode's projects are not read, so outside a package the nearest definition counts."""

    family = "swift"
    one_namespace = open_types = has_extensions = True
    constructor = "init"
    selves = ("self",)

    def module(self, path: str, spelling: str) -> Value | None:
        is_ours = self.index.folders_named(spelling) or any(
            self.index.entry(manifest, "", spelling).chains
            for manifest in self.index.files_named(_MANIFEST)
        )
        return Value("package", self.family, "") if is_ours else None

    def unbound(self, path: str, name: str) -> Value | None:
        if name.startswith("$"):
            return Value("unknown")
        return self.module(path, name) if name in self._imports(path) else None

    def choose(self, path: str, name: str, candidates: Sequence[str]) -> str | None:
        public = [other for other in candidates if not self.is_private(other, "", name)]
        return nearest(path, self._in_sight(path, public))

    def sees_extension(self, path: str, other: str, name: str) -> bool:
        return bool(self._in_sight(path, [other]))

    def needs_import(self, path: str, other: str) -> bool:
        return self._target(path) != self._target(other) or self._is_imported(path, other)

    def _in_sight(self, path: str, files: Sequence[str]) -> list[str]:
        """Its own target hides what it imports."""
        own = self._target(path)
        files = [other for other in files if not other.endswith(_MANIFEST)]
        return (
            [other for other in files if own is not None and self._target(other) == own]
            or [other for other in files if self._is_imported(path, other)]
            or [other for other in files if own is None and self._may_share_target(path, other)]
        )

    def _may_share_target(self, path: str, other: str) -> bool:
        is_shown = _is_test(path) or not _is_test(other)
        return is_shown and self._target(other) is None and not path.endswith(_MANIFEST)

    def _imports(self, path: str) -> list[str]:
        return [chain[1:] for chain in self.index.entry(path, "", MANY).chains]

    def _is_imported(self, path: str, other: str) -> bool:
        """By the name of its target's folder, or the one that the manifest gives that."""
        imports, target = self._imports(path), self._target(other)
        if target is None:
            beside = set(other.split("/")[:-1]) - set(path.split("/")[:-1])
            return not beside.isdisjoint(imports)
        return target.rpartition("/")[2] in imports or any(
            target in self._folders(manifest, name)
            for manifest in self._manifests(other)
            for name in imports
        )

    def _target(self, path: str) -> str | None:
        """Its folder, if the file is part of a package."""
        for manifest in self._manifests(path):
            declared = (at for at in self._folders(manifest, MANY) if path.startswith(f"{at}/"))
            if found := max(declared, key=len, default=None):
                return found
            root = folder_of(manifest)
            home, *below = path.removeprefix(root).lstrip("/").split("/")
            if home in _HOMES and below:
                return join(root, home, *below[:-1][:1])
        return None

    def _manifests(self, path: str) -> Iterator[str]:
        return filter(self.index.has, (join(at, _MANIFEST) for at in folders_above(path)))

    def _folders(self, manifest: str, name: str) -> list[str]:
        chains = self.index.entry(manifest, "", name).chains
        return [join(folder_of(manifest), c[1:]) for c in chains if c.startswith(f"{MODULE}.")]


def _is_test(path: str) -> bool:
    in_tests = any(folder.endswith("Tests") for folder in path.split("/")[:-1])
    return in_tests or role_of(path, is_code=True) == "tests"
