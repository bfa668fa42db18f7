"""Merged into `events.support.parsing`, and deleted once its importers are renamed."""

from loregraph.events.support.parsing import as_boolean as as_boolean
from loregraph.events.support.parsing import as_number as as_number
