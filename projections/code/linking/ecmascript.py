"""Where JavaScript's and TypeScript's imports lead, by the rules of Node, tsc and the bundlers."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from loregraph.events.types.code_facts import ALIASES, FileFacts
from loregraph.projections.code.linking.base_resolver import (
    Resolver,
    Value,
    folder_of,
    folders_above,
    join,
    nearest,
)
from loregraph.projections.code.linking.index import Index
from loregraph.projections.code.linking.node_packages import Package, Packages, Targets
from loregraph.projections.code.linking.path_patterns import best_key
from loregraph.projections.code.linking.tsconfigs import Configs
from loregraph.projections.text.words import name_parts, word_list

_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue")
# TypeScript imports its own files by the names that they will have once compiled.
_SOURCES = {
    ".js": (".ts", ".tsx", ".js", ".jsx", ".d.ts"),
    ".jsx": (".tsx", ".jsx"),
    ".mjs": (".mts", ".mjs", ".d.mts"),
    ".cjs": (".cts", ".cjs", ".d.cts"),
}
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_BUILT_ENDING = re.compile(r"(?:\.(?:esm?|cjs|umd|min|modern))*(?:\.d)?\.[cm]?[jt]sx?$")
_BUILD_FOLDERS = word_list(
    "dist build lib out output es esm cjs mjs commonjs umd types typings dts modern legacy src"
)
_SOURCE_FOLDERS = ("src", "source", "lib", "src/lib", "")
_BUNDLER_FILE = re.compile(r"conf|webpack|vite|rollup")
# The aliases that a framework has without being told, by the dependency that shows it is used.
_FRAMEWORKS = {
    "@sveltejs/kit": {"$lib": "src/lib"},
    "@vue/cli-service": {"@": "src"},
    "@docusaurus/core": {"@site": ""},
    "quasar": {"src": "src", "app": ""}
    | {name: f"src/{name}" for name in ("components", "layouts", "pages", "boot", "stores")},
}
_AUTO_IMPORTED = "auto-imported"
_AUTO_FOLDERS = ("composables", "utils", "stores")


class _Project:
    """All that the manifests say, which is worked out once for all files."""

    def __init__(self, index: Index) -> None:
        manifests = index.manifests
        self.packages = Packages(manifests("package.json"), manifests("pnpm-workspace.yaml"))
        self.configs = Configs(manifests("tsconfig.json"), self.packages)


class JavaScript(Resolver):
    """And TypeScript, Vue and Svelte."""

    family = "javascript"
    default_export = "default"
    component_endings = (".vue", ".svelte")
    sees_own_namespace = False

    @property
    def _project(self) -> _Project:
        return self.index.from_manifests(_Project)

    def module(self, path: str, spelling: str) -> Value | None:
        if spelling.startswith(("./", "../")) or spelling in (".", ".."):
            return self._first(self._relative(path, spelling))
        stems = chain(
            self._by_tsconfig(path, spelling),
            self._by_bundler(path, spelling),
            self._by_framework(path, spelling),
        )
        return self._first(stems) or self._by_node(path, spelling)

    def is_others(self, path: str, spelling: str) -> bool:
        return self._project.packages.is_installed(path, spelling)

    def package(self, path: str, facts: FileFacts) -> str | None:
        return None if set(_AUTO_FOLDERS).isdisjoint(path.split("/")[:-1]) else _AUTO_IMPORTED

    def unbound(self, path: str, name: str) -> Value | None:
        """Return the component that Nuxt, or a plugin like it, supplies without an import."""
        if not (name[0].isupper() and path.endswith(".vue")):
            return None
        if nuxt := self._nuxt(path):
            home, name = join(nuxt[1], "components"), re.sub(r"^Lazy(?=[A-Z])", "", name)
        elif package := self._using(path, "unplugin-vue-components"):
            home = join(package.folder, "src/components")
        else:
            return None
        words = [word.lower() for word in name_parts(name)]
        for start in range(len(words) if nuxt else 1):
            stems = ("".join(map(str.capitalize, words[start:])), "-".join(words[start:]))
            for stem in (name, *stems) if start == 0 else stems:
                folders = self.index.folders_named(stem)
                inside = (join(folder, "index.vue") for folder in folders)
                for file in (*self.index.files_named(stem + ".vue"), *inside):
                    is_named = not nuxt or _nuxt_name(file[len(home) + 1 :]) == words
                    if file.startswith(home + "/") and is_named and self.index.has(file):
                        return Value("module", file)
        return None

    def implicit_import(self, path: str, name: str) -> str | None:
        declaring = self.index.declaring(self.family, _AUTO_IMPORTED, name)
        if not declaring or (nuxt := self._nuxt(path)) is None:
            return None
        root, source = nuxt
        server = join(root, "server")
        bases = (server if path.startswith(server + "/") else source, join(root, "shared"))
        homes = tuple(join(base, folder) + "/" for base in bases for folder in _AUTO_FOLDERS)
        exporting = [at for at in declaring if at.startswith(homes) and self.exports(at, name)]
        return nearest(path, exporting)

    def _first(self, stems: Iterable[str]) -> Value | None:
        return self.first_file(file for stem in stems for file in self._files(stem))

    def _files(self, stem: str) -> Iterator[str]:
        yield from _spellings(stem)
        if package := self._project.packages.at(stem):
            entries = self._entries(package, ".")
            yield from (file for entry in entries for file in _spellings(entry))

    def _relative(self, path: str, spelling: str) -> Iterator[str]:
        stem = join(folder_of(path), spelling)
        if spelling.rpartition("/")[2] in ("", ".", ".."):
            yield join(stem, "index")
        yield stem
        for config in self._project.configs.governing(path):
            roots = config.places("rootDirs")
            for root in roots:
                if stem.startswith(root + "/"):
                    yield from (join(other, stem[len(root) + 1 :]) for other in roots)

    def _by_tsconfig(self, path: str, spelling: str) -> Iterator[str]:
        for config in self._project.configs.governing(path):
            aliased = config.aliased(spelling)
            yield from aliased
            yield from (join(base, spelling) for base in config.places("baseUrl"))
            for stem in aliased:
                if package := next(self._project.packages.above(join(stem, "index")), None):
                    yield from self._sources(package, stem)
            if aliased:
                return

    def _by_bundler(self, path: str, spelling: str) -> Iterator[str]:
        own = self._home(path)
        found = []
        for file in self.index.declaring_aliases():
            folder, _, name = file.rpartition("/")
            is_above = folder in folders_above(path)
            if _BUNDLER_FILE.search(name) and (is_above or self._home(file) == own):
                found.append((not is_above, -len(folder), file))
        for *_, file in sorted(found):
            pairs = (alias.split(" ", 1) for alias in self.index.entry(file, "", ALIASES).chains)
            aliases = {pair[0]: pair[-1] for pair in pairs}
            if best := best_key(aliases, spelling):
                target = aliases[best[0]].replace("*", best[1])
                # A helper of the configuration may have made it relative to the package.
                yield from (join(base, target) for base in (folder_of(file), self._home(file)))
                return

    def _by_framework(self, path: str, spelling: str) -> Iterator[str]:
        first, _, rest = spelling.partition("/")
        for dependency, aliases in _FRAMEWORKS.items():
            if first in aliases and self._using(path, dependency):
                yield join(self._home(path), aliases[first], rest)
        if first == "$lib" and (root := self._configured(path, "svelte")) is not None:
            yield join(root, "src/lib", rest)
        if first in ("~", "@", "~~", "@@", "#shared") and (nuxt := self._nuxt(path)):
            root, source = nuxt
            yield join(source if len(first) == 1 else root, first.lstrip("~@#"), rest)

    def _by_node(self, path: str, spelling: str) -> Value | None:
        packages = self._project.packages
        if not spelling.startswith("#"):
            return self._in_workspace(path, spelling)
        if (own := next(packages.above(path), None)) is None:
            return None
        targets = own.targets("imports", spelling, self._conditions(path))
        if targets.holding and not targets.holding[0].startswith("."):
            return self._in_workspace(path, targets.holding[0])
        return self._among(own, targets)

    def _in_workspace(self, path: str, spelling: str) -> Value | None:
        if (found := self._project.packages.imported(path, spelling)) is None:
            return None
        package, subpath = found
        if not package.settings["exports"]:
            return self._first(self._entries(package, subpath))
        targets = package.targets("exports", subpath, self._conditions(path))
        # A bundler may name its output anything, so the subpath itself is the last clue.
        usual = _usual_places(package, subpath) if any(targets) else ()
        return self._among(package, targets) or self._first(usual)

    def _among(self, package: Package, targets: Targets) -> Value | None:
        return self._first(at for group in targets for at in self._built_or_source(package, group))

    def _conditions(self, path: str) -> list[str]:
        configs = self._project.configs.governing(path)
        custom = [word for config in configs for word in config.words("customConditions")]
        return ["require" if path.endswith((".cjs", ".cts")) else "import", *custom]

    def _entries(self, package: Package, subpath: str) -> Iterator[str]:
        fields = package.fields("source", "svelte", "module", "main", "types", "typings")
        yield from self._built_or_source(package, fields if subpath == "." else [subpath])
        yield from _usual_places(package, subpath)

    def _built_or_source(self, package: Package, targets: list[str]) -> Iterator[str]:
        """What is built is seldom committed, and a declaration is not what runs."""
        places = [join(package.folder, target) for target in targets]
        yield from (place for place in places if not place.endswith(_DECLARATIONS))
        for place in places:
            yield from self._sources(package, place)
        yield from places

    def _sources(self, package: Package, built: str) -> Iterator[str]:
        stem = _BUILT_ENDING.sub("", built)
        for config in self._project.configs.in_folder(package.folder):
            for out in (*config.places("outDir"), *config.places("declarationDir")):
                if f"{stem}/".startswith(out + "/"):
                    roots = config.places("rootDir") or [
                        *(glob.partition("*")[0] for glob in config.places("include")),
                        config.folder,
                    ]
                    yield from (join(root, stem[len(out) + 1 :]) for root in roots)
        names = stem.removeprefix(package.folder).lstrip("/").split("/")
        while names and names[0] in _BUILD_FOLDERS and names[0] != "src":
            del names[0]
            yield from (join(package.folder, at, *names or ["index"]) for at in _SOURCE_FOLDERS)

    def _home(self, path: str) -> str:
        return next((package.folder for package in self._project.packages.above(path)), "")

    def _using(self, path: str, dependency: str) -> Package | None:
        above = self._project.packages.above(path)
        return next((package for package in above if package.depends_on(dependency)), None)

    def _configured(self, path: str, tool: str) -> str | None:
        """Return the nearest folder above `path` that has the tool's configuration."""
        names = (f"{tool}.config.{ending}" for ending in ("ts", "js", "mjs", "mts"))
        folders = {folder_of(file) for name in names for file in self.index.files_named(name)}
        return next((folder for folder in folders_above(path) if folder in folders), None)

    def _nuxt(self, path: str) -> tuple[str, str] | None:
        """Return the root of the Nuxt application that holds `path`, and its source folder."""
        if (root := self._configured(path, "nuxt")) is None:
            return None
        told = (at for at in self._by_bundler(path, "~") if at != root)
        markers = (*self.index.files_named("app.vue"), *self.index.folders_named("pages"))
        markers += (*self.index.folders_named("components"),)
        usual = (at for at in (join(root, "app"),) if at in map(folder_of, markers))
        return root, next(chain(told, usual), root)


def _spellings(stem: str) -> Iterator[str]:
    bare, dot, ending = stem.rpartition(".")
    yield from (bare + source for source in _SOURCES.get(dot + ending, [dot + ending]))
    yield from (stem + ending for ending in _ENDINGS)
    yield from (join(stem, "index" + ending) for ending in _ENDINGS)


def _usual_places(package: Package, subpath: str) -> Iterator[str]:
    name = "index" if subpath == "." else subpath
    return (join(package.folder, folder, name) for folder in ("", "src", "source"))


def _nuxt_name(file: str) -> list[str]:
    """Return the words of the tag for `base/Button.vue` or `base/BaseButton.vue`: base, button."""
    folder, _, name = file.removesuffix(".vue").removesuffix("/index").rpartition("/")
    start, end = ([word.lower() for word in name_parts(text)] for text in (folder, name))
    shared = max(
        count for count in range(len(start) + 1) if start[len(start) - count :] == end[:count]
    )
    return start + end[shared:]
