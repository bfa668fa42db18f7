"""Personal and team settings. Their models are in `settings_file`, which only a file loads."""

import threading

import msgspec

from loregraph.daemon.git.worktrees import Worktrees
from loregraph.events.replies import Problem
from loregraph.events.support.files import signature
from loregraph.events.support.paths import (
    DEFAULT_TEAM,
    TEAM_SETTINGS,
    personal_settings_path,
    stays_inside,
)


class ProviderSettings(msgspec.Struct, frozen=True):
    base_url: str | None = None
    model: str | None = None
    embedding_model: str | None = None
    api_key: str | None = None


class LlmSettings(msgspec.Struct, frozen=True):
    providers: tuple[str, ...] | None = None
    allow_private: bool = False
    timeout_seconds: float = 60.0
    max_calls: int = 50
    max_tokens: int = 300_000
    max_reply_tokens: int = 4000
    groq: ProviderSettings | None = None
    gemini: ProviderSettings | None = None
    custom: ProviderSettings | None = None
    anthropic: ProviderSettings | None = None
    openai: ProviderSettings | None = None


class OrgSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    servers: tuple[str, ...]
    repositories: tuple[str, ...] = ()
    """Patterns of the names of those that are shared."""
    user: str | None = None
    password: str | None = None
    token: str | None = None
    creds: str | None = None
    nkey: str | None = None
    ca: str | None = None
    cert: str | None = None
    key: str | None = None
    inbox: str | None = None
    timeout_seconds: float = 2.0


class Settings(msgspec.Struct, frozen=True):
    watch: str = "auto"
    rescan_seconds: float = 60.0
    web_search: bool = False
    web_search_url: str = "https://html.duckduckgo.com/html/"
    embeddings: bool = True
    model_folder: str | None = None
    agent_transcripts: tuple[str, ...] = ()
    llm: LlmSettings = LlmSettings()
    org: OrgSettings | None = None


class Team(msgspec.Struct, frozen=True):
    team: str = DEFAULT_TEAM
    default_branch: str | None = None
    exclude: tuple[str, ...] = ()


def load_settings() -> tuple[Settings, list[Problem]]:
    """An unusable file gives the defaults and a problem, never a daemon that will not start."""
    path = personal_settings_path()
    if not path.exists():
        return Settings(), []
    # Imported here because pydantic takes longer to load than a restart does.
    from loregraph.daemon.settings_file import PersonalFile, read_settings

    values, problems = read_settings(path, str(path), PersonalFile)
    return msgspec.convert(values, Settings), problems


class TeamSettings:
    """The main checkout's `.data/loregraph.toml`, read again whenever it changes."""

    def __init__(self, worktrees: Worktrees) -> None:
        self.problems: list[Problem] = []
        self._worktrees = worktrees
        self._lock = threading.Lock()
        self._signature: object = None
        self._team = Team()

    def current(self) -> Team:
        root = self._worktrees.asking(None).root
        path = root / TEAM_SETTINGS
        with self._lock:
            if (found := signature(path)) == self._signature:
                return self._team
            self._signature, self._team, self.problems = found, Team(), []
            if found and not stays_inside(root, path):
                self.problems = [Problem(TEAM_SETTINGS, "Not read: it leads out of the checkout.")]
            elif found:
                from loregraph.daemon.settings_file import TeamFile, read_settings

                values, self.problems = read_settings(path, TEAM_SETTINGS, TeamFile, root=root)
                self._team = msgspec.convert(values, Team)
            return self._team
