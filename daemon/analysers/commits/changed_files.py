"""What a commit did to the project's source files."""

import functools
import posixpath
from collections import Counter
from collections.abc import Iterable

import msgspec

from loregraph.events.support.wording import counted, first_few
from loregraph.events.types.observed import PathChange
from loregraph.projections.code.roles import role_of
from loregraph.projections.code.vendoring import doubtful_trees, is_worked_on, vendored_tree
from loregraph.projections.text.words import split_words, word_list

_CODE = word_list(
    """py pyi js jsx cjs mjs ts tsx cts mts go rs java kt kts scala rb php cs swift c h cpp hpp cxx
    hxx cc m mm ex exs lua dart vue svelte sh sql proto tf zig hs ml clj erl jl r pl"""
)
_MANIFESTS = word_list(
    """pyproject.toml setup.py setup.cfg requirements.txt package.json go.mod Gemfile Cargo.toml
    pom.xml build.gradle build.gradle.kts composer.json CMakeLists.txt Dockerfile compose.yml
    compose.yaml docker-compose.yml docker-compose.yaml"""
)
_FEWEST_IN_PACKAGE = 3


class ChangedFiles(msgspec.Struct, frozen=True):
    source: tuple[PathChange, ...]
    manifests: tuple[str, ...]
    others: tuple[str, ...]
    """Neither documents nor tests, such as settings."""

    def with_status(self, status: str) -> list[PathChange]:
        return [change for change in self.source if change.status == status]

    @property
    def reshaped(self) -> int:
        """How many source files came, went or moved."""
        return sum(change.status in "ADR" for change in self.source)

    def _moved_package(self) -> tuple[str, str] | None:
        """The folder that several files left, and the one that they went to."""
        moves = Counter(_folders(c.old_path or "", c.path) for c in self.with_status("R"))
        for (old, new), count in moves.most_common(1):
            if count >= _FEWEST_IN_PACKAGE and old != new:
                return old, new
        return None

    def central(self, message: str) -> list[str]:
        """Those that the message names first, then those that came or moved."""
        words = set(split_words(message[:2000]))

        def rank(change: PathChange) -> tuple[bool, bool, str]:
            stem = posixpath.splitext(posixpath.basename(change.path))[0]
            return not set(split_words(stem)) <= words, change.status not in "AR", change.path

        paths = [change.path for change in sorted(self.source, key=rank)]
        return [*paths, *self.manifests] or list(self.others)

    def described(self, message: str) -> str:
        """As in "added a.py and changed b.py"."""
        order = {path: number for number, path in enumerate(self.central(message))}
        parts = []
        for status, verb in (("R", "moved"), ("A", "added"), ("D", "deleted"), ("M", "changed")):
            changes = sorted(self.with_status(status), key=lambda change: order[change.path])
            names = [f"{c.old_path} to {c.path}" if c.old_path else c.path for c in changes]
            if status == "R" and (package := self._moved_package()):
                old, new = map(_folder_name, package)
                names = [f"{counted(len(names), 'source file')}, mostly from {old} to {new}"]
            if status == "M":
                names += self.manifests if self.source or self.manifests else self.others
            if names:
                parts.append(f"{verb} {first_few(names, 3)}")
        return "; ".join(parts)


def changed_files(changes: Iterable[PathChange]) -> ChangedFiles:
    source, manifests, others = [], [], []
    changes = list(changes)
    trees = doubtful_trees(change.path for change in changes if _kind_of(change.path)[1])
    own = {tree for tree, files in trees.items() if is_worked_on(tree, files, [changes])}
    for change in changes:
        kind, may_be_vendored = _kind_of(change.path)
        if not kind or (may_be_vendored and vendored_tree(change.path, own)):
            continue
        if kind == "manifest":
            manifests.append(change.path)
        elif kind == "source":
            source.append(change)
        else:
            others.append(change.path)
    return ChangedFiles(tuple(source), tuple(manifests), tuple(others))


@functools.lru_cache(maxsize=1 << 12)
def _kind_of(path: str) -> tuple[str, bool]:
    """Empty unless it is of the product; and whether its folder is named like a vendored one."""
    name = path.rpartition("/")[2]
    role = role_of(path, posixpath.splitext(name)[1][1:] in _CODE)
    is_product = role in ("source", "other", "tooling") or path in _MANIFESTS
    is_built = name.endswith(".min.js") or "/dist/" in f"/{path}"
    kind = "manifest" if name in _MANIFESTS or name.endswith(".csproj") else role
    return kind if is_product and not is_built else "", bool(vendored_tree(path, ()))


def _folder_name(folder: str) -> str:
    return f"{folder}/" if folder else "the root"


def _folders(old: str, new: str) -> tuple[str, str]:
    """Without the subfolders that moved along."""
    before, after = old.split("/")[:-1], new.split("/")[:-1]
    while len(before) > 1 and len(after) > 1 and before[-1] == after[-1]:
        del before[-1], after[-1]
    return "/".join(before), "/".join(after)
