"""Where Rust's imports lead."""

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


def _setting(manifest: FileFacts, name: str) -> str | None:
    values = (held.chain for held in manifest.bindings if (held.owner, held.name) == ("", name))
    return next(values, None)
