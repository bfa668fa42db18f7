"""Which files are not the project's own, and why."""

import os
import re
from collections.abc import Iterable, Sequence

import msgspec

from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.settings import exclude_matcher
from loregraph.events.support.files import signature
from loregraph.events.support.paths import Project
from loregraph.projections.code.vendoring import vendored_tree
from loregraph.projections.search.documents import is_ours

VENDORED = "it is vendored"
_BY_NAME = {
    "it is another tool's data": r"^(?:\.ua|\.understand-anything|\.data)/",
    "it is generated": r"(?:^|/)(?:dist|\.ipynb_checkpoints)/|[.-]min\.(?:js|css)$"
    r"|\.(?:map|snap|pb\.(?:go|cc|h)|designer\.cs)$"
    r"|_pb2(?:_grpc)?\.pyi?$|\.lock$|(?:^|/)(?:package-lock\.json|pnpm-lock\.yaml|go\.sum)$",
    "it holds translations": r"\.pot?$",
    "it may hold secrets": r"(?:^|/)(?:[^/]*\.env|\.env(?:rc|\.(?!example|sample|template)[^/]+)"
    r"|id_(?:rsa|ed25519)|\.netrc)$"
    r"|\.(?:pem|key|p12)$",
    "it is not text": r"\.(?:png|jpe?g|gif|ico|svg|webp|pdf|mo"
    r"|zip|gz|jar|woff2?|ttf|eot|mp[34]|so|exe)$",
}
_SKIPPED = re.compile("|".join(f"({pattern})" for pattern in _BY_NAME.values()), re.IGNORECASE)
_MOST_VERDICTS = 100_000
_ATTRIBUTES = {b"linguist-vendored": VENDORED, b"linguist-generated": "it is generated"}


class Rules(msgspec.Struct, frozen=True):
    """All that a verdict depends on, besides its path."""

    excludes: tuple[str, ...]
    own_trees: frozenset[str]
    attribute_files: dict[str, tuple[int, ...]]
    """The signature of each."""


class Selection:
    """Remembers each path's verdict, which holds as long as its `rules` do."""

    def __init__(
        self,
        project: Project,
        excludes: Sequence[str],
        own_trees: frozenset[str],
        paths: Iterable[str] = (),
    ) -> None:
        """Each `.gitattributes` among `paths` is part of the rules."""
        self._project, self._excludes = project, exclude_matcher(tuple(excludes))
        self._verdicts: dict[str, str | None] = {}
        named = [path for path in paths if path.endswith(".gitattributes")]
        named.append(os.path.relpath(project.common_dir / "info/attributes", project.root))
        marks = {path: mark for path in named if (mark := signature(project.root / path))}
        self.rules = Rules(tuple(excludes), own_trees, marks)

    def skipped(self, paths: Iterable[str]) -> dict[str, str]:
        """The reason for each path that is left out."""
        paths = list(paths)
        if len(self._verdicts) > _MOST_VERDICTS:
            self._verdicts = {}
        if new := [path for path in paths if path not in self._verdicts]:
            marked = self._attributes(new)
            self._verdicts.update({path: self._verdict(path, marked) for path in new})
        return {path: reason for path in paths if (reason := self._verdicts[path])}

    def _verdict(self, path: str, marked: dict[str, str | None]) -> str | None:
        if is_ours(path):
            return "it is read as a chat or as knowledge"
        if self._excludes(path):
            return "the settings exclude it"
        if path in marked:
            return marked[path]
        if vendored_tree(path, self.rules.own_trees):
            return VENDORED
        found = _SKIPPED.search(path)
        return list(_BY_NAME)[(found.lastindex or 1) - 1] if found else None

    def _attributes(self, paths: list[str]) -> dict[str, str | None]:
        """What `.gitattributes` says, which can also clear a path that its name would rule out."""
        asked = b"\0".join(path.encode() for path in paths)
        command = f"-c core.attributesFile={os.devnull} check-attr -z --stdin"
        names = map(bytes.decode, _ATTRIBUTES)
        tokens = Git(self._project.root).entries(command, *names, stdin=asked)
        marked: dict[str, str | None] = {}
        for path, name, value in zip(tokens[::3], tokens[1::3], tokens[2::3], strict=False):
            if value in (b"set", b"true"):
                marked[decode_name(path)] = _ATTRIBUTES[name]
            elif value != b"unspecified":
                marked.setdefault(decode_name(path), None)
        return marked
