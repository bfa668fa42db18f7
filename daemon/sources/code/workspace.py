"""One checkout's code and what its last scan found, and a copy of that for the next start."""

import zlib

import msgspec

from loregraph import __version__
from loregraph.daemon.analysers.code.languages import ANALYSER_VERSION
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.sources.code.overlay import Overlay
from loregraph.daemon.sources.code.parsed_files import ParsedFiles
from loregraph.daemon.sources.code.selection import Rules, Selection
from loregraph.projections.code.file_history import FileHistory, SavedFileHistory
from loregraph.projections.code.view import CodeView, SavedView, differing
from loregraph.projections.support.lazy import as_stored

# Any release may link otherwise.
_HEADER = f"loregraph code view 6 {__version__} {ANALYSER_VERSION}\n".encode()
_encode = msgspec.msgpack.Encoder(enc_hook=as_stored).encode


class Workspace(msgspec.Struct):
    view: CodeView
    file_history: FileHistory
    last_erasure: int
    """It was read under the rules up to this one."""
    selection: Selection | None = None
    rules: Rules | None = None
    """Those that its files were selected by."""
    own_trees: frozenset[str] = frozenset()
    """The folders that are vendored only by name."""
    own_trees_at: tuple[str | None, int] | None = None
    """The head and the number of commits that they were found for."""
    blobs: dict[str, str] = {}
    """HEAD's files."""
    overlay: Overlay = msgspec.field(default_factory=Overlay)
    unread: set[str] = set()
    """The paths that are still to be read, or whose content could not be had."""
    unsaved: int = 0
    """Files and commits that its saved copy lacks."""


class _Saved(msgspec.Struct, frozen=True):
    position: int
    chain: bytes
    view: SavedView
    past: SavedFileHistory | None
    rules: Rules | None
    own_trees: frozenset[str]
    own_trees_at: tuple[str | None, int] | None
    blobs: dict[str, str]
    unread: set[str]


class SavedWorkspaces:
    """They lie among the parsed files, so that an erasure removes them with those."""

    def __init__(self, ledger: Ledger, indexer: Indexer, library: ParsedFiles) -> None:
        self._ledger, self._indexer, self._library = ledger, indexer, library

    def load(self, checkout: str) -> Workspace:
        """An empty one if none was saved. A scan then brings it up to date."""
        space = Workspace(CodeView(), FileHistory(), self._ledger.state.last_erasure)
        if (saved := self._read(f"/view/{checkout}")) is None:
            return space
        if (files := self._library.unopened(saved.view.keys)) is not None:
            space.view = CodeView.loaded(saved.view, files)
            space.rules, space.blobs = saved.rules, saved.blobs
            space.own_trees, space.own_trees_at = saved.own_trees, saved.own_trees_at
            # After a kill, the log may be ahead of it.
            logged = self._ledger.state.code.of(checkout).files
            space.unread = saved.unread | differing(saved.view.keys, logged)
        if saved.past and not self._ledger.state.history.partial:
            space.file_history = FileHistory.resumed(saved.past)
        return space

    def save(self, checkout: str, space: Workspace) -> None:
        with self._ledger.reading():
            state, past, unsaved = self._ledger.state, space.file_history, space.unsaved
            saved = _Saved(
                state.position,
                state.chain,
                space.view.saved(),
                past.saved() if past.is_whole else None,
                space.rules,
                space.own_trees,
                space.own_trees_at,
                space.blobs,
                # Read last, as a scan notes what is unread before it changes the others.
                {*space.unread, *space.overlay.keys, *space.overlay.skipped},
            )
            body = _encode(saved)
        self._write(checkout, _HEADER + zlib.crc32(body).to_bytes(4) + body)
        space.unsaved -= unsaved

    def drop(self, checkout: str) -> None:
        self._write(checkout, b"")

    def _write(self, checkout: str, raw: bytes) -> None:
        self._indexer.write(lambda index: index.keep(f"/view/{checkout}", raw))

    def _read(self, key: str) -> _Saved | None:
        """It is a cache: None on any doubt."""
        raw = self._indexer.write(lambda index: index.contents([key])).get(key, b"")
        body = memoryview(raw)[len(_HEADER) + 4 :]
        if not raw.startswith(_HEADER + zlib.crc32(body).to_bytes(4)):
            return None
        try:
            saved = msgspec.msgpack.decode(body, type=_Saved)
        except msgspec.DecodeError:
            return None
        return saved if self._ledger.log.chain_at(saved.position) == saved.chain else None
