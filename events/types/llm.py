"""Derived events: what an LLM replied."""

from typing import Any

from loregraph.events.types.base import Event
from loregraph.events.types.fields import Id


class LlmReplied(Event, frozen=True, tag="llm.replied"):
    prompt_hash: Id
    provider: str
    model: str
    reply: Any
    """As validated. It is not one text, so that masking a secret in it leaves it readable."""
    tokens: int

    def quotes(self) -> bool:
        return True
