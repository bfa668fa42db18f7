"""This repository's place in an organisation."""

from typing import Annotated

from loregraph.events.replies import Named, OrgStatus
from loregraph.events.requests.base import Request, Texts
from loregraph.events.requests.verb import Argument, Option, Verb


class GetName(Request[Named], frozen=True):
    op = "name"
    http = "GET"


class GetOrg(Request[OrgStatus], frozen=True):
    """The connection, what is yet to be sent, and who answers."""

    op = "org"


class Withdraw(Request[OrgStatus], frozen=True):
    """Take change files out of the stream, which no commit can."""

    op = "withdraw"
    files: Annotated[Texts, Argument("See `org status`.", "FILE")]


# No daemon takes this, as it changes the personal settings.
class Joining(Verb, frozen=True, kw_only=True):
    """Connect to these servers from now on, and share this repository's change files."""

    urls: Annotated[tuple[str, ...], Argument("None, once you have joined.", "URL")] = ()
    repositories: Annotated[
        tuple[str, ...],
        Option(
            "Also share the repositories whose names match; this one only if it does.",
            "PATTERN",
            flags=("--share",),
        ),
    ] = ()
    user: Annotated[
        str | None, Option("Its password is asked for, or read from standard input.", "NAME")
    ] = None
    password: str | None = None
    creds: Annotated[str | None, Option("A NATS credentials file.", "FILE")] = None
    nkey: Annotated[str | None, Option("An NKey's seed.", "FILE")] = None
    ca: Annotated[
        str | None, Option("Who signed the server's certificate; requires TLS.", "FILE")
    ] = None
    cert: Annotated[str | None, Option("Your certificate.", "FILE")] = None
    key: Annotated[str | None, Option("Its private key.", "FILE")] = None
    inbox: Annotated[
        str | None, Option("Where replies come. Default: _INBOX.NAME, or _INBOX.", "SUBJECT")
    ] = None
