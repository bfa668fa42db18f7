"""Parses the command line, runs the verb, and turns every failure into one message."""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NoReturn

from loregraph.clients.cli import local_verbs, org, wrapped_requests
from loregraph.clients.cli.invocation import Command, Invocation, print_json
from loregraph.clients.cli.parser import build_parser, verb_given
from loregraph.clients.client.client import DEFAULT_TIMEOUT_S
from loregraph.clients.present.terminal import plain, styled
from loregraph.events.requests.base import Request
from loregraph.events.requests.verb import Argument, HelpGroup, Verb
from loregraph.events.support.errors import LoregraphError, explain

_USAGE_CODES = ("usage", "bad_request")
_INTERRUPTED_STATUS = 130


class Completion(Verb, frozen=True):
    """Print a shell's completion script."""

    op = "completion"
    group = HelpGroup.SETUP

    shell: Annotated[Literal["bash", "zsh", "fish", "tcsh"], Argument("The shell that you use.")]


def _completion(run: Invocation, given: Completion) -> int:
    import shtab

    script = shtab.complete(build_parser(VERBS, mentioned=VERBS), given.shell)
    if run.as_json:
        print_json({"script": script})
    else:
        print(script)
    return 0


# A command with logic of its own takes the place of its request's plain one.
_COMMANDS = [
    # The client has loaded every subject but the viewer's, which would only cost time.
    *(Command(kind) for kind in Request.loaded() if kind.group),
    *wrapped_requests.COMMANDS,
    *local_verbs.COMMANDS,
    org.COMMAND,
    Command(Completion, _completion),
]
VERBS = {command.kind.op: command for command in _COMMANDS}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    options = words[: words.index("--")] if "--" in words else words
    given = argparse.Namespace(folder=".", json="--json" in options, timeout=DEFAULT_TIMEOUT_S)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")
    try:
        build_parser(VERBS, words).parse_args(words, given)
        run = Invocation(Path(given.folder), given.timeout, as_json=given.json)
        try:
            return VERBS[given.verb].run(run, verb_given(given))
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
        print_json(error.as_reply())
    else:
        print(f"{styled('loregraph:', 'red', sys.stderr)} {plain(error)}", file=sys.stderr)
    return 2 if error.code in _USAGE_CODES else 1
