"""`org join` and `org leave`: the `[org]` table of the personal settings."""

import contextlib
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec
import tomlkit

from loregraph.daemon.settings import OrgSettings, load_settings
from loregraph.daemon.settings_reader import checked
from loregraph.events.requests.org import Joining
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.files import decode_text, read_limited, write_atomically
from loregraph.events.support.parsing import parse_toml
from loregraph.events.support.paths import personal_settings_path

_LOGIN = ("user", "password", "token", "creds", "nkey", "cert", "key", "inbox")


def joined_settings(given: Joining, repository: str | None) -> OrgSettings:
    """What is given, over what the settings already say of the same organisation."""
    former = load_settings()[0].org
    table = {key: value for key, value in msgspec.structs.asdict(given).items() if value}
    urls, named = table.pop("urls", ()), table.pop("repositories", ())
    if not urls and former is None:
        raise bad_request("Give the organisation's URL, such as nats://nats.example.com:4222.")
    if urls:
        servers, login = _parsed([url for text in urls for url in text.split(",") if url.strip()])
        table = {**login, **table, "servers": servers}
    # Another organisation must get neither the repositories nor the credentials of this one.
    is_same = former and (not urls or set(former.servers) & set(table["servers"]))
    kept: dict[str, Any] = msgspec.to_builtins(former) if is_same else {}
    if table.keys() & {*_LOGIN} - {"inbox"}:
        kept = {key: value for key, value in kept.items() if key not in _LOGIN}
    listed = [*kept.get("repositories", ()), *(named or filter(None, [repository]))]
    table = {**kept, **table, "repositories": list(dict.fromkeys(listed))}
    try:
        settings: OrgSettings = checked(OrgSettings, table)
    except ValueError as error:
        raise bad_request(f"A setting is not usable: {error}.") from None
    return settings


def _parsed(urls: list[str]) -> tuple[list[str], dict[str, str]]:
    """The servers, and the login that a URL holds. That is kept apart, and never shown."""
    servers, login = [], {}
    for text in map(str.strip, urls):
        try:
            url = urlsplit(text if "://" in text else f"nats://{text}")
            if url.scheme not in ("nats", "tls") or not url.hostname or url.path.strip("/"):
                raise ValueError
            host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
            servers.append(f"{url.scheme}://{host}:{url.port or 4222}")
        except ValueError:
            raise bad_request("A server's URL is nats://HOST:PORT, or tls://HOST:PORT.") from None
        if url.password is not None:
            login = {"user": unquote(url.username or ""), "password": unquote(url.password)}
        elif url.username:
            login = {"token": unquote(url.username)}
    return servers, login


def save(settings: OrgSettings | None) -> None:
    """All else in the file stays as it is written."""
    path = Path(os.path.realpath(personal_settings_path()))
    text = "version = 1\n"
    with contextlib.suppress(FileNotFoundError):
        text = decode_text(read_limited(path, limits.SETTINGS_BYTES))
    try:
        parse_toml(text)
    except ValueError as error:
        message = f"{path} is not valid TOML ({error}), and was left alone. Mend it first."
        raise LoregraphError("unreadable", message) from error
    document = tomlkit.parse(text)
    had = [key for key in document if key.lower() == "org"]
    if settings is None and not had:
        return
    for key in had:
        del document[key]
    if settings is not None:
        document["org"] = msgspec.to_builtins(settings)
    # It may hold a password.
    os.umask(0o077)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, tomlkit.dumps(document).encode(), durable=True)
