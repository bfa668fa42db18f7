"""The `org` verb and its actions, most of which also work outside a repository."""

import os
import sys
from typing import Annotated

import msgspec

from loregraph.clients.cli.invocation import Command, Invocation
from loregraph.events.requests.org import GetOrg, Joining, Withdraw
from loregraph.events.requests.verb import Argument, HelpGroup, Verb
from loregraph.events.support.errors import LoregraphError


class Org(Verb, frozen=True):
    """Join an organisation on NATS, or serve repositories to it."""

    op = "org"
    group = HelpGroup.SETUP


class Leave(Verb, frozen=True):
    """Send and receive nothing more."""


class Serve(Verb, frozen=True):
    """Stay in the foreground, and answer for these repositories."""

    folders: Annotated[list[str], Argument("A checkout, or bare.", "DIR")]


def _org(run: Invocation, action: Verb) -> int:
    from loregraph.clients import org

    if isinstance(action, Withdraw):
        return run.ask(action)
    if isinstance(action, Serve):
        command = org.serve_command([run.folder / f for f in action.folders], as_json=run.as_json)
        # The same process goes on, so a service manager keeps its main pid.
        os.execv(command[0], command)
    try:
        client = run.client()
    except LoregraphError:
        if not run.folder.is_dir():
            raise
        client = None
    status = None
    if isinstance(action, Joining):
        root = client.project.root if client else None
        status = org.join(_with_password(action), run.folder, root)
    elif isinstance(action, Leave):
        status = org.leave()
    return run.show(client.org() if client else status or org.status(), GetOrg())


def _with_password(given: Joining) -> Joining:
    import getpass

    # With a certificate or a key, the name only places the inbox.
    if not given.user or given.creds or given.nkey or given.cert:
        return given
    if sys.stdin.isatty():
        password = getpass.getpass(f"Password of {given.user}: ")
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    return msgspec.structs.replace(given, password=password)


COMMAND = Command(
    Org,
    _org,
    {"join": Joining, "leave": Leave, "status": GetOrg, "withdraw": Withdraw, "serve": Serve},
)
