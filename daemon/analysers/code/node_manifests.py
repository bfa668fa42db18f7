"""Read the settings of package.json, tsconfig.json and pnpm-workspace.yaml."""

import json
from collections.abc import Iterator
from typing import Any

from loregraph.events.support.jsonc import as_strict_json

# An owner, a name and a value, which is kept if it is text.
Setting = tuple[str, str, Any]

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
# A version says nothing of where an import leads, and changes often.
_PLACES = ("workspace:", "file:", "link:", "portal:", "npm:", "./", "../")


def of_package(text: str) -> Iterator[Setting]:
    document = json.loads(as_strict_json(text))
    for key in ("name", "source", "svelte", "module", "main", "types", "typings", "tsconfig"):
        yield "", key, document.get(key)
    workspaces = document.get("workspaces")
    yield from _listed("workspaces", _table(workspaces).get("packages", workspaces))
    exports = document.get("exports")
    if exports is not None and not any(key.startswith(".") for key in _table(exports)):
        exports = {".": exports}
    for field, entries in (("exports", exports), ("imports", document.get("imports"))):
        for key, target in _table(entries).items():
            yield from ((field, key, choice) for choice in _choices(target, ""))
    for field in _DEPENDENCIES:
        for name, version in _table(document.get(field)).items():
            yield "dependencies", name, version if str(version).startswith(_PLACES) else ""


def of_tsconfig(text: str) -> Iterator[Setting]:
    document = json.loads(as_strict_json(text))
    options = _table(document.get("compilerOptions"))
    for key in ("extends", "files", "include", "exclude"):
        yield from _listed(key, document.get(key))
    for key in ("baseUrl", "outDir", "declarationDir", "rootDir", "rootDirs", "customConditions"):
        yield from _listed(key, options.get(key))
    for reference in _items(document.get("references")):
        yield "", "references", _table(reference).get("path")
    if "paths" in options:
        yield "", "paths", ""
    for alias, targets in _table(options.get("paths")).items():
        yield from (("paths", alias, target) for target in _items(targets))


def of_pnpm_workspace(text: str) -> Iterator[Setting]:
    import yaml

    try:
        # This loader makes every scalar text, and builds no objects.
        document = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error
    yield from _listed("workspaces", _table(document).get("packages"))


def _choices(target: Any, conditions: str) -> Iterator[str]:
    """Yield `condition,condition target` for each leaf. What is blocked has no target."""
    if isinstance(target, dict):
        for condition, inner in target.items():
            yield from _choices(inner, f"{conditions},{condition.replace(' ', '')}".lstrip(","))
    elif isinstance(target, list):
        for inner in target:
            yield from _choices(inner, conditions)
    else:
        yield f"{conditions} {target if isinstance(target, str) else ''}"


def _listed(key: str, value: Any) -> Iterator[Setting]:
    """An empty list still overrides an inherited one, so it is kept as an empty text."""
    if value is not None:
        yield from (("", key, item) for item in _items(value) or [""])


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
