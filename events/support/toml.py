"""Merged into `events.support.parsing`, and deleted once its importers are renamed."""

from loregraph.events.support.parsing import parse_toml as parse_toml
