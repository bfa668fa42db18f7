"""Which project a tool call is about."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from loregraph.clients.client.client import DaemonClient
from loregraph.clients.client.connection import OnProgress
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import project_of

# Long enough for a small repository's first index, and short enough for a call to feel prompt.
_PATIENCE_S = 3.0


class Projects:
    def __init__(self, folder: Path, timeout_s: float, roots: Callable[[], list[Path]]) -> None:
        self._started_in = (folder / os.environ.get("DEVIN_PROJECT_DIR", "")).absolute()
        self._is_chosen = os.path.realpath(self._started_in) != os.getcwd()
        self._timeout_s, self._roots = timeout_s, roots

    def client(
        self, project_path: str | None, on_progress: OnProgress | None = None
    ) -> DaemonClient:
        """A client for one call, so that parallel calls share no socket."""
        folder = self._default() / os.path.expanduser(project_path or "")
        if not os.path.isdir(folder):
            raise _no_project(f"{folder} is not a folder.")
        try:
            return DaemonClient(
                folder, timeout=self._timeout_s, on_progress=on_progress, patience=_PATIENCE_S
            )
        except LoregraphError as error:
            raise _no_project(f"{os.path.realpath(folder)} is not in a git checkout.") from error

    def start_daemon(self) -> None:
        # Outside a repository there is none. Any other failure recurs in the first call.
        with contextlib.suppress(LoregraphError, OSError), self.client(None) as lore:
            lore.status()

    def _default(self) -> Path:
        """The client's roots lead to another worktree, but never away from this repository."""
        own = project_of(self._started_in)
        for root in [] if self._is_chosen else self._roots():
            if (found := project_of(root)) and (own is None or found.store == own.store):
                return self._started_in if found == own else root
        return self._started_in


def _no_project(cause: str) -> LoregraphError:
    remedy = "Pass `projectPath`, the absolute path of the project's checkout."
    return LoregraphError("no_repository", f"{cause} {remedy}")
