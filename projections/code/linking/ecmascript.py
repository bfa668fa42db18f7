"""Where JavaScript's and TypeScript's imports lead."""

from collections.abc import Iterator
from itertools import chain

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.base_resolver import (
    Resolver,
    Value,
    folder_of,
    folders_above,
    join,
)


class JavaScript(Resolver):
    """And TypeScript: relative paths, tsconfig aliases and workspaces."""

    family = "javascript"
    default_export = "default"
    _ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
    _COMPILED = (".js", ".jsx", ".mjs", ".cjs")

    def module(self, path: str, spelling: str) -> Value | None:
        if spelling.startswith("."):
            stem = join(folder_of(path), spelling)
            stems = chain([stem], self._entry_points(stem))
        else:
            stems = chain(self._aliased(path, spelling), self._in_workspace(spelling))
        return self.first_file(file for stem in stems for file in self._files(stem))

    def _files(self, stem: str) -> Iterator[str]:
        yield stem
        # TypeScript imports its own files by the names that they will have once compiled.
        bare = stem.rpartition(".")[0] if stem.endswith(self._COMPILED) else stem
        yield from (bare + ending for ending in self._ENDINGS)
        yield from (join(stem, "index" + ending) for ending in self._ENDINGS)

    def _aliased(self, path: str, spelling: str) -> Iterator[str]:
        configs = self.index.manifests("tsconfig.json")
        for folder in folders_above(path):
            places = (join(folder, name) for name in ("tsconfig.json", "jsconfig.json"))
            for config in filter(None, map(configs.get, places)):
                base = _setting(config, "baseUrl")
                aliases = [held for held in config.bindings if held.owner == "paths"]
                for alias in sorted(aliases, key=lambda held: -len(held.name)):
                    start, star, end = alias.name.partition("*")
                    if spelling == start or (star and spelling.startswith(start)):
                        rest = spelling.removeprefix(start).removesuffix(end)
                        yield join(folder, base or "", alias.chain.replace("*", rest))
                if base is not None:
                    yield join(folder, base, spelling)

    def _in_workspace(self, spelling: str) -> Iterator[str]:
        for at, manifest in sorted(self.index.manifests("package.json").items()):
            name, folder = _setting(manifest, "name"), folder_of(at)
            if name == spelling:
                yield from (*self._entry_points(folder), folder)
            elif name and spelling.startswith(name + "/"):
                rest = spelling.removeprefix(name)
                yield from (join(folder, below, rest[1:]) for below in ("", "src"))

    def _entry_points(self, folder: str) -> Iterator[str]:
        if manifest := self.index.manifests("package.json").get(join(folder, "package.json")):
            entries = (_setting(manifest, key) for key in ("source", "module", "main"))
            yield from (join(folder, entry) for entry in entries if entry)
            # The declared entry is often built, and so not in the repository.
            yield from (join(folder, source, "index") for source in ("src", "source"))


def _setting(manifest: FileFacts, name: str) -> str | None:
    values = (held.chain for held in manifest.bindings if (held.owner, held.name) == ("", name))
    return next(values, None)
