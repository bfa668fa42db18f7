"""Merged into `events.support.dates`, and deleted once its importers are renamed."""

from loregraph.events.support.dates import LAST_MS as LAST_MS
from loregraph.events.support.dates import iso as iso
from loregraph.events.support.dates import iso_or_none as iso_or_none
