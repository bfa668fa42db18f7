"""Read from a manifest the few settings that say where imports lead."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from loregraph.daemon.analysers.code.cargo_manifests import of_cargo
from loregraph.daemon.analysers.code.go_manifests import of_go_module
from loregraph.daemon.analysers.code.python_manifests import of_ini, of_pyproject
from loregraph.events.support.jsonc import as_strict_json
from loregraph.events.types.code_facts import Binding, FileFacts

_READERS: dict[str, Callable[[str], Iterator[tuple[str, str, Any]]]] = {
    "go.mod": of_go_module,
    "go.work": of_go_module,
    "cargo.toml": of_cargo,
    "pyproject.toml": of_pyproject,
    "setup.cfg": of_ini,
}


def read_manifest(text: str, language: str) -> FileFacts:
    try:
        settings = list(_settings(text, language))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return FileFacts(language, partly_parsed=True)
    bindings = (Binding(*setting) for setting in settings if isinstance(setting[2], str))
    return FileFacts(language, bindings=tuple(bindings))


def _settings(text: str, language: str) -> Iterator[tuple[str, str, Any]]:
    if reader := _READERS.get(language):
        yield from reader(text)
    else:
        document = json.loads(as_strict_json(text))
        for key in ("name", "source", "module", "main"):
            yield "", key, document.get(key)
        options = document.get("compilerOptions", {})
        yield "", "baseUrl", options.get("baseUrl")
        for alias, targets in options.get("paths", {}).items():
            for target in targets:
                yield "paths", alias, target
