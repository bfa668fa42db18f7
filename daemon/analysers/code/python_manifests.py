"""Read where a Python project keeps its packages, and which other projects it needs."""

import ast
import configparser
import re
import warnings
from collections.abc import Iterator
from typing import Any

from loregraph.events.support.parsing import parse_toml
from loregraph.events.types.code_facts import PACKAGING, Binding

# A key and its value. The keys are "name", "root" (a folder on `sys.path`), "package NAME" (that
# package's folder), "needs" (a distribution) and "needs path" (another project's folder).
_Settings = Iterator[tuple[str, Any]]

_REQUIRED = re.compile(r"\s*([A-Za-z0-9][\w.-]*)")
_LOCAL = re.compile(r"file:/*(?:\$\{PROJECT_ROOT\}|\{root:uri\})/([^\s;#]+)")
_CALLS_SETUP = re.compile(r"(?m)^(?:from|import) (?:setuptools|distutils|skbuild)\b")


def of_pyproject(text: str) -> Iterator[tuple[str, str, str]]:
    return _owned(_pyproject(parse_toml(text)))


def of_ini(text: str) -> Iterator[tuple[str, str, str]]:
    """setup.cfg, and the files in which pytest looks for its settings."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error.message) from None
    return _owned(_ini(parser))


def of_setup_script(text: str) -> tuple[Binding, ...]:
    """The literal arguments of `setup(...)`, which is never run. Nothing for other code."""
    if "setup(" not in text or not _CALLS_SETUP.search(text):
        return ()
    try:
        with warnings.catch_warnings(action="ignore"):
            return tuple(Binding(*setting) for setting in _owned(_setup_script(ast.parse(text))))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()


def _owned(settings: _Settings) -> Iterator[tuple[str, str, str]]:
    return ((PACKAGING, key, value) for key, value in settings if isinstance(value, str))


def _pyproject(document: dict[str, Any]) -> _Settings:
    project, tool = _table(document, "project"), _table(document, "tool")
    yield "name", project.get("name") or _table(tool, "poetry").get("name")
    groups = _table(project, "optional-dependencies"), _table(document, "dependency-groups")
    for group in (project.get("dependencies"), *groups[0].values(), *groups[1].values()):
        yield from _needs(group)
    for group in _table(tool, "pdm", "dev-dependencies").values():
        yield from _needs(group)
    for sources in _table(tool, "uv", "sources").values():
        yield from (("needs path", _table(source).get("path")) for source in _each(sources))
    yield from _package_dir(_table(tool, "setuptools", "package-dir"))
    yield from _poetry(_table(tool, "poetry"))
    for build in (_table(tool, "hatch", "build", *below) for below in (("targets", "wheel"), ())):
        yield from _hatch(build)
    for folder in _each(_table(tool, "scikit-build", "wheel").get("packages")):
        yield "root", str(folder).rstrip("/").rpartition("/")[0]
    for roots in (
        _table(tool, "setuptools", "packages", "find").get("where"),
        _table(tool, "pdm", "build").get("package-dir"),
        _table(tool, "maturin").get("python-source"),
        _table(tool, "uv", "build-backend").get("module-root"),
        _table(tool, "pytest").get("pythonpath"),
        _table(document, "pytest").get("pythonpath"),
    ):
        yield from (("root", root) for root in _each(roots))
    listed = _table(tool, "pytest", "ini_options").get("pythonpath")
    yield from (("root", r) for r in (listed.split() if isinstance(listed, str) else _each(listed)))


def _poetry(poetry: dict[str, Any]) -> _Settings:
    for package in map(_table, _each(poetry.get("packages"))):
        source, target = package.get("from", ""), package.get("to")
        yield f"package {target}".replace("/", ".") if target else "root", source
    groups = [_table(group, "dependencies") for group in _table(poetry, "group").values()]
    for group in (_table(poetry, "dependencies"), _table(poetry, "dev-dependencies"), *groups):
        for name, wanted in group.items():
            yield "needs", name
            yield from (("needs path", _table(each).get("path")) for each in _each(wanted))


def _hatch(build: dict[str, Any]) -> _Settings:
    for folder in _each(build.get("packages")):
        yield "root", str(folder).strip("/").rpartition("/")[0]
    for roots in (build.get("sources"), build.get("dev-mode-dirs")):
        yield from (("root", root) for root in _each(roots))
    moved = _table(build, "sources") | _table(build, "force-include")
    yield from _package_dir(
        {str(target).strip("/").replace("/", "."): source for source, target in moved.items()}
    )


def _ini(parser: configparser.ConfigParser) -> _Settings:
    def listed(section: str, key: str) -> list[str]:
        value = parser.get(section, key, fallback="") or ""
        return [part.strip() for part in re.split(r"\n" if "\n" in value else ",", value) if part]

    yield from (("name", name) for name in listed("metadata", "name"))
    pairs = (line.partition("=") for line in listed("options", "package_dir"))
    yield from _package_dir({name.strip(): folder.strip() for name, _, folder in pairs})
    yield from (("root", root) for root in listed("options.packages.find", "where"))
    yield from _needs(listed("options", "install_requires"))
    for section in ("pytest", "tool:pytest"):
        yield from (("root", root) for root in " ".join(listed(section, "pythonpath")).split())


def _setup_script(tree: ast.Module) -> _Settings:
    constants = {
        target.id: node.value
        for node in tree.body
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }

    def literal(node: ast.expr | None, depth: int = 0) -> Any:
        """None for each part that is computed."""
        match node:
            case ast.Constant():
                return node.value
            case ast.Name() if depth < 3:
                return literal(constants.get(node.id), depth + 1)
            case ast.List() | ast.Tuple() if depth < 3:
                return [literal(item, depth + 1) for item in node.elts]
            case ast.Dict() if depth < 3:
                pairs = zip(node.keys, node.values, strict=True)
                return {str(literal(k, depth + 1)): literal(v, depth + 1) for k, v in pairs}
            case ast.Call(func=ast.Name(id="dict")) if depth < 3:
                return {given.arg: literal(given.value, depth + 1) for given in node.keywords}
        return None

    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] == "setup":
            arguments: dict[str, Any] = {}
            for given in call.keywords:
                value = literal(given.value)
                arguments |= {given.arg: value} if given.arg else _table(value)
            yield "name", arguments.get("name") or ""
            yield from _package_dir(_table(arguments, "package_dir"))
            yield from _needs(arguments.get("install_requires"))


def _package_dir(folders: dict[str, Any]) -> _Settings:
    return ((f"package {name}" if name else "root", folder) for name, folder in folders.items())


def _needs(requirements: Any) -> _Settings:
    for requirement in map(str, _each(requirements)):
        if local := _LOCAL.search(requirement):
            yield "needs path", local[1]
        elif named := _REQUIRED.match(requirement):
            yield "needs", named[1]


def _table(value: Any, *keys: str) -> dict[str, Any]:
    """Empty for anything else: one odd setting must not cost the others."""
    for key in keys:
        value = _table(value).get(key)
    return value if isinstance(value, dict) else {}


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
