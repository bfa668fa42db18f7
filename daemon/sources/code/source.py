"""Keeps a code view for each checkout: HEAD's files, which are logged, under its edits."""

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from loregraph.daemon.analysers.code.reader import MINIFIED, TOO_LARGE, key_for
from loregraph.daemon.batches import batched
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.pool import shared_pool
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.daemon.git.tips import list_tree
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.code.logged_facts import fact_drafts
from loregraph.daemon.sources.code.other_views import OtherViews
from loregraph.daemon.sources.code.overlay import Overlay
from loregraph.daemon.sources.code.own_trees import own_trees
from loregraph.daemon.sources.code.parsed_files import ParsedFiles
from loregraph.daemon.sources.code.selection import VENDORED, Selection
from loregraph.daemon.sources.code.workspace import SavedWorkspaces, Workspace
from loregraph.daemon.sources.git.edits import Edits
from loregraph.daemon.sources.git.source import GitSource
from loregraph.events.log.drafts import Draft
from loregraph.events.replies import Problem
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project
from loregraph.events.types.base import Event
from loregraph.events.types.derived import CodeIndexed
from loregraph.projections.code.content import Content
from loregraph.projections.code.file_history import FileHistory
from loregraph.projections.code.vendoring import vendored_tree
from loregraph.projections.code.view import CodeView, differing
from loregraph.projections.search.drafts import path_draft
from loregraph.projections.view import View

_BATCH_EVENTS = 200
_MOST_PROBLEMS = 50
_EDITS_PATIENCE_S = 2.0
_MOST_CHANGES_IN_PLACE = 30


@dataclass
class CodeSource(Source):
    name = "code"
    follows = (GitSource, Edits)
    watches = {"data": ("loregraph.toml",)}
    pace = Pace(settle_s=0)
    scans_at_start = True

    worktrees: Worktrees
    ledger: Ledger
    indexer: Indexer
    edits: Edits
    team: TeamSettings
    git: GitSource

    def __post_init__(self) -> None:
        self.workspaces: dict[str, Workspace] = {}
        """Read and changed under the ledger's lock."""
        self.library = ParsedFiles(self.ledger, self.indexer)
        self.others = OtherViews(self.ledger, self.library, self.team)
        self.saved = SavedWorkspaces(self.ledger, self.indexer, self.library)
        self._loaded: dict[str, Workspace] = {}
        """From before the start, and not yet compared with their checkouts."""
        self._generation = 0
        self.reading_ahead = threading.Lock()
        self.indexer.on_discard.append(self._forget)

    def _forget(self) -> None:
        """The cache is gone, so all must be read again."""
        self._generation += 1
        self.workspaces, self._loaded, self.others.kept = {}, {}, {}
        self.worker.request()

    def inputs(self) -> object:
        return self.git.heads, self.edits.version

    @property
    def has_answers(self) -> bool:
        return bool(self.workspaces)

    def rest(self) -> None:
        self.library.close()

    def close(self) -> None:
        self.library.close()
        with contextlib.suppress(LoregraphError):
            self.save()

    def save(self, fewest_changes: int = 1) -> None:
        for name, space in self.workspaces.items():
            if space.unsaved >= fewest_changes:
                self.saved.save(name, space)

    def view_at(self, project: Project, view: View) -> CodeView:
        """The committed code, as it was at the view's time or as the log had it at its position."""
        space = self.workspaces.get(view.checkout)
        present, state = space.view if space else CodeView(), view.state
        if view.as_of is not None:
            return self.others.as_of(project, present, view.as_of, state.last_erasure)
        position = state.position if view.at is None else view.at
        return self.others.at(project, present, position, state.last_erasure)

    @contextlib.contextmanager
    def shown_keys(self) -> Iterator[set[str] | None]:
        """Those of every view and HEAD. No view takes up another meanwhile; None if one may."""
        if not self.worker.running.acquire(blocking=False):
            yield None
            return
        try:
            with self.others.at_rest() as others:
                yield None if others is None or not self.workspaces else self._keys_of(others)
        finally:
            self.worker.running.release()

    def _keys_of(self, others: list[CodeView]) -> set[str]:
        keys = {key for view in others for key in view.keys.values()}
        for indexed in self.ledger.state.code.checkouts.values():
            keys.update(indexed.files.values())
        for space in self.workspaces.values():
            keys.update(space.view.keys.values())
            # Why a file is skipped is cached too.
            keys.update(key_for(p, space.blobs[p]) for p in space.view.skipped if p in space.blobs)
        return keys

    def problems(self, checkout: str) -> list[Problem]:
        """The files left out that a user might have expected; `explain` gives any file's reason."""
        with self.ledger.reading():
            skipped = dict(space.view.skipped) if (space := self.workspaces.get(checkout)) else {}
        own = space.own_trees if space else ()
        found = {
            vendored_tree(path, own) or path if reason == VENDORED else path: reason
            for path, reason in skipped.items()
            if reason in (VENDORED, MINIFIED, TOO_LARGE) or reason.endswith("bug")
        }
        listed = sorted(found.items())[:_MOST_PROBLEMS]
        return [Problem(path, f"Not indexed: {reason}.", notice=True) for path, reason in listed]

    def scan(self) -> None:
        if not self.worker.scans:
            # Workers that were started with the daemon end here, if nothing else needs them.
            with self.reading_ahead, shared_pool():
                self._read_ahead()
            self._load()
        if self.git.heads is None:
            return  # History goes first.
        self.indexer.write(lambda _: None)  # This finds out if the cache is gone.
        if self.worker.thorough:
            self.indexer.check_after_kill()
        state, workspaces, generation = self.ledger.state, {}, self._generation
        for project in self.worktrees.all():
            name = self.ledger.as_stored(project.checkout)
            if state.checkout(name).present:
                workspaces[name] = self._scan(project, name)
        if self._generation == generation:
            self.workspaces, self._loaded = workspaces, {}
            self._drop_old_drafts()
        for name, indexed in list(state.code.checkouts.items()):
            if indexed.files and not state.checkout(name).present:
                self._log(name, None, dict.fromkeys(indexed.files), {})
                self.saved.drop(name)

    def _load(self) -> None:
        """It is done while git is asked what has changed since."""
        self.edits.worker.request()
        self.edits.worker.run_within(0)
        loaded = self._loaded
        for name in list(self.ledger.state.code.checkouts):
            if self.ledger.state.checkout(name).present:
                loaded[name] = self.saved.load(name)
        # Or the edited files would be linked as they were committed, and then again.
        self.edits.worker.wait_briefly(time.monotonic() + _EDITS_PATIENCE_S)

    def _read_ahead(self) -> None:
        """While a first index reads history, the other cores parse what is sure to be wanted."""
        if self.ledger.state.code.checkouts or self.git.heads is not None:
            return
        for project in self.worktrees.all()[:1]:
            # The git source reports a checkout that is broken.
            with contextlib.suppress(GitFailed):
                blobs = list_tree(git := Git(project.root), "HEAD")
                selection = Selection(project, self.team.current().exclude, frozenset())
                paths = blobs.keys() - selection.skipped(blobs).keys()
                keys = (key_for(path, blobs[path]) for path in paths)
                self.library.contents(
                    git, keys, report=self.worker.report, meanwhile=self._log_ahead
                )

    def _log_ahead(self, contents: Mapping[str, Content]) -> None:
        if self.git.heads is not None:
            parsed = self.ledger.state.code.parsed
            new = {key: "" for key in contents if key not in parsed}
            for batch in batched(fact_drafts(self.ledger, new, contents), _BATCH_EVENTS):
                self.ledger.append(batch)

    def _drop_old_drafts(self) -> None:
        """Take out of the cache the uncommitted versions that have been saved over."""
        on_disk: set[str] = set()
        for space in self.workspaces.values():
            on_disk.update(space.overlay.keys.values(), map(path_draft, space.overlay.keys))
        # At a start the edits may not be listed yet.
        if self.edits.paths:
            self.others.drop_drafts_but(on_disk)

    def _scan(self, project: Project, name: str) -> Workspace:
        """Its work grows with what changed, and hardly with the project."""
        ledger = self.ledger
        edited = self.edits.as_stored(project.checkout, ledger.as_stored)
        with ledger.reading():
            checkout = ledger.state.checkout(name)
            head, blobs = checkout.head, dict(checkout.files)
            # A shallow clone that is deepened has more to tell.
            known = head, len(ledger.state.history.commits)
        space = self.workspaces.get(name) or self._loaded.pop(name, None) or self.saved.load(name)
        if space.own_trees_at != known:
            space.own_trees = own_trees(Git(project.root), ledger, head, blobs)
            space.own_trees_at, space.unsaved = known, space.unsaved + 1
        paths, former = differing(blobs, space.blobs) | space.unread, space.rules
        noticed = [*paths, *edited, *(former.attribute_files if former else ())]
        selection = Selection(project, self.team.current().exclude, space.own_trees, noticed)
        if former == selection.rules:
            selection = space.selection or selection
        else:
            space.unsaved += 1
            paths.update(blobs, edited, space.view.keys, space.view.skipped)
            paths.update(ledger.state.code.of(name).files)
        old, new = space.overlay, self._overlay(project, space.overlay, selection, edited)
        paths |= differing(old.skipped | old.keys, new.skipped | new.keys)
        space.unread = paths
        space.selection, space.rules, space.blobs = selection, selection.rules, blobs
        if paths:
            self._renew(project, name, head, space, new)
        space.overlay = new
        self._advance(space, head)
        return space

    def _overlay(
        self, project: Project, former: Overlay, selection: Selection, edited: Mapping[str, str]
    ) -> Overlay:
        disowned = self.edits.untracked_since.get(project.checkout, ())
        # A mask may hide the part of a name that rules its file out.
        reasons = dict.fromkeys(disowned, "") | selection.skipped(edited.values())
        overlay = Overlay(skipped={p: reasons[n] for p, n in edited.items() if n in reasons})
        others = {path: name for path, name in edited.items() if name not in reasons}
        overlay.read(project, others, former)
        return overlay

    def _renew(
        self, project: Project, name: str, head: str | None, space: Workspace, overlay: Overlay
    ) -> None:
        """Read, log and show its unread paths as they now are."""
        assert space.selection is not None
        paths, blobs, view = space.unread, space.blobs, space.view
        skipped = space.selection.skipped(p for p in paths if p in blobs or p in overlay.keys)
        committed = {p: key_for(p, blobs[p]) for p in paths - skipped.keys() if p in blobs}
        shown = {path: key for path, key in committed.items() if path not in overlay.skipped}
        shown |= {path: overlay.keys[path] for path in paths & overlay.keys.keys()}
        needed = {*committed.values(), *shown.values()}
        former = {path: view.keys[path] for path in paths & view.keys.keys()}
        contents = {key: view.files[path] for path, key in former.items()}
        contents |= self.library.contents(
            Git(project.root),
            needed - contents.keys(),
            overlay.readers,
            self.worker.report,
            drafts=needed - {*committed.values()},
        )
        self.indexer.write(lambda index: index.add_paths(p for p in shown if p not in blobs))
        usable = {p: k for p, k in committed.items() if k in contents and not contents[k].skipped}
        self._log(name, head, dict.fromkeys(paths) | usable, contents)

        def show() -> None:
            space.unsaved += view.show(paths, shown, contents, skipped | overlay.skipped)
            view.link()

        # Queries wait for a few changes. Many are made in a copy, which they see when it is done.
        is_first = name not in self.workspaces
        if not is_first and len(changed := differing(shown, former)) > _MOST_CHANGES_IN_PLACE:
            self.others.retire(view)
            view = view.copy(len(changed))
        if is_unseen := is_first or view is not space.view:
            show()
        with self.ledger.changing():
            if not is_unseen:
                show()
            space.view, space.overlay = view, overlay
        space.unread = {p for p, key in (*committed.items(), *shown.items()) if key not in contents}

    def _advance(self, space: Workspace, head: str | None) -> None:
        history, known = self.ledger.state.history, space.file_history.count
        if space.view.head == space.file_history.head == head and space.file_history.is_whole:
            return
        with self.ledger.changing():
            past = space.file_history.advance(history, head) if space.file_history.head else None
        # Commits are only ever added, so another line's past can be built while queries run.
        if past is None:
            past = FileHistory().advanced_to(history, head)
            # It knows what it was fitted on, which two branches mostly share.
            past.fit = space.file_history.fit
        with self.ledger.changing():
            space.unsaved += past.count - (known if past is space.file_history else 0)
            space.file_history, space.view.head = past, head

    def _log(
        self,
        name: str,
        head: str | None,
        keys: Mapping[str, str | None],
        contents: Mapping[str, Content],
    ) -> None:
        code = self.ledger.state.code
        logged = code.of(name)
        bases = {
            key: logged.files.get(path, "")
            for path, key in keys.items()
            if key and key not in code.parsed and contents[key].facts
        }
        # What is on show may be an edit, and not what HEAD had.
        if unread := {base for base in bases.values() if base} - contents.keys():
            contents = {**contents, **self.library.cached(unread)}
        events: list[Event | Draft] = [*fact_drafts(self.ledger, bases, contents)]
        if changed := {path: key for path, key in keys.items() if key != logged.files.get(path)}:
            events.append(CodeIndexed(name, head, changed, logged.event_id))
            # They would hold on to the files and edges that this checkout lets go of.
            self.others.kept = {}
        for batch in batched(events, _BATCH_EVENTS):
            self.ledger.append(batch)
