"""Which checkout a hook asks about."""

import os
from collections.abc import Sequence
from pathlib import Path

from loregraph.clients.hooks.dialects import HookInput
from loregraph.events.support.paths import project_of


def folder_for(told: HookInput, edited: Sequence[str], started_in: Path) -> Path:
    """A `cd` or an edit may lead to another worktree, but never away from the agent's project.

    Otherwise a submodule, or a clone that it only looks into, would get a store and a daemon.
    """
    opened = told.workspace_roots or [os.environ.get("CLAUDE_PROJECT_DIR", "")]
    here = started_in / (told.cwd or opened[0])
    homes = [project for root in opened if root and (project := project_of(started_in / root))]
    found = project_of(here)
    if homes and not (found and any(found.store == home.store for home in homes)):
        here, found = homes[0].root, homes[0]
    if found and edited and all(map(os.path.isabs, edited)):
        there = project_of(Path(edited[0]).parent)
        if there and there != found and there.store == found.store:
            return there.root
    return here
