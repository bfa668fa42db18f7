"""The LLM as one run sees it: a chain of providers, a budget, and replies that are reused."""

from collections.abc import Callable
from typing import TypeVar

import msgspec
import pydantic

from loregraph.daemon.ledger import Ledger
from loregraph.daemon.settings import Settings

Reply = TypeVar("Reply", bound=pydantic.BaseModel)


class Prompt(msgspec.Struct, frozen=True):
    instructions: str
    material: object
    """The user's own text. It is sent as JSON, apart from the instructions."""
    private: bool


class Llm:
    """Any thread may use it."""

    calls = 0
    """Prompts that were sent or, in a dry run, would be."""
    allows_private = False
    is_spent = False
    """The budget is used up, or every provider has been given up on."""

    @property
    def failures(self) -> list[str]:
        """What the user should know of, each with its cause and remedy."""
        return []

    def ask(self, prompt: Prompt, shape: type[Reply]) -> Reply | None:
        """None if no valid reply is to be had, or the prompt may not be sent."""
        return None

    def embed(self, texts: list[str], *, private: bool) -> list[list[float]] | None:
        """None unless the settings name a provider's embedding model."""
        return None


def open_llm(
    settings: Settings, ledger: Ledger, check_cancelled: Callable[[], None], *, is_dry: bool
) -> Llm | None:
    return None
