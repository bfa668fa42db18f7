"""A folder of files that we keep up to date, among others that are not ours to touch."""

import contextlib
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

import msgspec

from loregraph.daemon.core.store_files import read_if_sound
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import read_limited, signature, write_atomically
from loregraph.events.support.manifest import Manifest, OwnFile, hash_of
from loregraph.events.support.paths import real_path


class ManagedFolder:
    def __init__(
        self,
        path: Path,
        manifest_file: Path,
        tracked: Callable[[], Collection[str]] = frozenset,
        stashed: Callable[[], Collection[str]] = frozenset,
    ) -> None:
        """`path` has no link in it when all is well. git is asked only before a change."""
        self.path, self._manifest_file = path, manifest_file
        self._tracked, self._stashed = tracked, stashed
        self.manifest = read_if_sound(manifest_file, Manifest) or Manifest()
        self._saved = msgspec.json.encode(self.manifest)

    def holds(self, name: str) -> bool:
        """Whether that file is still as we wrote it."""
        known = self.manifest.files.get(name)
        return known is not None and self._hash_now(name) == known.hash

    def read(self, name: str) -> str | None:
        return (self.path / name).read_text() if self.holds(name) else None

    def is_free(self, name: str) -> bool:
        file = self.path / name
        is_others = os.path.lexists(file) and not self.holds(name)
        return not (is_others or self._is_linked(name) or name in self._tracked())

    def match(
        self, wanted: Mapping[str, bytes], kept: Collection[str]
    ) -> tuple[list[str], list[str]]:
        """Returns the names that were written, and those that another's file is in the way of."""
        files, written, blocked = self.manifest.files, [], []
        try:
            for name in files.keys() - wanted.keys() - set(kept):
                if self._is_in_stash(name):
                    continue
                if self.holds(name) and self.is_free(name):
                    self._remove(name)
                del files[name]
            for name, content in wanted.items():
                file, digest = self.path / name, hash_of(content)
                if self._is_in_stash(name):
                    continue
                if self._hash_now(name) != digest:
                    if not self.is_free(name):
                        blocked.append(name)
                        continue
                    file.parent.mkdir(parents=True, exist_ok=True)
                    write_atomically(file, content)
                    written.append(name)
                files[name] = OwnFile(digest, signature(file))
        finally:
            self._save()
        return written, blocked

    def _is_in_stash(self, name: str) -> bool:
        return not os.path.lexists(self.path / name) and name in self._stashed()

    def _is_linked(self, name: str) -> bool:
        return real_path(self.path / name) != self.path / name

    def _hash_now(self, name: str) -> str | None:
        file, known = self.path / name, self.manifest.files.get(name)
        if known and known.signature == signature(file):
            return known.hash
        with contextlib.suppress(OSError, LoregraphError):
            if not self._is_linked(name):
                return hash_of(read_limited(file, limits.IMPORT_BYTES))
        return None

    def _remove(self, name: str) -> None:
        (self.path / name).unlink()
        with contextlib.suppress(OSError):
            (self.path / name).parent.rmdir()
            self.path.rmdir()

    def _save(self) -> None:
        manifest = self.manifest
        manifest.drawn = {name: of for name, of in manifest.drawn.items() if name in manifest.files}
        if (encoded := msgspec.json.encode(manifest)) != self._saved:
            self._manifest_file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._manifest_file, encoded)
            self._saved = encoded
