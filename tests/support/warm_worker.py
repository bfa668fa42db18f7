"""What a forked worker finds done: the imports, and the query of the tests' usual language."""

import gc

from loregraph.daemon.analysers.code import extract, reader
from loregraph.daemon.core import pool

extract.extract("", "python")
gc.freeze()

__all__ = ["pool", "reader"]
