"""Read a Cargo.toml's crates, and the names by which they know their dependencies."""

from collections.abc import Iterator
from typing import Any

from loregraph.events.support.parsing import parse_toml

_KINDS = [f"{kind}dependencies" for kind in ("", "dev-", "dev_", "build-", "build_")]


def of_cargo(text: str) -> Iterator[tuple[str, str, Any]]:
    cargo = parse_toml(text)
    package, library = cargo.get("package", {}), cargo.get("lib", {})
    yield "", "name", library.get("name") or package.get("name")
    yield "", "main", library.get("path")
    yield "", "workspace", "." if "workspace" in cargo else package.get("workspace")
    yield "", "crate", package.get("build")
    for kind in ("bin", "test", "example", "bench"):
        yield from (("", "crate", target.get("path")) for target in cargo.get(kind, ()))
    for table in (cargo, *cargo.get("target", {}).values()):
        for kind in _KINDS:
            yield from _dependencies("own", table.get(kind, {}))
    yield from _dependencies("shared", cargo.get("workspace", {}).get("dependencies", {}))
    for patches in cargo.get("patch", {}).values():
        for key, patch in patches.items():
            yield "patch", patch.get("package", key), patch.get("path")


def _dependencies(whose: str, table: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    for key, wanted in table.items():
        details = wanted if isinstance(wanted, dict) else {}
        yield whose, key, "workspace" if details.get("workspace") else ""
        yield f"{whose} package", key, details.get("package")
        yield f"{whose} path", key, details.get("path")
