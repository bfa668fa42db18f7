"""Finds the files that may use some code though no edge says so. It reads the unparsed ones."""

import contextlib
import functools
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.daemon.sources.code.selection import VENDORED
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited, signature
from loregraph.events.support.paths import Project
from loregraph.events.support.wording import first_few
from loregraph.projections.code.vendoring import doubtful_trees, looks_foreign
from loregraph.projections.queries.code.targets import Used
from loregraph.projections.queries.code.unread import Sought, possible_hiders, trace
from loregraph.projections.view import View

# A build file that lists `Cart.swift` does not use the class.
_WORD = re.compile(r"[\w$]++(?!\.(?:swift|kt|java|cs|cpp|cc)\b)")
# Up to here, looking for each name is quicker than listing a file's words.
_FEW_NAMES = 30
_MOST_KEPT_WORDS = 2_000_000

_Words = Sequence[int]
"""Their hashes, sorted, which take a tenth of the room."""


class HiddenUsers:
    """Keeps the words of the files that it last looked at, as far as there is room."""

    def __init__(self, code: CodeSource, ledger: Ledger) -> None:
        self._code, self._ledger = code, ledger
        self._signatures = (-1, functools.cache(signature))
        """They hold until the code is scanned again, which any edit brings about."""
        self._kept: dict[object, _Words] = {}
        """By the file's blob or signature."""

    def of(self, project: Project, view: View, used: Sequence[Used]) -> dict[str, str]:
        """What to say of each. `used` has files, with the symbols meant or None for all."""
        with self._ledger.reading():
            traces = [trace(view.code, *one) for one in used]
            hiders, blobs = _hiders_in(view), None if view.is_now else _blobs(view)
        found = {path: why for _, unbound in traces for path, why in unbound.items()}
        return found | self.find(project, hiders, [sought for sought, _ in traces], blobs)

    def find(
        self,
        project: Project,
        hiders: Mapping[str, str],
        sought: Sequence[Sought],
        blobs: Mapping[str, str] | None,
    ) -> dict[str, str]:
        """What to say of each hider that has the names. With no `blobs`, the disk is read."""
        names, found = {name for one in sought for name in one.names}, {}
        hashes = {word: hash(word) for word in (*names, *(one.module for one in sought))}
        for path, words in self._words(project, list(hiders), names, blobs) if names else ():
            held = frozenset(word for word, hashed in hashes.items() if _has(words, hashed))
            if held and (used := [name for one in sought for name in one.used_among(held)]):
                mentions = first_few(list(dict.fromkeys(used)))
                found[path] = f"it mentions {mentions}, and {hiders[path]}"
        return found

    def _words(
        self, project: Project, paths: list[str], names: set[str], blobs: Mapping[str, str] | None
    ) -> Iterator[tuple[str, _Words]]:
        """Of each file that may have one of the names."""
        if self._signatures[0] != (scans := self._code.worker.scans):
            self._signatures = (scans, functools.cache(signature))
        root, former, signature_of = str(project.root), self._kept, self._signatures[1]
        versions: dict[str, object] = {
            path: blobs[path] if blobs else signature_of(f"{root}/{path}") for path in paths
        }
        kept = {version: former[version] for version in versions.values() if version in former}
        yield from ((path, kept[version]) for path, version in versions.items() if version in kept)
        room = _MOST_KEPT_WORDS - sum(map(len, kept.values()))
        unread = [path for path, version in versions.items() if version and version not in kept]
        for path, raw in _contents(project, unread, blobs):
            text = "" if "\0" in (text := decode_text(raw))[:8000] else text
            if room > 0 or len(names) > _FEW_NAMES or any(name in text for name in names):
                yield path, (words := array("q", sorted(map(hash, set(_WORD.findall(text))))))
                if (room := room - len(words)) > 0:
                    kept[versions[path]] = words
        self._kept = kept


def _has(words: _Words, hashed: int) -> bool:
    at = bisect_left(words, hashed)
    return at < len(words) and words[at] == hashed


def _contents(
    project: Project, paths: list[str], blobs: Mapping[str, str] | None
) -> Iterator[tuple[str, bytes]]:
    root, limit = project.root, limits.IMPORT_BYTES
    if blobs is not None:
        stored = zip(paths, read_blobs(Git(root), [blobs[p] for p in paths], limit), strict=True)
        yield from ((path, raw) for path, (_, raw) in stored if isinstance(raw, bytes))
        return
    for path in paths:
        with contextlib.suppress(OSError, LoregraphError):
            yield path, read_limited(root / path, limit, within=root)


def _blobs(view: View) -> dict[str, str]:
    indexed = {path: key.partition(":")[0] for path, key in view.code.keys.items()}
    return {**(view.as_of.files if view.as_of else {}), **indexed}


def _hiders_in(view: View) -> dict[str, str]:
    """The files in which a use would be in no edge, each with the reason."""

    def listed() -> dict[str, str]:
        skipped = view.unindexed()
        hiders = possible_hiders(view.code, skipped)
        # What is surely other people's code does not call ours, and there may be much of it.
        trees = doubtful_trees(skipped).values()
        unsure = {path for files in trees if not looks_foreign(files) for path in files}
        return {path: why for path, why in hiders.items() if why != VENDORED or path in unsure}

    return view.code.cached("hiders", listed) if view.is_now else listed()
