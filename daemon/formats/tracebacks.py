"""Goes when its last user imports from `junit`."""

from loregraph.daemon.formats.junit import without_values

__all__ = ["without_values"]
