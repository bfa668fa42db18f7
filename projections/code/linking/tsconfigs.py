"""Which tsconfig.json or jsconfig.json governs a file, and what it says with its bases."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.base_resolver import folder_of, folders_above, join
from loregraph.projections.code.linking.node_packages import Packages, settings_of
from loregraph.projections.code.linking.path_patterns import best_key, matches

_OWN_FOLDER = "${configDir}"
_MAIN_NAMES = ("tsconfig.json", "jsconfig.json")


class Config(NamedTuple):
    folder: str
    # By name: the folder of the file that sets it, and its values.
    options: dict[str, tuple[str, list[str]]]
    paths: dict[str, list[str]]

    def words(self, name: str) -> list[str]:
        return [value for value in self.options.get(name, ("", []))[1] if value]

    def places(self, name: str) -> list[str]:
        return [self._place(self.options[name][0], value) for value in self.words(name)]

    def includes(self, path: str) -> bool:
        def lists(globs: list[str]) -> bool:
            return any(matches(glob, path, or_below=True) for glob in globs)

        is_told = "files" in self.options or "include" in self.options
        included = lists(self.places("include") if is_told else [self.folder])
        return path in self.places("files") or (included and not lists(self.places("exclude")))

    def aliased(self, spelling: str) -> list[str]:
        if (found := best_key(self.paths, spelling)) is None:
            return []
        base = [*self.places("baseUrl"), self.options["paths"][0]][0]
        return [self._place(base, to.replace("*", found[1])) for to in self.paths[found[0]]]

    def _place(self, base: str, value: str) -> str:
        if value.startswith(_OWN_FOLDER):
            base, value = self.folder, value.removeprefix(_OWN_FOLDER).lstrip("/")
        return join(base, value.replace("\\", "/"))


class Configs:
    def __init__(self, manifests: Mapping[str, FileFacts], packages: Packages) -> None:
        self._settings = {path: settings_of(manifest) for path, manifest in manifests.items()}
        self._packages = packages
        self._merged: dict[str, Config] = {}
        self._governing: dict[str, list[Config]] = {}
        self._by_folder: dict[str, list[str]] = {}
        for path in sorted(manifests):
            folder, _, name = path.rpartition("/")
            if name.startswith(("tsconfig.", "jsconfig.")):
                paths = self._by_folder.setdefault(folder, [])
                paths.insert(0 if name in _MAIN_NAMES else len(paths), path)

    def in_folder(self, folder: str) -> list[Config]:
        """Return its main configuration, those that it references, and then its others."""
        found: dict[str, None] = {}
        pending = self._by_folder.get(folder, [])[::-1]
        while pending:
            if (path := pending.pop()) not in found:
                found[path] = None
                for reference in reversed(self._settings[path][""].get("references", [])):
                    place = join(folder_of(path), reference)
                    files = (place, join(place, "tsconfig.json"))
                    pending += [file for file in files if file in self._settings]
        return list(map(self._config, found))

    def governing(self, path: str) -> list[Config]:
        """Return the one that includes the file, after those nearer to it that leave it out.

        Tests, components and scripts are often left out, and use the aliases all the same.
        """
        if path not in self._governing:
            nearer: list[Config] = []
            for folder in folders_above(path):
                configs = self.in_folder(folder)
                if owner := next((config for config in configs if config.includes(path)), None):
                    nearer.append(owner)
                    break
                nearer += [config for config in configs if config.folder == folder]
            self._governing[path] = nearer
        return self._governing[path]

    def _config(self, path: str) -> Config:
        if path not in self._merged:
            options: dict[str, tuple[str, list[str]]] = {}
            paths: dict[str, list[str]] = {}
            pending, seen = [path], set()
            # From the strongest down: a file, then its bases from last to first.
            while pending:
                if (file := pending.pop()) in seen:
                    continue
                seen.add(file)
                settings = self._settings[file]
                if "paths" not in options:
                    paths = settings["paths"]
                for name, values in settings[""].items():
                    options.setdefault(name, (folder_of(file), values))
                for spelling in settings[""].get("extends", ()):
                    bases = (at for at in self._bases(file, spelling) if at in self._settings)
                    pending += list(bases)[:1]
            self._merged[path] = Config(folder_of(path), options, paths)
        return self._merged[path]

    def _bases(self, path: str, spelling: str) -> Iterator[str]:
        folder, targets = folder_of(path), [spelling]
        _, installed, name = spelling.rpartition("node_modules/")
        if installed or not spelling.startswith("."):
            if (found := self._packages.imported(path, name)) is None:
                return
            package, subpath = found
            folder = package.folder
            named = package.fields("tsconfig") if subpath == "." else []
            targets = [*package.targets("exports", subpath, ["require"]).holding, *named, subpath]
        for target in targets:
            place = join(folder, target)
            yield from (place, place + ".json", join(place, "tsconfig.json"))
