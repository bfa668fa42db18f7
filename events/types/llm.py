"""Merged into `events.types.runs`, and deleted once its importers are renamed."""

from loregraph.events.types.runs import LlmReplied as LlmReplied
