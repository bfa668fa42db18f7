"""One checkout's code and what its last scan found, and a copy of that for the next start."""

import zlib

import msgspec

from loregraph import __version__
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.sources.code.overlay import Overlay
from loregraph.daemon.sources.code.parsed_files import ParsedFiles
from loregraph.daemon.sources.code.selection import Selection
from loregraph.projections.code.file_history import FileHistory, SavedFileHistory
from loregraph.projections.code.linking.linker import FoundLinks
from loregraph.projections.code.view import CodeView

# Any release may link otherwise.
_HEADER = f"loregraph code view 3 {__version__}\n".encode()


class Workspace(msgspec.Struct):
    view: CodeView
    file_history: FileHistory
    last_erasure: int
    """It was read under the rules up to this one."""
    selection: Selection | None = None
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
    keys: dict[str, str]
    links: FoundLinks
    layer_names: dict[str, str]
    drift: int
    past: SavedFileHistory | None


class SavedWorkspaces:
    """They lie among the parsed files, so that an erasure removes them with those."""

    def __init__(self, ledger: Ledger, indexer: Indexer, library: ParsedFiles) -> None:
        self._ledger, self._indexer, self._library = ledger, indexer, library

    def load(self, checkout: str) -> Workspace:
        """An empty one if none was saved. A scan then brings it up to date."""
        space = Workspace(CodeView(), FileHistory(), self._ledger.state.last_erasure)
        if (saved := self._read(f"/view/{checkout}")) is None:
            return space
        contents = self._library.cached(saved.keys.values())
        if contents.keys() >= set(saved.keys.values()):
            files = {path: (key, contents[key]) for path, key in saved.keys.items()}
            space.view = CodeView.resumed(files, saved.links)
            space.view.layer_names, space.view.drift = saved.layer_names, saved.drift
        if saved.past and not self._ledger.state.history.partial:
            space.file_history = FileHistory.resumed(saved.past)
        return space

    def save(self, checkout: str, space: Workspace) -> None:
        with self._ledger.reading():
            state, view, unsaved = self._ledger.state, space.view, space.unsaved
            links, past = (
                view.links.found(),
                space.file_history.saved() if space.file_history.is_whole else None,
            )
            saved = _Saved(
                state.position, state.chain, view.keys, links, view.layer_names, view.drift, past
            )
            body = msgspec.msgpack.encode(saved)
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
