"""Keeps a code view for each checkout: HEAD's files, which are logged, under its edits."""

import bisect
import collections
import contextlib
import functools
import threading
from collections.abc import Callable, Container, Mapping

from loregraph.daemon.analysers.code.reader import MINIFIED, key_for
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace, Worker
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.code.keeper import Keeper
from loregraph.daemon.sources.code.library import TOO_LARGE, Library
from loregraph.daemon.sources.code.overlay import read_overlay
from loregraph.daemon.sources.code.selection import VENDORED, Selection, vendored_tree
from loregraph.daemon.sources.code.workspace import Rules, Workspace, differing, show
from loregraph.daemon.sources.git.edits import Edits
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.knowledge.places import Places
from loregraph.events.replies import Problem
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import signature
from loregraph.events.support.paths import Project
from loregraph.events.types.base import Event
from loregraph.events.types.derived import BlobParsed, CodeIndexed
from loregraph.projections.code.content import Content
from loregraph.projections.code.file_history import Past
from loregraph.projections.code.layers import layer_of
from loregraph.projections.code.view import CodeView
from loregraph.projections.search.drafts import path_draft
from loregraph.projections.view import AsOf

_BATCH_EVENTS = 200
_OLD_VIEWS = 2
_MOST_PROBLEMS = 50
_WORTH_SAVING = 200
_FILES_A_LOCK = 50


class CodeSource(Source):
    name = "code"
    follows = (GitSource, Edits)
    watches = {"data": ("loregraph.toml",)}
    pace = Pace(settle_s=0)

    def __init__(
        self,
        worktrees: Worktrees,
        ledger: Ledger,
        indexer: Indexer,
        edits: Edits,
        team: TeamSettings,
        git: GitSource,
        places: Places,
    ) -> None:
        self.workspaces: dict[str, Workspace] = {}
        """Read and changed under the ledger's lock."""
        self.library = Library(ledger, indexer)
        self._keeper = Keeper(ledger, indexer, self.library)
        self._worktrees, self._ledger, self._edits = worktrees, ledger, edits
        self._team, self._git, self._blob_of = team, git, places.blob_of
        indexer.on_discard.append(self._forget)
        self._old: collections.OrderedDict[object, CodeView] = collections.OrderedDict()
        self._generation = 0
        self._building = threading.Lock()

    def _forget(self) -> None:
        """The cache is gone, so all must be read again."""
        self._generation += 1
        self.workspaces, self._old = {}, collections.OrderedDict()
        self.worker.request()

    def inputs(self) -> object:
        return self._git.heads, self._edits.version

    @property
    def has_answers(self) -> bool:
        return bool(self.workspaces)

    def close(self) -> None:
        self.library.close()
        with contextlib.suppress(LoregraphError):
            self.save()

    def problems(self, checkout: str) -> list[Problem]:
        """The files left out that a user might have expected; `explain` gives any file's reason."""
        with self._ledger.reading():
            skipped = dict(space.view.skipped) if (space := self.workspaces.get(checkout)) else {}
        found = {
            vendored_tree(path) if reason == VENDORED else path: reason
            for path, reason in skipped.items()
            if reason in (VENDORED, MINIFIED, TOO_LARGE) or reason.endswith("bug")
        }
        listed = sorted(found.items())[:_MOST_PROBLEMS]
        return [Problem(path, f"Not indexed: {reason}.", notice=True) for path, reason in listed]

    def scan(self) -> None:
        if self._git.heads is None:
            return  # History goes first.
        self.library.note_paths(())
        state, workspaces, generation = self._ledger.state, {}, self._generation
        for project in self._worktrees.all():
            name = self._ledger.as_stored(project.checkout)
            if state.checkout(name).present:
                workspaces[name] = self._scan(project, name)
        if self._generation == generation:
            self.workspaces = workspaces
            self._sweep()
        for name, indexed in list(state.code.checkouts.items()):
            if indexed.files and not state.checkout(name).present:
                self._ledger.append(
                    [CodeIndexed(name, None, dict.fromkeys(indexed.files), indexed.event_id)]
                )
                self._keeper.drop(name)

    def tend(self, upkeep: Worker) -> None:
        """While nothing else is going on: do what a first query or edit would wait for."""
        for space in self.workspaces.values():
            view, is_left = space.view, True
            while is_left:
                upkeep.check_stopping()
                with self._ledger.changing():
                    is_left = view.links.prepare(_FILES_A_LOCK)
            with self._ledger.changing():
                view.tree  # noqa: B018
                if source := next((p for p in view.files if view.role(p) == "source"), None):
                    layer_of(view, source)
        self.save(_WORTH_SAVING)
        while self.library.compact():
            upkeep.check_stopping()

    def save(self, fewest_changes: int = 1) -> None:
        for name, space in self.workspaces.items():
            if space.unsaved >= fewest_changes:
                self._keeper.save(name, space)

    def view_at(self, project: Project, at: int | None, as_of: AsOf | None = None) -> CodeView:
        """The committed code, as the log had it at a position or as it was at a time."""
        if as_of is not None:
            keys = functools.partial(self.keys_of, project, as_of.files)
            return self.view_of(project, as_of.commit, as_of.commit, keys)
        ledger = self._ledger
        with ledger.reading():
            positions = ledger.state.code.of(ledger.as_stored(project.checkout)).positions
            positions = positions[: bisect.bisect_right(positions, at or 0)]

        def events(wanted: list[int]) -> list[CodeIndexed]:
            found = (record.event() for _, record in sorted(ledger.log.at(wanted).items()))
            return [event for event in found if isinstance(event, CodeIndexed)]

        def logged_keys() -> dict[str, str]:
            logged = {path: key for event in events(positions) for path, key in event.files.items()}
            return {path: key for path, key in logged.items() if key is not None}

        head = next((event.head for event in events(positions[-1:])), None)
        return self.view_of(project, tuple(positions[-1:]), head, logged_keys)

    def view_of(
        self,
        project: Project,
        name: object,
        head: str | None,
        keys: Callable[[], Mapping[str, str]],
        drafts: Container[str] = (),
    ) -> CodeView:
        """Some other version of the code, which is not logged. `name` tells it from others."""
        git = Git(project.root)
        with self._building:
            if (view := self._old.get(name)) is None:
                wanted = keys()
                view = self._start_from(project, wanted)
                paths = differing(wanted, view.keys)
                wanted = {path: wanted[path] for path in paths & wanted.keys()}
                contents = self.library.contents(git, wanted.values(), drafts=drafts)
                show(view, paths, wanted, contents, {})
                view.head = head
                self._old[name] = view
                while len(self._old) > _OLD_VIEWS:
                    self._old.popitem(last=False)
            return view

    def variant(
        self, project: Project, space: Workspace, keys: Mapping[str, str | None]
    ) -> CodeView:
        """A checkout's view with other contents at these paths; None for no file."""
        present = space.view
        with self._ledger.reading():
            if all(present.keys.get(path) == key for path, key in keys.items()):
                return present
            wanted = {path: key for path, key in (present.keys | dict(keys)).items() if key}
        name, drafts = frozenset(wanted.items()), set(filter(None, keys.values()))
        view = self.view_of(project, name, present.head, lambda: wanted, drafts)
        with self._ledger.changing():
            skipped = present.skipped | view.skipped
            view.skipped = {path: why for path, why in skipped.items() if path not in view.files}
            view.layer_names = view.layer_names or dict(present.layer_names)
            view.head = present.head
        return view

    def keys_of(self, project: Project, blobs: Mapping[str, str]) -> dict[str, str]:
        skipped = Selection(project, self._team.current().exclude).skipped(blobs)
        return {path: key_for(path, blob) for path, blob in blobs.items() if path not in skipped}

    def _sweep(self) -> None:
        """Take out of the cache the uncommitted versions that have been saved over."""

        def committed() -> set[str]:
            with self._ledger.reading():
                checkouts = self._ledger.state.code.checkouts.values()
                return {key for indexed in checkouts for key in indexed.files.values()}

        on_disk: set[str] = set()
        for space in self.workspaces.values():
            on_disk.update(space.overlay.keys.values(), map(path_draft, space.overlay.keys))
        # At a start the edits may not be listed yet, and an old view may be taking up a draft.
        if self._edits.paths and self._building.acquire(blocking=False):
            try:
                gone = self.library.sweep(on_disk, committed)
                for name, view in list(self._old.items()) if gone else ():
                    if not gone.isdisjoint(view.keys.values()):
                        del self._old[name]
            finally:
                self._building.release()

    def _start_from(self, project: Project, wanted: Mapping[str, str]) -> CodeView:
        """A copy of the present view if that is nearly the one wanted, or else an empty one."""
        view = CodeView()
        with self._ledger.reading():
            space = self.workspaces.get(self._ledger.as_stored(project.checkout))
            if space is None or 10 * len(differing(wanted, space.view.keys)) > len(wanted):
                return view
            files = {path: (key, space.view.files[path]) for path, key in space.view.keys.items()}
            links = space.view.links.found()
        view.update(files)
        view.adopt_links(links)
        return view

    def _scan(self, project: Project, name: str) -> Workspace:
        """Its work grows with what changed, and hardly with the project."""
        ledger = self._ledger
        edited = self._edits.as_stored(project.checkout, ledger.as_stored)
        with ledger.reading():
            checkout = ledger.state.checkout(name)
            head, blobs = checkout.head, dict(checkout.files)
        space = self.workspaces.get(name) or self._keeper.load(name)
        paths = differing(blobs, space.blobs) | space.unread
        rules = self._rules(project, space, paths, edited)
        if (selection := space.selection) is None or rules != space.rules:
            selection = Selection(project, rules[0])
            paths.update(blobs, edited, space.view.keys, space.view.skipped)
            paths.update(ledger.state.code.of(name).files)
        edits = self._read_edits(project, space, selection, edited)
        paths |= differing(edits, space.edits)
        if paths:
            self._renew(project, name, head, blobs, edits, paths, space, selection)
        space.selection, space.rules, space.blobs, space.edits = selection, rules, blobs, edits
        self._advance(space, head)
        return space

    def _rules(
        self, project: Project, space: Workspace, changed: set[str], edited: Mapping[str, str]
    ) -> Rules:
        named = (path for path in (*changed, *edited) if path.endswith(".gitattributes"))
        attributes = {*named, *(space.rules[1] if space.rules else ())}
        marks = {path: mark for path in attributes if (mark := signature(project.root / path))}
        return self._team.current().exclude, marks

    def _read_edits(
        self, project: Project, space: Workspace, selection: Selection, edited: Mapping[str, str]
    ) -> dict[str, str]:
        # A mask may hide the part of a name that rules its file out.
        reasons = selection.skipped(edited.values())
        skipped = {path: reasons[name] for path, name in edited.items() if name in reasons}
        disowned = self._edits.untracked_since.get(project.checkout, frozenset())
        paths = {p: name for p, name in edited.items() if p not in skipped and name not in disowned}
        overlay = space.overlay = read_overlay(project, paths, space.overlay, self._blob_of)
        return dict.fromkeys(edited, "") | skipped | overlay.skipped | overlay.keys

    def _renew(
        self,
        project: Project,
        name: str,
        head: str | None,
        blobs: Mapping[str, str],
        edits: Mapping[str, str],
        paths: set[str],
        space: Workspace,
        selection: Selection,
    ) -> None:
        """Read, log and show these paths as they now are."""
        ledger, view, overlay = self._ledger, space.view, space.overlay
        skipped = selection.skipped(path for path in paths if path in blobs or path in edits)
        committed = {p: key_for(p, blobs[p]) for p in paths - skipped.keys() if p in blobs}
        shown = {path: key for path, key in committed.items() if path not in edits}
        shown |= {path: overlay.keys[path] for path in paths & overlay.keys.keys()}
        needed = {*committed.values(), *shown.values()}
        with ledger.reading():
            contents = {view.keys[path]: view.files[path] for path in paths & view.keys.keys()}
        contents |= self.library.contents(
            Git(project.root),
            needed - contents.keys(),
            overlay.readers,
            self.worker.report,
            drafts=needed - {*committed.values()},
        )
        self.library.note_paths(path for path in shown if path not in blobs)
        self._log(name, head, paths, committed, contents)
        # A first view is built before anybody can see it, so queries need not wait.
        with ledger.changing() if name in self.workspaces else contextlib.nullcontext():
            space.unsaved += show(view, paths, shown, contents, skipped | overlay.skipped)
            view.links  # noqa: B018 - links now, and not in the first query
        space.unread = {p for p, key in (*committed.items(), *shown.items()) if key not in contents}

    def _advance(self, space: Workspace, head: str | None) -> None:
        history, known = self._ledger.state.history, len(space.past.touches)
        with self._ledger.changing():
            past = space.past.advance(history, head) if space.past.head else None
        # Commits are only ever added, so another line's past can be built while queries run.
        past = past or Past().advanced_to(history, head)
        with self._ledger.changing():
            space.unsaved += len(past.touches) - (known if past is space.past else 0)
            space.past, space.view.head = past, head

    def _log(
        self,
        name: str,
        head: str | None,
        paths: set[str],
        keys: dict[str, str],
        contents: dict[str, Content],
    ) -> None:
        code = self._ledger.state.code
        usable = {
            path: key for path, key in keys.items() if key in contents and not contents[key].skipped
        }
        events: list[Event] = [
            BlobParsed(key, facts)
            for key in sorted(set(usable.values()))
            if key not in code.parsed and (facts := contents[key].facts)
        ]
        logged = code.of(name)
        if changed := {p: usable.get(p) for p in paths if usable.get(p) != logged.files.get(p)}:
            events.append(CodeIndexed(name, head, changed, logged.event_id))
        for start in range(0, len(events), _BATCH_EVENTS):
            self._ledger.append(events[start : start + _BATCH_EVENTS])
