"""Verbs that set up and look after the daemon."""

import argparse
import contextlib
import os
import signal
from collections.abc import Iterator
from typing import NoReturn

from loregraph.clients.cli.analysing import show_update
from loregraph.clients.cli.verb import Invocation, Verb, whole_number
from loregraph.clients.client.client import VIEWER_PORT, Client
from loregraph.clients.present import render
from loregraph.clients.present.terminal import plain
from loregraph.clients.setup.agents.known import AGENTS
from loregraph.events.replies import Diagnosis, Viewing
from loregraph.events.support.errors import LoregraphError


def _init_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--agent",
        action="append",
        default=[],
        type=str.lower,
        choices=tuple(AGENTS),
        help="add the MCP server, and Claude's hooks, to this agent's project config; repeatable",
    )
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--track-export", action="store_true", help="let git track the export and the checkpoint"
    )
    either.add_argument(
        "--undo", action="store_true", help="take back what init set up; all knowledge stays"
    )


def _init(run: Invocation) -> int:
    given, client = run.arguments, run.client()
    if given.undo:
        return run.show(client.init(agent=given.agent, undo=True), render.daemon)
    return show_update(run, client.init(track_export=given.track_export, agent=given.agent))


def _status(run: Invocation) -> int:
    return run.show(run.client().status(), render.status)


def _doctor_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--repair",
        action="store_true",
        help="set a damaged log aside, save what can be read, and rebuild the rest",
    )


def _doctor(run: Invocation) -> int:
    def lines(reply: Diagnosis) -> Iterator[str]:
        if reply.repair:
            yield from map(plain, [reply.repair.cause, *reply.repair.notes, ""])
        elif run.arguments.repair:
            yield "The log needs no repair."
        yield from render.diagnosis(reply)

    return run.show(run.client().doctor(repair=run.arguments.repair), lines)


def _mcp(run: Invocation) -> int:
    from loregraph.clients.mcp.serving import serve

    # Not through a client, as the server also runs outside any repository.
    serve(run.folder, run.arguments.timeout)
    return 0


def _view_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        type=whole_number(0, 65_535),
        metavar="N",
        help=f"listen here; 0 for any (default: {VIEWER_PORT}, or a free one if that is taken)",
    )
    parser.add_argument("--no-open", action="store_true", help="open no browser")


def _view(run: Invocation) -> int:
    client = run.client()
    with contextlib.closing(client.view(port=run.arguments.port)) as viewer:
        # From here on, being interrupted is how it ends well.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            run.show(Viewing(viewer.url), lambda shown: [shown.url, "Press Ctrl-C to stop."])
            client.daemon("start")
            if not run.arguments.no_open:
                viewer.open_browser()
            viewer.wait()
    return 0


def _daemon_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        choices=("start", "stop", "status", "run", "install", "uninstall"),
        help="`run` stays in the foreground; `install` sets up a systemd user unit",
    )
    parser.add_argument(
        "--replace", action="store_true", help="with `run`: stop a running daemon first"
    )


def _daemon(run: Invocation) -> int:
    client = run.client()
    if run.arguments.action == "run":
        _become_daemon(client, replace=run.arguments.replace)
    if run.arguments.action == "stop" and client.daemon("status").running:
        return run.show(client.daemon("stop"), lambda _: ["The daemon has stopped."])
    return run.show(client.daemon(run.arguments.action), render.daemon)


def _become_daemon(client: Client, *, replace: bool) -> NoReturn:
    if (found := client.daemon("stop" if replace else "status")).running:
        raise LoregraphError(
            "already_running",
            f"A daemon (pid {found.pid}) already serves this repository. Add --replace to stop it.",
        )
    from loregraph.clients.client.launcher import daemon_command

    command = daemon_command(client.project)
    # The same process goes on, so a service manager keeps its main pid.
    os.execv(command[0], command)


VERBS = {
    "init": Verb("index this repository and leave the daemon watching it", _init, _init_arguments),
    "status": Verb("what the daemon holds now", _status),
    "daemon": Verb("start, stop or install the daemon", _daemon, _daemon_arguments),
    "doctor": Verb(
        "check git, the log, the socket, the watches, the model and agents",
        _doctor,
        _doctor_arguments,
    ),
    "view": Verb("explore it all in a browser", _view, _view_arguments),
    "mcp": Verb("serve coding agents over MCP, on standard input and output", _mcp),
}
