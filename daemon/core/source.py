"""What a source declares, so that the scheduler can run it."""

import abc
import functools
from collections.abc import Iterable, Mapping
from typing import ClassVar, Literal

from loregraph.daemon.core.worker import Pace, Worker
from loregraph.events.replies import Problem
from loregraph.events.support.paths import Project

Zone = Literal["git", "refs", "tree", "chats", "data"]
"""Where a watched file is: in git's folder, among its refs, in a checkout, among chats, or in a
folder of knowledge such as `.data`."""


class Source(abc.ABC):
    """Compares one part of the world with the log, and appends the difference, on its own thread.

    Its constructor names the parts that it needs. It scans when a file of `watches` changes, when
    its `inputs` do, and on a slow timer.
    """

    name: ClassVar[str]
    """As in `pending`."""
    follows: ClassVar[tuple[type["Source"], ...]] = ()
    """Those whose work it builds on. They are waited for first."""
    watches: ClassVar[Mapping[Zone, tuple[str, ...]]] = {}
    """Patterns of names. A folder's name ends in a slash."""
    pace: ClassVar[Pace] = Pace()
    scans_at_start: ClassVar[bool] = False
    """Otherwise a restart's first answers go ahead of its first scan."""
    is_awaited: ClassVar[bool] = True
    """By queries and by `update`. One that is not scans after each scan of those it follows."""
    gives_way: ClassVar[bool] = False
    """It puts its scan off during others' long work, whose answers it would hold up."""
    alongside: ClassVar[tuple[type["Source"], ...]] = ()
    """In an `update` it does not give way to these, but takes up what they have so far."""
    is_pausable: ClassVar[bool] = True
    """An erasure waits for its scan to end, and lets no other begin."""

    @functools.cached_property
    def worker(self) -> Worker:
        return Worker(self.name, self.pace)

    @abc.abstractmethod
    def scan(self) -> None:
        """Long work calls `worker.report` between batches."""

    def inputs(self) -> object:
        """A version of what it reads besides files. It is asked often, and under no lock."""
        return None

    def outside_folders(self) -> Iterable[str]:
        """Those beyond the checkouts that it wants watched, in the zone `chats`."""
        return ()

    def look(self, project: Project) -> None:
        """A query is coming: pass on what has changed, if that is quick to see."""
        return

    @property
    def has_answers(self) -> bool:
        """False until it has what queries need of it, for which they do not wait in long work."""
        return True

    @property
    def pending(self) -> int:
        return self.worker.pending if self.is_awaited else 0

    def problems(self, checkout: str) -> Iterable[Problem]:
        return ()

    def rest(self) -> None:
        """Nothing has happened for long: give back the processes and caches that can be."""
        return

    def wake(self) -> None:
        """After a rest, something is happening again."""
        return

    def interrupt(self) -> None:
        self.worker.stop()

    def close(self) -> None:
        """No source runs any more."""
        return
