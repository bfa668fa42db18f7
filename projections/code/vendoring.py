"""Which folders hold other people's code.

A name such as `vendor` only raises the question. The project's own way with the folder answers it.
"""

import re
from collections.abc import Container, Iterable, Iterator, Sequence

from loregraph.events.types.observed import PathChange

_INSTALLED = r"node_modules|bower_components|site-packages|\.venv|\.yarn"
_SUSPECT = r"_?vendor(?:ed)?|third[_-]?party|venv|pods"
# Ordinary words, unless a tool has left its receipt.
_ONLY_WITH_RECEIPT = ("venv", "pods")
_TREE = re.compile(rf"(?:^|/)(?:({_INSTALLED})|{_SUSPECT})(?=/)", re.IGNORECASE)
MENTION = re.compile(_SUSPECT.encode(), re.IGNORECASE)
"""Finds at least every path in a folder that may be the project's own."""

# What go, Composer, Cargo, CocoaPods, venv and Bundler leave in a folder that they fill.
_RECEIPT = re.compile(
    r"/(?:modules\.txt|autoload\.php|[^/]+/\.cargo-checksum\.json|Manifest\.lock|pyvenv\.cfg)$"
    r"|/bundle/ruby/"
)
_THEIRS = re.compile(r"(?:/(?:LICEN[CS]E|COPYING)[^/]*|/[Ll]icen[cs]e(?:\.txt|\.md)?|[.-]min\.js)$")
_IMPORT = re.compile(
    r"""(?m)^[ \t]*(?:from|import|use|using|require\w*|\#include)\b(?![^\n]*\bfrom ?["'])(.*)"""
    r"""|(?:\bfrom ?|\brequire\()["']([^"'\n]+)|^\t(?:\w+ )?"([\w./-]+)"$"""
)
_MOST_FILES_EDITED = 10


def vendor_trees(path: str) -> Iterator[str]:
    """The folders above `path` whose names suggest it, outermost first."""
    return (path[: found.end()] for found in _TREE.finditer(path))


def vendored_tree(path: str, own: Container[str]) -> str | None:
    """The outermost of those that is not among the project's `own`."""
    return next((tree for tree in vendor_trees(path) if tree not in own), None)


def doubtful_trees(paths: Iterable[str]) -> dict[str, list[str]]:
    """The files of each such folder that no package manager has filled."""
    trees: dict[str, list[str]] = {}
    for path in paths:
        for found in _TREE.finditer(path):
            if found[1]:
                break
            trees.setdefault(path[: found.end()], []).append(path)
    return {
        tree: sorted(files)
        for tree, files in trees.items()
        if not any(_RECEIPT.match(file, len(tree)) for file in files)
    }


def has_ordinary_name(tree: str) -> bool:
    return tree.rpartition("/")[2].lower() in _ONLY_WITH_RECEIPT


def looks_foreign(files: Iterable[str]) -> bool:
    """A licence of its own, or a minified build."""
    return any(map(_THEIRS.search, files))


def is_worked_on(tree: str, files: Sequence[str], commits: Iterable[Sequence[PathChange]]) -> bool:
    """Whether it is more often edited than copied in.

    The upgrade of a small library looks like an edit, so where one may lie, an edit counts
    only if it comes with one to the code outside.
    """
    is_foreign, edits, copies = looks_foreign(files), 0, 0
    for changes in commits:
        inside = [change for change in changes if change.path.startswith(tree + "/")]
        if not inside:
            continue
        is_edit = len(inside) <= _MOST_FILES_EDITED and any(c.status == "M" for c in inside)
        if is_edit and is_foreign:
            endings = {change.path.rpartition(".")[2] for change in inside} - {"txt", "md", "json"}
            is_edit = any(c.path.rpartition(".")[2] in endings for c in {*changes} - {*inside})
        edits += is_edit
        copies += not is_edit and (is_foreign or len(inside) > _MOST_FILES_EDITED)
    return edits > copies


def names_around(tree: str, code_paths: Iterable[str]) -> set[str]:
    """The modules and folders of code that lie beside it, or beside a folder above it."""
    above = tree.split("/")
    inside, outside = set(above), set()
    for path in code_paths:
        names = [*path.split("/")[:-1], path.rpartition("/")[2].partition(".")[0]]
        if path.startswith(tree + "/"):
            inside.update(names)
        else:
            outside.update([b for a, b in zip(above, names, strict=False) if a != b][:1])
    return outside - inside


def builds_on(names: set[str], texts: Iterable[str]) -> bool:
    """Whether a third of these files import one of `names`. Other people's code does not."""

    def imports_one(text: str) -> bool:
        spelt = " ".join(part for found in _IMPORT.findall(text) for part in found)
        return not names.isdisjoint(re.findall(r"[\w-]+", spelt))

    written = [text for text in texts if text.strip()]
    return 3 * sum(map(imports_one, written)) >= len(written) > 0
