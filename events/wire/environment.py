"""What the daemon takes from the user's environment, though an agent or systemd started it.

The store remembers the user's variables, and a daemon takes from there those that it lacks.
Secrets are never written down: a client lends them with each request for long work.
"""

import contextlib
import os
import time
import zlib
from collections.abc import Iterable, Mapping

import msgspec

from loregraph.events.support.paths import Store

_READ_AT_START = (
    *("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "CURSOR_DATA_DIR", "GEMINI_CLI_HOME"),
    *("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR", "OPENCODE_DB"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
    *("HF_HUB_OFFLINE", "SSL_CERT_FILE", "SSL_CERT_DIR", "TZ"),
)
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_ADDRESSES = ("HF_ENDPOINT", *_PROXIES, *map(str.lower, _PROXIES))
_KEYS = tuple(
    f"{owner}_API_KEY" for owner in ("ANTHROPIC", "GEMINI", "GROQ", "OPENAI", "LOREGRAPH_LLM")
)
_LENT = (*_ADDRESSES, *_KEYS)
VARIABLES = (*_READ_AT_START, *_LENT)
"""All that the daemon heeds, beyond those that every process has."""


class _Remembered(msgspec.Struct):
    owner: str
    variables: dict[str, str]
    path: list[str]
    had_init: bool = True


def remember(store: Store, *, is_set_up: bool | None = None) -> None:
    """Call it only where the environment is the user's own. The store must exist."""
    from loregraph.events.support.files import write_atomically

    without_login = {name: value for name, value in _own(_ADDRESSES).items() if "@" not in value}
    path = [folder for folder in os.get_exec_path() if os.path.isabs(folder) and _is_text(folder)]
    with contextlib.suppress(OSError):
        is_set_up = had_init(store) if is_set_up is None else is_set_up
        record = _Remembered(_owner(store), _own(_READ_AT_START) | without_login, path, is_set_up)
        write_atomically(store.environment, msgspec.json.format(msgspec.json.encode(record)))


def had_init(store: Store) -> bool:
    with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(store.environment.read_bytes(), type=_Remembered).had_init
    return False


def restore(store: Store) -> None:
    """Fill in what this process's environment lacks."""
    with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
        record = msgspec.json.decode(store.environment.read_bytes(), type=_Remembered)
        if record.owner == _owner(store):
            os.environ.update(_among(VARIABLES, record.variables) | _own(VARIABLES))
            os.environ["PATH"] = os.pathsep.join(dict.fromkeys(os.get_exec_path() + record.path))
            time.tzset()


def fingerprint() -> int:
    """Of the variables that a running daemon cannot take up."""
    return zlib.crc32(msgspec.json.encode(_own(_READ_AT_START)))


def to_lend() -> dict[str, str]:
    return {name: value for name, value in _own(_LENT).items() if value}


def borrow(lent: Mapping[str, str]) -> None:
    for name, value in _among(_LENT, lent).items():
        if os.environ.get(name) != value:
            os.environ[name] = value


def _own(names: Iterable[str]) -> dict[str, str]:
    return _among(names, os.environ)


def _among(names: Iterable[str], variables: Mapping[str, str]) -> dict[str, str]:
    return {n: variables[n] for n in names if n in variables and _is_text(variables[n])}


def _is_text(value: str) -> bool:
    """JSON and the environment can both hold it."""
    return "\0" not in value and value.encode(errors="replace").decode() == value


def _owner(store: Store) -> str:
    """A store that came in an archive, or that a container shares, has somebody else's folders."""
    return f"{store.path.stat().st_ino} {os.path.expanduser('~')!a}"
