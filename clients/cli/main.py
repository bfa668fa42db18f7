"""Parses the command line, runs the verb, and turns every failure into one message."""

import argparse
import contextlib
import functools
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from loregraph import __version__
from loregraph.clients.cli import analysing, asking, auditing, hooking, knowing, organising, running
from loregraph.clients.cli.verb import Invocation, Verb, add_common_arguments, print_json
from loregraph.clients.client.client import DEFAULT_TIMEOUT_S
from loregraph.clients.present.terminal import plain, styled
from loregraph.events.support.errors import LoregraphError, explain

_USAGE_CODES = ("usage", "bad_request")
_INTERRUPTED_STATUS = 130


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Left to find the width itself, a formatter loads `shutil` and three compressors.
        formatter = functools.partial(argparse.HelpFormatter, width=_help_width())
        super().__init__(**options, formatter_class=formatter)

    def error(self, message: str) -> NoReturn:
        raise LoregraphError("usage", f"{message}. See `{self.prog} --help`.")


@functools.cache
def _help_width() -> int:
    try:
        return (os.get_terminal_size().columns or 80) - 2
    except OSError:
        return 78


def _completion_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh"))


def _completion(run: Invocation) -> int:
    import shtab

    script = shtab.complete(build_parser(list(VERBS)), run.arguments.shell)
    return run.show({"script": script}, lambda _: [script])


VERBS = {
    **running.VERBS,
    **analysing.VERBS,
    **asking.VERBS,
    **knowing.VERBS,
    **auditing.VERBS,
    **organising.VERBS,
    **hooking.VERBS,
    "completion": Verb("print a shell's completion script", _completion, _completion_arguments),
}


def build_parser(mentioned: Sequence[str]) -> argparse.ArgumentParser:
    """Only the verbs that are `mentioned` get their arguments, which saves start-up time."""
    parser = _Parser(
        prog="loregraph",
        description="A repository's memory. Start with `loregraph init`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"loregraph {__version__}")
    add_common_arguments(parser)
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for name, verb in VERBS.items():
        sub = verbs.add_parser(
            name,
            help=verb.help,
            description=f"{verb.help[0].upper()}{verb.help[1:]}.",
            add_help=name in mentioned,
            allow_abbrev=False,
        )
        if name in mentioned:
            verb.add_arguments(sub)
            add_common_arguments(sub)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    options = words[: words.index("--")] if "--" in words else words
    given = argparse.Namespace(folder=".", json="--json" in options, timeout=DEFAULT_TIMEOUT_S)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")
    try:
        build_parser(words).parse_args(words or ["--help"], given)
        run = Invocation(given)
        try:
            return VERBS[given.verb].run(run)
        finally:
            run.bars.close()
    except KeyboardInterrupt:
        return _INTERRUPTED_STATUS
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`; Python would complain at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as cause:
        return _report(explain(cause), as_json=given.json)


def entry() -> NoReturn:
    """The `loregraph` program."""
    status = main()
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # Taking the interpreter apart in good order would cost as much as the query did.
    os._exit(status)


def _report(error: LoregraphError, *, as_json: bool) -> int:
    if as_json:
        message = error.message.encode(errors="replace").decode()
        print_json({"error": {"code": error.code, "message": message}})
    else:
        print(f"{styled('loregraph:', 'red', sys.stderr)} {plain(error)}", file=sys.stderr)
    return 2 if error.code in _USAGE_CODES else 1
