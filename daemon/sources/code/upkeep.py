"""Does for the code, while nothing else is going on, what a first query or edit would wait for."""

import gc

from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.sources.code.source import CodeSource


class Upkeep(Source):
    name = "upkeep"
    follows = (CodeSource,)
    pace = Pace(settle_s=0.5, every_s=3600)
    is_awaited = False
    gives_way = True

    def __init__(self, code: CodeSource) -> None:
        self._code = code

    def scan(self) -> None:
        self._code.tend(self.worker)
        # Or a query would pay for the first look at all that an index has made.
        gc.collect(1)
