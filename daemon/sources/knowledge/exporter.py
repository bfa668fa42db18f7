"""Keeps `<team>.json` current where git ignores it, and writes it on request where git does not."""

import contextlib
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from loregraph.daemon.batches import batched
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.git.ignore_rules import set_rules
from loregraph.daemon.git.working_tree import is_ignored, is_merging, is_tracked, stashed
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.knowledge.files import mark_of
from loregraph.daemon.sources.knowledge.own_changes import export_path, writable
from loregraph.daemon.sources.knowledge.own_exports import OwnExports, draft_name
from loregraph.daemon.sources.knowledge.source import KnowledgeSource
from loregraph.daemon.sources.knowledge.withdrawal import Withdrawal, head_left_behind
from loregraph.events.replies import Problem
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import Project
from loregraph.projections.knowledge.export import ExportRenderer, heading, render_export
from loregraph.projections.knowledge.merged_entities import shared_but, shared_now

_ENTITIES_A_LOCK = 200


@dataclass
class Exporter(Source):
    name = "export"
    # Its file may have been deleted, or replaced by one that is now read.
    follows = (KnowledgeSource,)
    pace = Pace(settle_s=0.3, rest_s=1.0)
    is_awaited = False

    worktrees: Worktrees
    ledger: Ledger
    source: KnowledgeSource
    team: TeamSettings
    own_exports: OwnExports
    withdrawal: Withdrawal

    def __post_init__(self) -> None:
        self._problems: list[Problem] = []
        self._renderer = ExportRenderer()
        self._lock = threading.RLock()
        self._current: dict[str, object] = {}

    @property
    def path(self) -> str:
        return export_path(self.team)

    def forget_rendering(self) -> None:
        with self._lock:
            self._renderer, self._current = ExportRenderer(), {}

    def _render(self) -> list[bytes]:
        with self._lock:
            ledger = self.ledger
            with ledger.reading():
                outdated = self._renderer.outdated(ledger.state.knowledge)
            for keys in batched(outdated, _ENTITIES_A_LOCK):
                with ledger.reading():
                    self._renderer.refresh(ledger.state.knowledge, keys)
            team = self.team.current().team
            with ledger.reading():
                knowledge = ledger.state.knowledge
                top = heading(knowledge.merged(shared_now), knowledge.shared, team)
            return self._renderer.render(top)

    def inputs(self) -> object:
        return self.ledger.state.knowledge.changed

    @property
    def pending(self) -> int:
        return self.worker.pending

    def problems(self, checkout: str) -> Iterable[Problem]:
        return self._problems

    def close(self) -> None:
        if self.pending:
            with contextlib.suppress(OSError, LoregraphError):
                self.scan()

    def scan(self) -> None:
        self.source.await_writer()
        problems = []
        for project in self.worktrees.all():
            try:
                self._keep_current(project)
            except LoregraphError as error:
                # The source lists a flawed file, and is about to read a changed one.
                if error.code not in ("unreadable", "changed"):
                    problems.append(Problem(self.path, error.message))
        self._problems = problems

    def _keep_current(self, project: Project) -> None:
        path, checkout = self.path, self.ledger.as_stored(project.checkout)
        with self.ledger.reading():
            state = self.ledger.state
            left = head_left_behind(state, checkout)
            inputs = (path, state.knowledge.changed, left and (left, state.checkout(checkout).head))
            is_empty = not (state.knowledge.shared.content or state.knowledge.shared.entities)
        mark = mark_of(location := project.root / path)
        if self._current.get(checkout) == (inputs, mark) or (is_empty and mark is None):
            return
        set_rules(project, path)
        is_ours = is_ignored(project, path) and not location.is_symlink()
        if is_ours and (mark or path not in stashed(project)):
            self._write(project, repair=False)
            self._current[checkout] = (inputs, mark_of(location))

    def write_now(self, project: Project, *, repair: bool) -> str | None:
        """Write it, tracked or not. Returns why not, where that is no failure."""
        set_rules(project, self.path)
        if not (repair or (project.root / self.path).exists()) and self.path in stashed(project):
            return (
                f"{self.path} is in a stash, which could not be popped if it were written. "
                "`loregraph export` writes it even so."
            )
        file = self.source.file_at(project, self.path)
        is_repair = repair and file is not None and file.blob in self.source.flaws
        if not is_repair and is_merging(project) and is_tracked(project, self.path):
            return f"{self.path} is tracked, so it is left alone until the merge or rebase ends."
        self._write(project, repair=repair)
        return None

    def hidden_in(self, project: Project, *, is_view: bool = False) -> set[str]:
        """The shared edits that a file of this checkout must not have. A view is not committed."""
        hidden = self.withdrawal.hidden_from(self.ledger.as_stored(project.checkout))
        return hidden if is_view else hidden | self._held_elsewhere(project)

    def render_for(self, project: Project, *, is_view: bool = False) -> list[bytes]:
        if not (hidden := self.hidden_in(project, is_view=is_view)):
            return self._render()
        team = self.team.current().team
        with self.ledger.reading():
            return [render_export(self.ledger.state.knowledge, team, shared_but(hidden))]

    def _held_elsewhere(self, project: Project) -> set[str]:
        """What only another worktree's branch holds, which a commit would make lasting."""
        reach = self.source.reach
        here = reach.at_default | {file.blob for file in reach.on_disk if file.project == project}
        here |= reach.in_checkout.get(project.checkout, set())
        with self.ledger.reading():
            held = {name: b for name, b in self.ledger.state.knowledge.batches.items() if b.held}
        foreign = {e for name, b in held.items() if not b.own and name not in here for e in b.edits}
        if foreign:
            foreign -= {e for name, b in held.items() if b.own or name in here for e in b.edits}
        return foreign

    def _write(self, project: Project, *, repair: bool) -> None:
        with self._lock:
            path, places = self.path, self.source.places
            location = writable(project, path)
            former = self.source.file_at(project, path)
            flaw = former and self.source.flaws.get(former.blob)
            if flaw and (flaw.loses_records or not repair):
                message = f"{path} was not overwritten. {flaw.messages[0]}"
                raise LoregraphError("unreadable", message)
            is_view = is_ignored(project, path)
            content = self.render_for(project, is_view=is_view)
            blob = places.blob_of(project, content)
            if former and former.blob == blob:
                return

            def before_replacing(scratch: Path) -> None:
                if mark_of(location) not in (None, former and former.mark):
                    message = f"{path} is unread, so it was not overwritten."
                    raise LoregraphError("changed", f"{message} See `loregraph status`.")
                noted = path if is_view else draft_name(path)
                self.own_exports.note(
                    project.checkout, noted, blob, former.blob if former else None
                )
                places.announce(project.root / path, mark_of(scratch) or (), blob)

            write_atomically(location, content, before_replacing=before_replacing)
