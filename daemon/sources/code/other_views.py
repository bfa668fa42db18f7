"""Views of other code than a checkout has now: that of the past, or what is staged."""

import bisect
import contextlib
import threading
import weakref
from collections.abc import Callable, Container, Iterator, Mapping

from loregraph.daemon.analysers.code.reader import key_for
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.runner import Git
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.code.own_trees import own_trees
from loregraph.daemon.sources.code.parsed_files import ParsedFiles
from loregraph.daemon.sources.code.selection import Selection
from loregraph.events.support.paths import Project
from loregraph.events.types.derived import CodeIndexed
from loregraph.projections.code.view import CodeView, differing
from loregraph.projections.view import AsOf

_MOST_KEPT = 2


class OtherViews:
    """None of them is logged. Each begins as a copy of the `present` one, if that is much alike.

    `last_erasure` is that of the state which the caller began with.
    """

    def __init__(self, ledger: Ledger, library: ParsedFiles, team: TeamSettings) -> None:
        self._ledger, self._library, self._team = ledger, library, team
        self._building = threading.Lock()
        self.kept: dict[object, CodeView] = {}
        self._alive = weakref.WeakSet[CodeView]()
        """Those that are kept, and any that a query or a run still reads."""

    def as_of(
        self, project: Project, present: CodeView, as_of: AsOf, last_erasure: int
    ) -> CodeView:
        def build() -> CodeView:
            own = own_trees(Git(project.root), self._ledger, as_of.commit, as_of.files)
            skipped = Selection(project, self._team.current().exclude, own).skipped(as_of.files)
            keys = {p: key_for(p, blob) for p, blob in as_of.files.items() if p not in skipped}
            return self._build(project, present, as_of.commit, keys)

        return self._kept(as_of.commit, last_erasure, build)

    def at(self, project: Project, present: CodeView, position: int, last_erasure: int) -> CodeView:
        ledger = self._ledger
        with ledger.reading():
            indexed = ledger.state.code.of(ledger.as_stored(project.checkout))
            positions = indexed.positions[: bisect.bisect_right(indexed.positions, position)]
            # Every run asks for the latest, which must not cost more with each commit.
            latest = dict(indexed.files) if len(positions) == len(indexed.positions) else None

        def build() -> CodeView:
            events = ledger.events_at(positions if latest is None else positions[-1:], CodeIndexed)
            keys = {path: key for event in events for path, key in event.files.items()}
            head = events[-1].head if events else None
            return self._build(project, present, head, keys if latest is None else latest)

        return self._kept(tuple(positions[-1:]), last_erasure, build)

    def variant(
        self,
        project: Project,
        present: CodeView,
        changes: Mapping[str, str | None],
        last_erasure: int,
    ) -> CodeView:
        """With the contents of these keys in place of the present ones; None for no file."""
        with self._ledger.reading():
            if all(present.keys.get(path) == key for path, key in changes.items()):
                return present
            head, keys, skipped = present.head, {**present.keys, **changes}, dict(present.skipped)

        def build() -> CodeView:
            view = self._build(project, present, head, keys, {*filter(None, changes.values())})
            view.skipped = {p: skipped[p] for p in skipped if p not in view.files} | view.skipped
            return view

        name = (head, frozenset(keys.items()), frozenset(skipped.items()))
        return self._kept(name, last_erasure, build)

    def retire(self, view: CodeView) -> None:
        """It was a checkout's, and a query may still be reading it."""
        self._alive.add(view)

    @contextlib.contextmanager
    def at_rest(self) -> Iterator[list[CodeView] | None]:
        """All that are alive; none is built meanwhile. None if one is being built."""
        if not self._building.acquire(blocking=False):
            yield None
            return
        try:
            yield list(self._alive)
        finally:
            self._building.release()

    @property
    def has_strays(self) -> bool:
        """Whether one is alive that is not kept."""
        return len(self._alive) > len(self.kept)

    def drop_drafts_but(self, on_disk: set[str]) -> None:
        """Not now, if a view that is being built may be taking one up."""
        with self.at_rest() as alive:
            gone = set() if alive is None else self._library.drop_drafts_but(on_disk)
            for name, view in list((kept := self.kept).items()):
                if gone and not gone.isdisjoint(view.keys.values()):
                    del kept[name]

    def _kept(self, name: object, last_erasure: int, build: Callable[[], CodeView]) -> CodeView:
        with self._building:
            # In this order: an erasure that comes after the check replaces `self.kept`.
            kept = self.kept
            self._ledger.check_not_erased_since(last_erasure)
            if name not in kept:
                if len(kept) == _MOST_KEPT:
                    del kept[next(iter(kept))]
                kept[name] = build()
                self._alive.add(kept[name])
            return kept[name]

    def _build(
        self,
        project: Project,
        present: CodeView,
        head: str | None,
        keys: Mapping[str, str | None],
        drafts: Container[str] = (),
    ) -> CodeView:
        wanted = {path: key for path, key in keys.items() if key}
        with self._ledger.reading():
            is_alike = 10 * len(differing(wanted, present.keys)) <= len(wanted)
            parts = present.parts() if is_alike else None
        view = CodeView.resumed(*parts) if parts else CodeView()
        paths = differing(wanted, view.keys)
        needed = {wanted[path] for path in paths & wanted.keys()}
        contents = self._library.contents(Git(project.root), needed, drafts=drafts)
        lost = needed - contents.keys()
        contents |= self._library.logged(lost)
        view.lost = sum(wanted.get(path) in lost for path in paths)
        view.show(paths, wanted, contents, {})
        view.head = head
        return view
