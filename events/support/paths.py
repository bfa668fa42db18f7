"""Where a repository, its store and the user's settings are.

Finding the repository reads `.git` directly: running git would cost a query more than its
answer does, and would obey another repository's `GIT_DIR` inside a hook.
"""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from loregraph.events.support.errors import LoregraphError

# What may be published, relative to a checkout's root.
EXPORT_FOLDER = ".data/knowledge-export"
CHANGES_FOLDER = f"{EXPORT_FOLDER}/changes"
CHECKPOINT = ".data/ukb-last-run.json"
INSIGHTS_FOLDER = ".data/insights"
ONTOLOGY_FOLDER = ".data/ontologies"
TEAM_SETTINGS = ".data/loregraph.toml"
UA_FOLDERS = (".ua", ".understand-anything")
CCKMS_FOLDER = ".claude/knowledge"
CCKMS_PARTS = ("sessions", "patterns", "templates")
"""The rest of that store is derived."""
DEFAULT_TEAM = "coding"
AIDER_HISTORY = ".aider.chat.history.md"
SAVERS = SPECSTORY, ENTIRE, GIT_AI = "SpecStory", "Entire", "git-ai"
"""The tools that save agents' chats in a repository."""


def is_in_specstory(path: str) -> bool:
    return "/.specstory/" in f"/{path}"


def is_kept_in_git(path: str) -> bool:
    """Of a chat that Entire or git-ai saved in a ref of its own. It is named `REF:PATH`."""
    is_in_ref = path.startswith(("refs/", "entire/checkpoints/v1:")) and ":" in path
    return is_in_ref and not is_in_specstory(path)


def saver_of(path: str) -> str | None:
    """Which of `SAVERS` wrote that chat's file. None if its agent did."""
    if is_kept_in_git(path):
        return GIT_AI if path.startswith("refs/notes/") else ENTIRE
    return SPECSTORY if is_in_specstory(path) else None


def is_of_other_remote(ref: str) -> bool:
    """Of such a path, or its ref. The team's are named as if they were local."""
    return ref.startswith(("refs/remotes/", "refs/notes/ai-remote/"))


class Store(msgspec.Struct, frozen=True):
    """`loregraph/` in git's common directory: everything that is never published."""

    path: Path

    @property
    def log(self) -> Path:
        return self.path / "events.db"

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def lock(self) -> Path:
        return self.path / "daemon.lock"

    @property
    def environment(self) -> Path:
        return self.path / "environment.json"

    @property
    def visit(self) -> Path:
        return self.path / "visit"

    @property
    def daemon_log(self) -> Path:
        return self.path / "daemon.log"


class Project(msgspec.Struct, frozen=True):
    """One checkout of a repository."""

    root: Path
    git_dir: Path
    common_dir: Path

    @property
    def store(self) -> Store:
        return Store(self.common_dir / "loregraph")

    @property
    def checkout(self) -> str:
        """git's name for a linked worktree; empty for the main one."""
        return "" if self.git_dir == self.common_dir else self.git_dir.name


def find_project(start: str | os.PathLike[str]) -> Project:
    folder = Path(os.path.realpath(start))
    if not folder.exists():
        raise LoregraphError("no_repository", f"{folder} does not exist.")
    for root in (folder, *folder.parents):
        if project := project_at(root):
            return project
    raise LoregraphError(
        "no_repository",
        f"{folder} is not in a git checkout. Name one with `loregraph -C DIR`, or run `git init`.",
    )


def project_of(folder: Path) -> Project | None:
    try:
        return find_project(folder)
    except (LoregraphError, OSError, ValueError):
        return None


def project_at(root: Path) -> Project | None:
    """The checkout whose top folder is `root`, if it is one."""
    git_dir = root / ".git"
    try:
        if git_dir.is_file():
            git_dir = follow_pointer(git_dir, prefix="gitdir: ")
        if not (git_dir / "HEAD").exists():
            return None
        git_dir = git_dir.resolve()
        pointer = git_dir / "commondir"
        return Project(root, git_dir, follow_pointer(pointer) if pointer.exists() else git_dir)
    except (OSError, ValueError):
        return None


def follow_pointer(file: Path, prefix: str = "") -> Path:
    """The path named in one of git's one-line files, which may be relative to that file."""
    target = os.fsdecode(file.read_bytes()).rstrip("\r\n").removeprefix(prefix)
    return (file.parent / target).resolve()


def config_home() -> Path:
    return _home("XDG_CONFIG_HOME", ".config")


def cache_home() -> Path:
    return _home("XDG_CACHE_HOME", ".cache")


def _home(variable: str, default: str) -> Path:
    configured = os.environ.get(variable, "")
    return Path(configured) if os.path.isabs(configured) else Path.home() / default


def personal_settings_path() -> Path:
    return config_home() / "loregraph" / "config.toml"


def is_cckms_file(path: str) -> bool:
    """Whether a path, relative to a CCKMS store, stays in it and is one that we keep."""
    top, *rest = path.split("/")
    if not path.isprintable() or "\\" in path or path.endswith(("~", ".tmp")):
        return False
    names_fit = all(name[:1] not in ("", ".") and len(name.encode()) < 230 for name in rest)
    return top in CCKMS_PARTS and bool(rest) and names_fit


def is_in(path: str, roots: Iterable[Path]) -> bool:
    """Whether it is one of them or below one, by its spelling.

    Each scan asks this of every project on the machine, for which `is_relative_to` is too slow.
    """
    return any(f"{path}/".startswith(f"{root}/") for root in roots)


def stays_inside(root: Path, path: Path) -> bool:
    """False if links lead `path` out of the checkout, or into git's own folder."""
    real = real_path(path)
    if real is None or not real.is_relative_to(root):
        return False
    return ".git" not in map(str.lower, real.relative_to(root).parts)


def real_path(path: Path) -> Path | None:
    """The path with no link left in it, whether or not it exists. None if that cannot be told.

    At a loop, or a path too long to look at, `realpath` takes the rest at its word, and so may
    return a link, or a place that the system would not come to.
    """
    for _ in range(2):
        try:
            return Path(os.path.realpath(path, strict=True))
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            if (guess := Path(os.path.realpath(path))) == path:
                # A link can lead back to itself by way of a folder that is not there.
                return None if any(map(os.path.islink, (path, *path.parents))) else path
            path = guess
        except (OSError, RecursionError):
            return None
    return None
