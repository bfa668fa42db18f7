"""The repository's own npm packages: which one a name means, and what it exports."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from loregraph.events.types.code_facts import FileFacts
from loregraph.projections.code.linking.base_resolver import folder_of, folders_above, join, nearest
from loregraph.projections.code.linking.path_patterns import best_key, matches

# By owner, then by name.
Settings = dict[str, dict[str, list[str]]]

_USUAL_CONDITIONS = frozenset(
    {"", "default", "types", "node", "module", "source", "development", "svelte"}
)


def settings_of(manifest: FileFacts) -> Settings:
    settings: Settings = defaultdict(dict)
    for binding in manifest.bindings:
        settings[binding.owner].setdefault(binding.name, []).append(binding.chain)
    return settings


class Targets(NamedTuple):
    # Under the conditions that hold.
    holding: list[str]
    # Under the others, one of which often names the source of what is only built.
    others: list[str]


class Package(NamedTuple):
    folder: str
    settings: Settings

    def fields(self, *names: str) -> list[str]:
        return [value for name in names for value in self.settings[""].get(name, ()) if value]

    def depends_on(self, name: str) -> bool:
        return name in self.settings["dependencies"]

    def targets(self, field: str, spelling: str, conditions: Collection[str]) -> Targets:
        """Return where `exports` or `imports` may lead."""
        entries = self.settings[field]
        if (found := best_key(entries, spelling)) is None:
            return Targets([], [])
        holding: list[str] = []
        others: list[str] = []
        for choice in entries[found[0]]:
            needed, _, target = choice.partition(" ")
            holds = all(c in _USUAL_CONDITIONS or c in conditions for c in needed.split(","))
            if target:
                (holding if holds else others).append(target.replace("*", found[1]))
            elif holds:
                return Targets(holding, [])
        return Targets(holding, others)


class Packages:
    def __init__(
        self, manifests: Mapping[str, FileFacts], pnpm_files: Mapping[str, FileFacts]
    ) -> None:
        self._by_folder: dict[str, Package] = {}
        self._named: dict[str, list[str]] = {}
        self._workspaces: dict[str, list[str]] = {}
        for path, manifest in (*sorted(manifests.items()), *sorted(pnpm_files.items())):
            package = Package(folder_of(path), settings_of(manifest))
            if globs := package.fields("workspaces"):
                self._workspaces[package.folder] = globs
            if path in manifests:
                self._by_folder[package.folder] = package
                for name in package.fields("name"):
                    self._named.setdefault(name, []).append(package.folder)

    def at(self, folder: str) -> Package | None:
        return self._by_folder.get(folder)

    def above(self, path: str) -> Iterator[Package]:
        """Yield the packages that hold `path`, its own first."""
        return filter(None, map(self.at, folders_above(path)))

    def imported(self, path: str, spelling: str) -> tuple[Package, str] | None:
        """Return the package that `spelling` names, and the subpath, as in `.` or `./a`."""
        name = "/".join(spelling.split("/")[: 1 + spelling.startswith("@")])
        package = self._meant(path, name)
        return (package, "." + spelling.removeprefix(name)) if package else None

    def is_installed(self, path: str, spelling: str) -> bool:
        """Whether it names a declared dependency that no folder of the repository can be."""
        name = "/".join(spelling.split("/")[: 1 + spelling.startswith("@")])
        declaring = next(
            (package for package in self.above(path) if package.depends_on(name)), None
        )
        if declaring is None or name in self._named:
            return False
        version = declaring.settings["dependencies"][name][0]
        return not version.startswith(("workspace:", "file:", "link:", "portal:", "."))

    def _meant(self, path: str, name: str) -> Package | None:
        for package in self.above(path):
            if package.settings["exports"] and name in package.fields("name"):
                return package
            if package.depends_on(name):
                protocol, _, place = package.settings["dependencies"][name][0].rpartition(":")
                if protocol == "npm":
                    return None
                if protocol in ("file", "link", "portal") or place.startswith("."):
                    return self.at(join(package.folder, place))
                name = place.rpartition("@")[0] or name
                break
        folders = self._named.get(name, [])
        roots = [root for root in folders_above(path) if root in self._workspaces]
        if roots:
            members = ([at for at in folders if self._is_member(root, at)] for root in roots)
            folders = next(filter(None, members), [])
        chosen = nearest(path, [join(folder, "package.json") for folder in folders])
        return self.at(folder_of(chosen)) if chosen else None

    def _is_member(self, root: str, folder: str) -> bool:
        fitting = [
            not glob.startswith("!")
            for glob in self._workspaces[root]
            if matches(join(root, glob.removeprefix("!")), folder)
        ]
        return folder == root or (bool(fitting) and all(fitting))
