"""What can be done with one thing of ours in a config: the server, the hooks or a plugin."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from loregraph.clients.setup.agents import command
from loregraph.events.requests.verb import ToolSet


class Wanted(NamedTuple):
    root: Path
    launcher: list[str]
    """The words that start this loregraph."""
    tools: ToolSet | None = None
    """None keeps an earlier choice, and is otherwise `core`."""

    def mended(self, program: Any) -> Any:
        """A program that is there stays; only the path of a lost install is replaced."""
        is_lost = command.is_loregraph(program) and command.is_missing(program, self.root)
        return self.launcher[0] if is_lost and len(self.launcher) == 1 else program


class Found(NamedTuple):
    program: object
    is_ours: bool = True
    """If not, it has our name, but runs something of the user's own."""


class Part(Protocol):
    name: str

    def split(self, text: str) -> tuple[object, Found | None]:
        """All else that the text says, and this part. Raises ValueError with the cause."""

    def written(self, text: str, wanted: Wanted) -> str:
        """With this part added, or brought up to date."""

    def removed(self, text: str) -> str: ...

    def by_hand(self, wanted: Wanted) -> str: ...


def with_table(text: str, parse: Callable[[str], Any], key: str) -> tuple[Any, dict[str, Any]]:
    """The document, and its table of that name. One that is absent equals one that is empty."""
    if not isinstance(document := parse(text), dict):
        raise ValueError("it is not an object")
    if not isinstance(table := document.setdefault(key, {}), dict):
        raise ValueError(f'its "{key}" is not an object')
    return document, table
