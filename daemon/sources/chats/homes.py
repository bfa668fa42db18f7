"""Finds this repository's chats among all that the agents keep."""

import os
from collections.abc import Callable, Iterator, Sequence

from loregraph.daemon.formats.chats.table import agent_format
from loregraph.daemon.git.runner import decode_name
from loregraph.daemon.sources.chats.files import TranscriptFile
from loregraph.events.support.paths import Project


class AgentHomes:
    def __init__(self, agents: Sequence[str], checkouts: Callable[[], list[Project]]) -> None:
        self._stores = {name: agent_format(name).store() for name in agents}
        self._checkouts = checkouts

    def folders(self) -> Iterator[str]:
        for store in self._stores.values():
            yield from store.watched([project.root for project in self._checkouts()])

    def files(self) -> Iterator[TranscriptFile]:
        checkouts = self._checkouts()
        # A worktree may lie inside another checkout.
        roots = sorted(((f"{c.root}/", c.checkout) for c in checkouts), reverse=True)
        for agent, store in self._stores.items():
            for cwd, locations in store.chats([project.root for project in checkouts]):
                if (checkout := _checkout_of(cwd, roots)) is None:
                    continue
                for location in locations:
                    if mark := store.signature(location):
                        path = decode_name(os.fsencode(location))
                        yield TranscriptFile(checkout, path, location, mark, agent)


def _checkout_of(cwd: str, roots: list[tuple[str, str]]) -> str | None:
    for root, checkout in roots:
        if f"{cwd}/".startswith(root):
            while len(cwd) >= len(root):
                if os.path.lexists(f"{cwd}/.git"):
                    return None  # A submodule, or another repository inside this one.
                cwd = os.path.dirname(cwd)
            return checkout
    return None
