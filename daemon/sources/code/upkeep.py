"""Does for the code, while nothing else is going on, what a first query or edit would wait for."""

import contextlib
import gc

from loregraph.daemon.core.indexer import Indexer, IndexUnfit
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.heap import trim_heap
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.code.workspace import Workspace
from loregraph.projections.code.layers import layer_of

_WORTH_SAVING = 200
_FILES_A_LOCK = 50


class Upkeep(Source):
    name = "upkeep"
    follows = (CodeSource,)
    pace = Pace(settle_s=0.5, every_s=3600)
    is_awaited = False
    gives_way = True

    def __init__(self, code: CodeSource, ledger: Ledger, indexer: Indexer) -> None:
        self._code, self._ledger, self._indexer = code, ledger, indexer

    def scan(self) -> None:
        if not self._code.has_answers:
            return  # A restart's first answers go ahead.
        self._indexer.check_after_kill()
        self._code.library.stand_by()
        with contextlib.suppress(IndexUnfit):
            self._indexer.read(lambda index: index.prepare_ranking())
        for space in self._code.workspaces.values():
            view, is_left = space.view, True
            while is_left:
                self.worker.check_stopping()
                with self._ledger.reading():
                    is_left = view.links.prepare(_FILES_A_LOCK)
            with self._ledger.reading():
                sources = (path for path in view.tree.under(".") if view.role(path) == "source")
                layer_of(view, next(sources, ""))
            self._prepare_ranking(space)
        self._code.save(_WORTH_SAVING)
        while self._indexer.write(lambda index: index.compact()):
            self.worker.check_stopping()
        # Or a query would pay for the first look at all that an index has made.
        # A whole collection is slow, and only worth it for a view that a cycle keeps alive.
        gc.collect(2 if self._code.others.has_strays else 1)
        trim_heap()

    def _prepare_ranking(self, space: Workspace) -> None:
        # numpy is slow to load, and a restart needs none.
        from loregraph.projections.code.companions.ranker import Ranker
        from loregraph.projections.code.companions.replay import Replay

        self.worker.check_stopping()
        with self._ledger.reading():
            past = space.file_history
            Ranker(space.view, past)
            replay, former = Replay.of(past), past.fit
        replay.weights(past)
        space.unsaved += past.fit is not former
