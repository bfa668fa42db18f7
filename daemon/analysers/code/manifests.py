"""Read from a manifest the few settings that say where imports lead."""

from collections.abc import Callable, Iterator
from typing import Any

from loregraph.daemon.analysers.code.cargo_manifests import of_cargo
from loregraph.daemon.analysers.code.go_manifests import of_go_module
from loregraph.daemon.analysers.code.node_manifests import (
    of_package,
    of_pnpm_workspace,
    of_tsconfig,
)
from loregraph.daemon.analysers.code.python_manifests import of_ini, of_pyproject
from loregraph.events.types.code_facts import Binding, FileFacts

_READERS: dict[str, Callable[[str], Iterator[tuple[str, str, Any]]]] = {
    "go.mod": of_go_module,
    "go.work": of_go_module,
    "cargo.toml": of_cargo,
    "pyproject.toml": of_pyproject,
    "setup.cfg": of_ini,
    "package.json": of_package,
    "tsconfig.json": of_tsconfig,
    "pnpm-workspace.yaml": of_pnpm_workspace,
}


def read_manifest(text: str, language: str) -> FileFacts:
    try:
        settings = list(_READERS[language](text))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return FileFacts(language, partly_parsed=True)
    bindings = (Binding(*setting) for setting in settings if isinstance(setting[2], str))
    return FileFacts(language, bindings=tuple(bindings))
