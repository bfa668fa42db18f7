"""One run of the program: the way to its daemon, its input and its output."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from loregraph.clients.api import Client
from loregraph.clients.cli.progress import Bars
from loregraph.clients.present.catalog import page_for
from loregraph.clients.present.page import Page
from loregraph.clients.present.terminal import draw
from loregraph.events.requests.base import Request
from loregraph.events.requests.verb import Verb
from loregraph.events.support.control_characters import inert_json
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.limits import MB

# UTF-16 takes this many bytes for what UTF-8 says in one.
_WIDEST = 2


class Invocation:
    def __init__(self, folder: Path, timeout_s: float, *, as_json: bool) -> None:
        self.folder, self.timeout_s, self.as_json = folder, timeout_s, as_json
        self.bars = Bars(wanted=not as_json)

    def client(self) -> Client:
        return Client(self.folder, timeout=self.timeout_s, on_progress=self.bars.show)

    def ask(self, request: Request) -> int:
        """All that most verbs do."""
        return self.show(self.client().call(request), request)

    def show(self, reply: object, page: Page | Request) -> int:
        """Print a reply, as this page or that request's, and return the exit status."""
        self.bars.close()
        if self.as_json:
            print_json(reply)
        elif text := draw(page if isinstance(page, Page) else page_for(page, reply)):
            print(text, flush=True)
        return 0 if getattr(reply, "ok", True) else 1


class Command(msgspec.Struct, frozen=True):
    """A verb of the command line."""

    kind: type[Verb]
    run: Callable[[Invocation, Any], int] = Invocation.ask
    """Is given the `kind` that the arguments make, and returns the exit status."""
    actions: dict[str, type[Verb]] = {}
    """If there are any, the verb's next word chooses which of them is made."""


def print_json(value: object) -> None:
    sys.stdout.buffer.write(inert_json(msgspec.json.encode(value)) + b"\n")
    sys.stdout.buffer.flush()


def piped_text(limit_bytes: int, remedy: str = "") -> str:
    """What `-` means. The limit is on the text, so that it is the same in every encoding."""
    from loregraph.events.support.files import decode_text

    most = _WIDEST * (limit_bytes + 1)
    raw = sys.stdin.buffer.read(most + 1) if sys.stdin else b""
    if len(raw) > most or len((text := decode_text(raw)).encode()) > limit_bytes:
        raise LoregraphError(
            "too_large", f"Standard input is over the limit of {limit_bytes // MB} MB. {remedy}"
        )
    return text
