"""Which project a tool call is about."""

import os
from pathlib import Path

from loregraph.clients.client.client import DaemonClient
from loregraph.clients.client.connection import OnProgress
from loregraph.events.support.errors import LoregraphError

# Long enough for a small repository's first index, and short enough for a call to feel prompt.
_PATIENCE_S = 3.0


class Projects:
    def __init__(self, working_folder: Path, timeout_s: float) -> None:
        self._default = working_folder / os.environ.get("DEVIN_PROJECT_DIR", "")
        self._timeout_s = timeout_s

    def client(
        self, project_path: str | None, on_progress: OnProgress | None = None
    ) -> DaemonClient:
        """A client for one call, so that parallel calls share no socket."""
        folder = self._default / os.path.expanduser(project_path or "")
        if not os.path.isdir(folder):
            raise _no_project(f"{folder} is not a folder.")
        try:
            return DaemonClient(
                folder, timeout=self._timeout_s, on_progress=on_progress, patience=_PATIENCE_S
            )
        except LoregraphError as error:
            raise _no_project(f"{os.path.realpath(folder)} is not in a git checkout.") from error


def _no_project(cause: str) -> LoregraphError:
    remedy = "Pass `projectPath`, the absolute path of the project's checkout."
    return LoregraphError("no_repository", f"{cause} {remedy}")
