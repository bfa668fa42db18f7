"""What a verb is made of, and the arguments that verbs share."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import msgspec

from loregraph.clients.cli.progress import Bars
from loregraph.clients.client.client import DEFAULT_TIMEOUT_S, Client
from loregraph.events.support import limits
from loregraph.events.support.control_characters import inert_json


class Invocation:
    """One run of the program: its arguments, and the way to its daemon and its user."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.folder = Path(arguments.folder)
        self.bars = Bars(wanted=not arguments.json)

    def client(self) -> Client:
        return Client(self.folder, timeout=self.arguments.timeout, on_progress=self.bars.show)

    @property
    def moment(self) -> dict[str, Any]:
        return {"as_of": self.arguments.as_of, "at": self.arguments.at}

    def show(self, reply: Any, render: Callable[[Any], Iterable[str]]) -> int:
        """Print a reply, and return the exit status that it calls for."""
        self.bars.close()
        if self.arguments.json:
            print_json(reply)
        elif text := "\n".join(render(reply)).rstrip("\n"):
            print(text, flush=True)
        return 0 if getattr(reply, "ok", True) else 1


class Verb(msgspec.Struct, frozen=True):
    help: str
    run: Callable[[Invocation], int]
    add_arguments: Callable[[argparse.ArgumentParser], object] = lambda _: None


def print_json(value: object) -> None:
    sys.stdout.buffer.write(inert_json(msgspec.json.encode(value)) + b"\n")
    sys.stdout.buffer.flush()


def whole_number(least: int, most: int = 2**62) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isascii() and text.isdigit() and least <= int(text[:30]) <= most):
            span = f"from {least} to {most}" if most < 2**62 else f"of {least} or more"
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number {span}")
        return int(text)

    return parse


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    # With no default, a verb's parser leaves alone what was given before the verb.
    common = parser.add_argument_group("common options", argument_default=argparse.SUPPRESS)
    common.add_argument("-C", dest="folder", metavar="DIR", help="run as if started in DIR")
    common.add_argument("--json", action="store_true", help="print one JSON object")
    common.add_argument(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help=f"how long the daemon may stay silent (default: {DEFAULT_TIMEOUT_S:g})",
    )


def _seconds(text: str) -> float:
    try:
        if (seconds := float(text)) > 0:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")


def add_limit_argument(parser: argparse.ArgumentParser, default: int) -> None:
    parser.add_argument(
        "--limit",
        type=whole_number(1, limits.RESULTS),
        default=default,
        metavar="N",
        help=f"at most this many results (default: {default})",
    )


def add_query_arguments(parser: argparse.ArgumentParser, default_limit: int = 10) -> None:
    add_limit_argument(parser, default_limit)
    moment = parser.add_mutually_exclusive_group()
    moment.add_argument("--as-of", metavar="DATE|REV", help="the project as it was then")
    moment.add_argument("--at", metavar="POSITION|DATE", help="exactly what this log held then")


def add_repeatable(parser: argparse.ArgumentParser, option: str, metavar: str, about: str) -> None:
    parser.add_argument(option, action="append", metavar=metavar, help=f"{about}; repeatable")
