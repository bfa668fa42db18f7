"""The verb that Claude Code's hooks run. Whatever happens, it ends soon, with status 0."""

import argparse
import signal
import sys
from typing import NoReturn

import msgspec

from loregraph.clients.cli.stdin import piped_text
from loregraph.clients.cli.verb import Invocation, Verb, print_json
from loregraph.clients.present.terminal import plain
from loregraph.clients.setup.agents.known import HOOK_EVENTS
from loregraph.events.support import limits
from loregraph.events.support.errors import explain

_MOST_S = 4.0


class _Late(BaseException):
    """Not an `Exception`, so that no retry on the way swallows it."""


def _give_up(*_: object) -> NoReturn:
    raise _Late


def _arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hook", choices=tuple(HOOK_EVENTS), help="its input is read from stdin")


def _hook(run: Invocation) -> int:
    from loregraph.clients.hooks import HookInput, context

    name, said = run.arguments.hook, ""
    signal.signal(signal.SIGALRM, _give_up)
    try:
        signal.setitimer(signal.ITIMER_REAL, min(_MOST_S, run.arguments.timeout))
        text = "" if sys.stdin.isatty() else piped_text(limits.REQUEST_BYTES, "")
        given = msgspec.json.decode(text or "{}", type=HookInput, strict=False)
        said = context(name, given, run.folder)
    except _Late:
        print("loregraph: no answer came in time.", file=sys.stderr)
    except Exception as cause:
        is_input = isinstance(cause, msgspec.DecodeError)
        why = f"This is not a hook's input: {cause}." if is_input else explain(cause)
        print(f"loregraph: {plain(why)}", file=sys.stderr)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    if said:
        output = {"hookEventName": HOOK_EVENTS[name], "additionalContext": said}
        print_json({"hookSpecificOutput": output})
    return 0


VERBS = {"hook": Verb("answer one of Claude Code's hooks", _hook, _arguments)}
