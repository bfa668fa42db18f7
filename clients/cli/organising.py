"""The `org` verb."""

import argparse
import os
import sys
from collections.abc import Iterator

from loregraph.clients.cli.verb import Invocation, Verb, add_common_arguments, add_repeatable
from loregraph.clients.present.terminal import plain, styled
from loregraph.events.replies import OrgStatus
from loregraph.events.requests.org import Joining
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.wording import counted, first_few

_MOST_NAMED = 8
_ACTIONS = {
    "join": "connect to these servers from now on, and share this repository's change files",
    "leave": "send and receive nothing more",
    "status": "the connection, what is yet to be sent, and who answers",
    "withdraw": "take change files out of the stream, which no commit can",
    "serve": "stay in the foreground, and answer for these repositories",
}
_LOGIN = {
    "user": ("NAME", "its password is asked for, or read from standard input"),
    "creds": ("FILE", "a NATS credentials file"),
    "nkey": ("FILE", "an NKey's seed"),
    "ca": ("FILE", "the authority that signed the server's certificate; requires TLS"),
    "cert": ("FILE", "your certificate"),
    "key": ("FILE", "its private key"),
    "inbox": ("SUBJECT", "where replies come (default: _INBOX.NAME, or _INBOX)"),
}


def _arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(targets=[], share=None, **dict.fromkeys(_LOGIN))
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    made = {
        name: actions.add_parser(name, help=about, allow_abbrev=False)
        for name, about in _ACTIONS.items()
    }
    made["withdraw"].add_argument("targets", nargs="+", metavar="FILE", help="see `org status`")
    made["serve"].add_argument("targets", nargs="+", metavar="DIR", help="a checkout, or bare")
    made["join"].add_argument(
        "targets", nargs="*", metavar="URL", help="none, once you have joined"
    )
    about = "also share the repositories whose names match; this one only if it does"
    add_repeatable(made["join"], "--share", "PATTERN", about)
    for name, (metavar, about) in _LOGIN.items():
        made["join"].add_argument(f"--{name}", metavar=metavar, help=about)
    for one in made.values():
        add_common_arguments(one)


def _org(run: Invocation) -> int:
    from loregraph.clients import org

    given = run.arguments
    login = {name: value for name in _LOGIN if (value := getattr(given, name))}
    if given.action == "serve":
        command = org.serve_command([run.folder / t for t in given.targets], as_json=given.json)
        # The same process goes on, so a service manager keeps its main pid.
        os.execv(command[0], command)
    # With a certificate or a key, the name only places the inbox.
    if given.user and not (given.creds or given.nkey or given.cert):
        login["password"] = _password(given.user)
    share = tuple(given.share or ())
    try:
        client = run.client()
    except LoregraphError:
        if given.action == "withdraw" or not run.folder.is_dir():
            raise
    else:
        return run.show(client.org(given.action, *given.targets, share=share, **login), _status)
    if given.action == "join":
        joining = Joining(urls=tuple(given.targets), repositories=share, **login)
        return run.show(org.join(joining, run.folder, None), _status)
    return run.show(org.leave() if given.action == "leave" else org.status(), _status)


def _password(user: str) -> str:
    import getpass

    if sys.stdin.isatty():
        return getpass.getpass(f"Password of {user}: ")
    return sys.stdin.readline().rstrip("\r\n")


def _status(reply: OrgStatus) -> Iterator[str]:
    if not reply.joined:
        yield "You are in no organisation, and nothing is sent. `loregraph org join URL` joins one."
    state = "connected" if reply.connected else "not connected"
    rows = {
        "Servers": reply.joined and f"{', '.join(reply.servers)} ({state})",
        "You share": ", ".join(reply.shares),
        "Name": reply.repository,
        "Subjects": reply.subjects,
        "Changes": reply.joined and reply.repository and _changes(reply),
        "Served": reply.connected and (first_few(reply.served, _MOST_NAMED) or "none"),
    }
    for name, value in rows.items():
        if value:
            yield f"{styled(f'{name:<10}', 'bold')}{plain(value)}"
    silent = [f"{one.repository}: {one.reason}" for one in reply.unanswered]
    ahead = [f"{path} is not on your default branch yet" for path in reply.ahead[:_MOST_NAMED]]
    for label, texts in (("Ahead", ahead), ("Silent", silent), ("Problem", reply.problems)):
        yield from (f"{styled(f'{label:<10}', 'yellow')}{plain(text)}" for text in texts)


def _changes(reply: OrgStatus) -> str:
    if not reply.sharing:
        return "not shared; `loregraph org join` here shares them"
    held = f"{counted(reply.published, 'change file')} in the stream"
    if reply.unsent is None:
        return "the stream cannot be read now, so nothing is sent or received"
    return f"{held}, {reply.unsent:,} to send" if reply.unsent else f"{held}, nothing to send"


VERBS = {"org": Verb("join an organisation on NATS, or serve repositories to it", _org, _arguments)}
