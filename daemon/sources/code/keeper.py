"""Saves each checkout's view in the cache, and gives it back after a restart."""

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.sources.code.library import Library
from loregraph.daemon.sources.code.workspace import Workspace
from loregraph.projections.code.file_history import Past
from loregraph.projections.code.view import CodeView


class Keeper:
    """They lie among the parsed files, so that an erasure removes them with those."""

    def __init__(self, ledger: Ledger, indexer: Indexer, library: Library) -> None:
        self._ledger, self._indexer, self._library = ledger, indexer, library

    def load(self, checkout: str) -> Workspace:
        """An empty one if none was saved. A scan then brings it up to date."""
        space, key = Workspace(CodeView(), Past()), _key(checkout)
        if not (raw := self._indexer.write(lambda index: index.contents([key])).get(key)):
            return space
        from loregraph.projections.code.saved import decode_view

        if (saved := decode_view(raw, self._ledger.log)) is None:
            return space
        contents = self._library.cached(saved.keys.values())
        if contents.keys() >= set(saved.keys.values()):
            space.view.update({path: (key, contents[key]) for path, key in saved.keys.items()})
            space.view.adopt_links(saved.links)
            space.view.layer_names, space.view.drift = saved.layer_names, saved.drift
        if saved.past and not self._ledger.state.history.partial:
            space.past = Past.resumed(saved.past)
        return space

    def save(self, checkout: str, space: Workspace) -> None:
        from loregraph.projections.code.saved import SavedView, encode_view

        view, ledger = space.view, self._ledger
        with ledger.reading():
            past = space.past.saved() if space.past.is_whole else None
            raw = encode_view(
                SavedView(
                    *(ledger.state.position, ledger.state.chain, view.keys, view.links.found()),
                    *(view.layer_names, view.drift, past),
                )
            )
            unsaved = space.unsaved
        self._indexer.write(lambda index: index.keep(_key(checkout), raw))
        space.unsaved -= unsaved

    def drop(self, checkout: str) -> None:
        self._indexer.write(lambda index: index.keep(_key(checkout), b""))


def _key(checkout: str) -> str:
    return f"/view/{checkout}"
