"""Every personal and team setting, with its default and what it may be."""

import functools
import re
import threading
from collections.abc import Callable
from typing import Annotated

import msgspec
from msgspec import Meta

from loregraph.daemon.formats.chats.table import AGENTS
from loregraph.daemon.git.default_branch import default_branch
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.settings_reader import SettingsFile, read_settings
from loregraph.events.replies import Problem
from loregraph.events.support.files import signature
from loregraph.events.support.paths import (
    DEFAULT_TEAM,
    TEAM_SETTINGS,
    personal_settings_path,
    stays_inside,
)


def _choice(*words: str) -> Callable[[str], str]:
    def chosen(text: str) -> str:
        if (word := text.strip().lower()) not in words:
            raise ValueError(f"Expected {' or '.join(map(repr, words))}")
        return word

    return chosen


def _plain_url(text: str) -> str:
    # Imported here because it takes longer to load than a restart does.
    import pydantic

    try:
        url = pydantic.AnyHttpUrl(text)
    except pydantic.ValidationError as error:
        # Its whole message would quote the URL, which may hold a key.
        raise ValueError(error.errors()[0]["msg"]) from None
    if url.username or url.password or url.query:
        raise ValueError("a URL may have no login or query: a key goes in `api_key`")
    return str(url)


def _usable_pattern(pattern: str) -> str:
    import pathspec

    # Many wildcards in one pattern would take its regular expression for ever.
    if len(pattern) > 200 or pattern.count("*") > 6:
        raise ValueError("a pattern may have 200 characters and 6 stars at most")
    # Each one that has a rival multiplies the time of a match by the length of the path.
    parts = pattern.split("/")
    counts = [parts.count("**"), *(len(re.findall(r"\*+", part)) for part in parts)]
    if sum(count - 1 for count in counts if count) > 2:
        raise ValueError(f"{pattern!r} has too many wildcards that can match the same text")
    try:
        pathspec.GitIgnoreSpec.from_lines([pattern])
    except re.error as error:
        raise ValueError(f"{pattern!r} has a {error.msg}") from None
    return pattern


_Name = Annotated[str, Meta(min_length=1)]
_Path = Annotated[str, Meta(pattern="^[/~]")]
_Url = Annotated[str, Meta(pattern=r"^https?://\S+\Z")]
_Server = Annotated[str, Meta(pattern=r"^(nats|tls)://[^\s/@?#]+\Z")]
_Provider = Annotated[str, _choice("groq", "gemini", "custom", "anthropic", "openai")]


class ProviderSettings(msgspec.Struct, frozen=True):
    base_url: Annotated[str, _plain_url] | None = None
    model: _Name | None = None
    embedding_model: _Name | None = None
    api_key: str | None = None


class LlmSettings(msgspec.Struct, frozen=True):
    providers: tuple[_Provider, ...] | None = None
    allow_private: bool = False
    timeout_seconds: Annotated[float, Meta(ge=0.1, le=3600)] = 60.0
    max_calls: Annotated[int, Meta(ge=0)] = 50
    max_tokens: Annotated[int, Meta(ge=0)] = 300_000
    max_reply_tokens: Annotated[int, Meta(ge=1)] = 4000
    groq: ProviderSettings | None = None
    gemini: ProviderSettings | None = None
    custom: ProviderSettings | None = None
    anthropic: ProviderSettings | None = None
    openai: ProviderSettings | None = None

    def __post_init__(self) -> None:
        is_named = self.custom or "custom" in (self.providers or ())
        if is_named and not (self.custom and self.custom.base_url):
            raise ValueError("`llm.custom` needs a `base_url`")


class OrgSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    servers: Annotated[tuple[_Server, ...], Meta(min_length=1)]
    repositories: tuple[str, ...] = ()
    """Patterns of the names of those that are shared."""
    user: str | None = None
    password: str | None = None
    token: str | None = None
    creds: _Path | None = None
    nkey: _Path | None = None
    ca: _Path | None = None
    cert: _Path | None = None
    key: _Path | None = None
    inbox: Annotated[str, Meta(pattern=r"^_INBOX[\w-]*(\.[\w-]+)*\Z")] | None = None
    timeout_seconds: Annotated[float, Meta(ge=0.1, le=10)] = 2.0


class Settings(SettingsFile, frozen=True):
    watch: Annotated[str, _choice("auto", "poll")] = "auto"
    rescan_seconds: Annotated[float, Meta(ge=0.1, le=86_400)] = 60.0
    rest_after_seconds: Annotated[float, Meta(ge=0.1)] = 300.0
    exit_after_seconds: Annotated[float, Meta(ge=0.1)] = 3600.0
    web_search: bool = False
    web_search_url: _Url = "https://html.duckduckgo.com/html/"
    embeddings: bool = True
    model_folder: _Path | None = None
    agent_transcripts: tuple[Annotated[str, _choice(*AGENTS)], ...] = AGENTS
    llm: LlmSettings = LlmSettings()
    org: OrgSettings | None = None

    if_unusable = {"agent_transcripts": ()}


class Team(SettingsFile, frozen=True):
    """Comes with a clone, so it may never name a command, an endpoint or a path."""

    team: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}\Z")] = DEFAULT_TEAM
    default_branch: Annotated[str, Meta(min_length=1, max_length=250)] | None = None
    exclude: Annotated[tuple[Annotated[str, _usable_pattern], ...], Meta(max_length=1000)] = ()


@functools.lru_cache(1)
def exclude_matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """For the team's `exclude`, which applies to code and chats alike."""
    if not patterns:
        return lambda _: False
    import pathspec

    return pathspec.GitIgnoreSpec.from_lines(patterns).match_file


def load_settings() -> tuple[Settings, list[Problem]]:
    """An unusable file gives the defaults and a problem, never a daemon that will not start."""
    path = personal_settings_path()
    # A file behind a broken link, or in a closed folder, may say anything.
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return Settings(), []
    except OSError:
        pass
    return read_settings(path, str(path), Settings)


class TeamSettings:
    """The main checkout's `.data/loregraph.toml`, read again whenever it changes."""

    def __init__(self, worktrees: Worktrees) -> None:
        self.problems: list[Problem] = []
        self._worktrees = worktrees
        self._lock = threading.Lock()
        self._signature: object = None
        self._team = Team()

    def current(self) -> Team:
        root = self._worktrees.main().root
        path = root / TEAM_SETTINGS
        with self._lock:
            if (found := signature(path)) == self._signature:
                return self._team
            self._signature, self._team, self.problems = found, Team(), []
            if found and not stays_inside(root, path):
                self.problems = [Problem(TEAM_SETTINGS, "Not read: it leads out of the checkout.")]
            elif found:
                self._team, self.problems = read_settings(path, TEAM_SETTINGS, Team, root=root)
            return self._team

    def default_tips(self, git: Git) -> list[str]:
        """The default branch's commits: local and remote-tracking."""
        return default_branch(git, self.current().default_branch)[1]
