"""This repository's place in an organisation."""

import msgspec

from loregraph.events.requests.base import Request, Texts


class GetName(Request, frozen=True):
    op = "name"


class GetOrg(Request, frozen=True):
    op = "org"


class Withdraw(Request, frozen=True):
    op = "withdraw"
    files: Texts


class Joining(msgspec.Struct, frozen=True, kw_only=True):
    """What `org join` was given. No daemon takes it, as it changes the personal settings."""

    urls: tuple[str, ...] = ()
    repositories: tuple[str, ...] = ()
    user: str | None = None
    password: str | None = None
    creds: str | None = None
    nkey: str | None = None
    ca: str | None = None
    cert: str | None = None
    key: str | None = None
    inbox: str | None = None
