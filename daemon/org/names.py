"""A repository's name, which all its clones share, and its subjects.

It comes from git's own config, which no clone brings along, so a repository cannot pose as another.
"""

import re
from pathlib import Path
from urllib.parse import quote, unquote

from loregraph.daemon.git.default_branch import default_branch
from loregraph.daemon.git.runner import Git, GitFailed, decode_name

NAME_KEY = "loregraph.name"
_REMOTE = re.compile(
    r"(?:\w[\w+.-]*://(?:[^/]*@)?([^/]+?)(?::\d+)?/|(?:[^/]*@)?([^/:]+):(?!//))(.+)"
)
_MOST_HOPS = 5


def repository_name(folder: Path) -> str:
    """`folder` is a checkout's root, or a bare repository."""
    origin = folder
    for _ in range(_MOST_HOPS):
        config = _config(origin)
        urls = [url for key, url in config.items() if key != NAME_KEY]
        url = config.get("remote.origin.url") or (urls[0] if len(urls) == 1 else "")
        if chosen := _tidied(config.get(NAME_KEY, "")):
            return chosen
        if remote := _REMOTE.fullmatch(url):
            return _tidied(f"{remote[1] or remote[2]}/{remote[3]}")
        if not url:
            break
        origin = (origin / url.removeprefix("file://")).resolve()
    # Unrelated folders are often named alike, which their first commits are not.
    git = Git(folder)
    tips = default_branch(git, None)[1][:1]
    root = git.text("rev-list --max-parents=0 --first-parent", *tips) if tips else ""
    stem = _tidied(origin.parent.name if origin.name == ".git" else origin.name) or "repository"
    return f"{stem}-{root[:8]}" if root else stem


def subject(kind: str, name: str, last: str) -> str:
    """A token for each part of the name, so that a wildcard can stand for a team's repositories."""
    tokens = (
        quote(part, safe="").replace("~", "%7e").replace(".", "~") for part in name.split("/")
    )
    return f"loregraph.{kind}.{'.'.join(tokens).lower()}.{last}"


def name_in(given: str) -> str:
    return "/".join(unquote(token.replace("~", ".")) for token in given.split(".")[2:-1])


def _config(folder: Path) -> dict[str, str]:
    keys = r"^(loregraph\.name|remote\..*\.url)$"
    try:
        listed = Git(folder).entries("config --local -z --get-regexp", keys, fine=(0, 1))
    except GitFailed:
        return {}  # A clone outlives the folder that it came from.
    return dict(decode_name(entry).partition("\n")[::2] for entry in listed)


def _tidied(name: str) -> str:
    parts = [part for part in name.strip().lower().split("/") if part]
    return "/".join(parts).removesuffix(".git").removesuffix("/")
