"""Which checkout a hook asks about."""

import os
from collections.abc import Sequence
from pathlib import Path

from loregraph.clients.hooks.dialects import HookInput
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project, project_of


def folder_for(told: HookInput, edited: Sequence[str], started_in: Path) -> Path:
    """A `cd` or an edit may lead to another worktree, but never away from the agent's project.

    Otherwise a submodule, or a clone that it only looks into, would get a store and a daemon.
    """
    named = list(filter(None, told.workspace_roots or [os.environ.get("CLAUDE_PROJECT_DIR", "")]))
    opened = [Path(os.path.realpath(started_in / root)) for root in named or ["."]]
    here = started_in / (told.cwd or opened[0])
    homes = [project for root in opened if (project := project_of(root)) and _is_set_up(project)]
    found = project_of(here)
    if homes and not (found and any(found.store == home.store for home in homes)):
        here, found = homes[0].root, homes[0]
    elif found and not homes:
        # The agent may have opened a folder that holds several repositories.
        if named and not any(map(found.root.is_relative_to, opened)):
            raise LoregraphError("no_repository", f"{found.root} is not the agent's project.")
        if not found.store.path.exists():
            raise LoregraphError("no_repository", f"Run `loregraph init` in {found.root} first.")
    if found and edited and all(map(os.path.isabs, edited)):
        there = project_of(Path(edited[0]).parent)
        if there and there != found and there.store == found.store:
            return there.root
    return here


def _is_set_up(project: Project) -> bool:
    """A teammate's clone has no store yet, but has our hooks."""
    if project.store.path.exists():
        return True
    # Loaded late, as a repository comes this far only once.
    from loregraph.clients.setup.agents.config import has_our_hooks

    return has_our_hooks(project.root)
