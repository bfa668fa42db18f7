"""Verbs whose work is done in this process: setting up, and serving."""

import contextlib
import os
import signal
import sys
from typing import Annotated, Literal, NoReturn, cast

import msgspec

from loregraph.clients.api import Client, DaemonAction
from loregraph.clients.cli.invocation import Command, Invocation, piped_text, print_json
from loregraph.clients.present import daemon as pages
from loregraph.clients.present.terminal import plain
from loregraph.clients.setup.agents.known import AGENTS
from loregraph.events.replies import Viewing
from loregraph.events.requests.base import Texts
from loregraph.events.requests.verb import Argument, HelpGroup, Option, ToolSet, Verb
from loregraph.events.requests.workflows import Init
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, explain

_MOST_HOOK_S = 4.0


class SetUp(Init, frozen=True):
    undo: Annotated[
        bool, Option("Take back what init set up. Knowledge stays.", one_of="direction")
    ] = False
    agent: Annotated[
        Texts,
        Option(
            "Add the MCP server and the hooks to this agent's project config.",
            choices=tuple(AGENTS),
        ),
    ] = ()
    tools: Annotated[
        ToolSet | None, Option("With --agent: the tools that the server lists. Default: core.")
    ] = None
    purge: Annotated[
        bool, Option("With --undo: also delete the store, and all knowledge that is not committed.")
    ] = False
    yes: Annotated[bool, Option("With --purge: do it. It cannot be undone.")] = False


def _init(run: Invocation, given: SetUp) -> int:
    reply = run.client().init(**msgspec.structs.asdict(given))
    return run.show(reply, pages.daemon(reply) if given.undo else Init())


class Doctor(Verb, frozen=True):
    """Check git, the log, the socket, the watches, the model and agents."""

    op = "doctor"
    group = HelpGroup.SETUP

    repair: Annotated[
        bool, Option("Set a damaged log aside, save what can be read, and rebuild the rest.")
    ] = False


def _doctor(run: Invocation, given: Doctor) -> int:
    diagnosis = run.client().doctor(repair=given.repair)
    return run.show(diagnosis, pages.doctor(diagnosis, repair=given.repair))


class ManageDaemon(Verb, frozen=True):
    """Start, stop or install the daemon."""

    op = "daemon"
    group = HelpGroup.SETUP

    action: Annotated[
        Literal[DaemonAction, "run"],
        Argument("`run` stays in the foreground; `install` sets up a systemd user unit."),
    ]
    replace: Annotated[bool, Option("With `run`: stop a running daemon first.")] = False
    all: Annotated[bool, Option("With `status` or `stop`: those of every repository.")] = False


def _daemon(run: Invocation, given: ManageDaemon) -> int:
    if given.all:
        action = cast(Literal["status", "stop"], given.action)
        found = Client.all_daemons(action, timeout=run.timeout_s)
        return run.show(found, pages.daemons(found, was_stopped=action == "stop"))
    client = run.client()
    if given.action == "run":
        _become_daemon(client, replace=given.replace)
    was_stopped = given.action == "stop" and client.daemon("status").running
    state = client.daemon(given.action)
    return run.show(state, pages.daemon(state, was_stopped=was_stopped))


def _become_daemon(client: Client, *, replace: bool) -> NoReturn:
    if replace:
        client.stop_daemon()
    elif (found := client.daemon("status")).running:
        raise LoregraphError(
            "already_running",
            f"A daemon (pid {found.pid}) already serves this repository. Add --replace to stop it.",
        )
    from loregraph.clients.client.launcher import daemon_command

    command = daemon_command(client.project)
    # The same process goes on, so a service manager keeps its main pid.
    os.execv(command[0], command)


class ServeViewer(Verb, frozen=True):
    """Explore it all in a browser."""

    op = "view"
    group = HelpGroup.CODE

    port: Annotated[
        Annotated[int, msgspec.Meta(ge=0, le=65_535)] | None,
        Option("Listen here; 0 for any. Default: 8080, or a free one if that is taken.", "N"),
    ] = None
    no_open: Annotated[bool, Option("Open no browser.")] = False


def _view(run: Invocation, given: ServeViewer) -> int:
    client = run.client()
    with contextlib.closing(client.view(port=given.port)) as viewer:
        # From here on, being interrupted is how it ends well.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            viewing = Viewing(viewer.url)
            run.show(viewing, pages.view(viewing))
            client.status()
            if not given.no_open:
                viewer.open_browser()
            viewer.wait()
    return 0


class ServeMcp(Verb, frozen=True):
    """Serve coding agents over MCP, on standard input and output."""

    op = "mcp"
    group = HelpGroup.SETUP

    tools: Annotated[ToolSet, Option("`core` lists only those that an agent needs most.")] = "all"


def _mcp(run: Invocation, given: ServeMcp) -> int:
    from loregraph.clients.mcp.process import serve

    # Not through a client, as the server also runs outside any repository.
    serve(run.folder, run.timeout_s, given.tools)
    return 0


class AnswerHook(Verb, frozen=True):
    """Answer one of a coding agent's hooks.

    Whatever happens, it ends soon, with status 0.
    """

    op = "hook"
    group = HelpGroup.SETUP

    hook: Annotated[
        Literal["brief", "recall"],
        Argument("`brief` at a session's start, else `recall`. It reads the event on stdin."),
    ]


class _Late(BaseException):
    """Not an `Exception`, so that no retry on the way swallows it."""


def _give_up(*_: object) -> NoReturn:
    raise _Late


def _hook(run: Invocation, given: AnswerHook) -> int:
    from json import JSONDecodeError

    from loregraph.clients.hooks.context import context
    from loregraph.clients.hooks.dialects import HookInput, output_for, request_for
    from loregraph.clients.hooks.folder import folder_for
    from loregraph.events.support import agents_json

    said = ""
    signal.signal(signal.SIGALRM, _give_up)
    try:
        signal.setitimer(signal.ITIMER_REAL, min(_MOST_HOOK_S, run.timeout_s))
        text = "" if sys.stdin.isatty() else piped_text(limits.REQUEST_BYTES)
        told = msgspec.convert(agents_json.loads(text or "{}"), HookInput, strict=False)
        if asked := request_for(given.hook, told):
            said = context(asked, folder_for(told, asked.paths, run.folder))
    except _Late:
        print("loregraph: no answer came in time.", file=sys.stderr)
    except Exception as cause:
        is_input = isinstance(cause, JSONDecodeError | msgspec.DecodeError)
        why = f"This is not a hook's input: {cause}." if is_input else explain(cause)
        print(f"loregraph: {plain(why)}", file=sys.stderr)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    if said:
        print_json(output_for(given.hook, told, said))
    return 0


COMMANDS = [
    Command(SetUp, _init),
    Command(Doctor, _doctor),
    Command(ManageDaemon, _daemon),
    Command(ServeViewer, _view),
    Command(ServeMcp, _mcp),
    Command(AnswerHook, _hook),
]
