"""Derived events: what an LLM replied."""

from typing import Any

from loregraph.events.base import Event


class LlmReplied(Event, frozen=True, tag="llm.replied"):
    prompt_hash: str
    provider: str
    model: str
    reply: Any
    """As validated. It is not one text, so that masking a secret in it leaves it readable."""
    tokens: int
