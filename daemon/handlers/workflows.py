"""`init` and `update`, which catch up, analyse and publish; and the runs that do it."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.jobs import Jobs, LiveRun
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.core.pool import shared_pool
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.git.ignore_rules import set_rules
from loregraph.daemon.git.working_tree import is_ignored, is_tracked
from loregraph.daemon.handlers.analysis import Analysis, run_row
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.curate import Curator
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.export import renew_checkpoint
from loregraph.daemon.handlers.problems import Problems
from loregraph.daemon.services.embedding.right_of_way import right_of_way
from loregraph.daemon.services.llm.providers import chain_of
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.knowledge import checkpoint
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.workflows import definition
from loregraph.daemon.workflows.insights.documents import Documents
from loregraph.daemon.workflows.scope import scope_of
from loregraph.events import replies
from loregraph.events.requests.workflows import CancelRun, GetRuns, GetWorkflows, Init, Update
from loregraph.events.run_replies import Run, Runs, Step, Workflow, Workflows
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import CHANGES_FOLDER, CHECKPOINT
from loregraph.events.types.derived import UpdateCompleted
from loregraph.projections.queries.since_update import backlog_of
from loregraph.projections.queries.suggestions import questions

_CANCEL_PATIENCE_S = 10.0


@dataclass
class Updater:
    call: Call
    analysis: Analysis
    sharing: Sharing
    documents: Documents
    curator: Curator
    transcripts: TranscriptSource
    indexer: Indexer
    embedder: Embedder
    problems: Problems
    scheduler: Scheduler

    def run(self, request: Update, spared: list[str]) -> replies.Updated:
        call, ledger, sharing, began = self.call, self.call.ledger, self.sharing, time.monotonic()
        with self.analysis.live.turn, self._at_full_speed():
            workflow = self.analysis.workflow_for(request)
            found = checkpoint.read_checkpoint(call.project)
            faults = [f"Not read, and not overwritten: {found.fault}."] if found.fault else []
            sharing.checkpoint_problems = [replies.Problem(CHECKPOINT, fault) for fault in faults]
            full = request.full or workflow.scope == "complete"
            if full := full or checkpoint.was_deleted(call.project, found, sharing.own_exports):
                self.transcripts.distrust_file_times()
                sharing.source.places.distrust_file_times()
            call.catch_up()
            if not request.dry_run:
                sharing.withdrawal.scan(call.checkout)
            with ledger.reading():
                view = call.present()
                new = backlog_of(view, found.commits, found.session, full=full)
                scope = scope_of(view, new, full=full)
            run = self.analysis.run(request, workflow, scope)
            made = _persisted(run)
            done = UpdateCompleted(
                covered=scope.covered,
                head=scope.head,
                last_session=new.last_session,
                commits=new.commits,
                sessions=new.sessions,
                tracked_sessions=new.tracked_sessions,
                ended_ms=now_ms(),
                duration_ms=round(1000 * (time.monotonic() - began)),
                full=full,
                with_analysis=True,
                entities=made.get("shared entities", 0),
                relations=made.get("shared relations", 0),
                insights=made.get("shared insights", 0),
            )
            notes = []
            if not request.dry_run:
                # A pull may have brought a teammate's readings, and no commit to analyse.
                if run is None:
                    self.curator.apply()
                finished = done if run is None or _has_covered_all(run) else None
                notes = self._conclude(finished, found, spared, run.paths if run else [])
                notes += self.embedder.fetch_model(again=True)
        with ledger.reading():
            counts, chats = ledger.state.counts(call.checkout), self.transcripts.listing.counts()
        stats = replies.Stats(
            commits_analyzed=max(new.commits, run.commits if run else 0),
            sessions_analyzed=max(new.sessions, run.sessions if run else 0),
            entities_created=made.get("entities", 0),
            relations_created=made.get("relations", 0),
            insights_generated=made.get("insights", 0),
            total_entities=counts.entities,
            total_relations=counts.relations,
            duration_seconds=round(time.monotonic() - began, 3),
        )
        return replies.Updated(
            stats=stats,
            counts=counts,
            position=counts.events,
            problems=self.problems.all(),
            dry_run=request.dry_run,
            notes=notes,
            run=run,
            export=sharing.exporter.path,
            checkpoint=CHECKPOINT,
            chats=chats,
        )

    @contextlib.contextmanager
    def _at_full_speed(self) -> Iterator[None]:
        """Its stages hand the workers on, and upkeep waits. Not so where an LLM takes minutes."""
        with contextlib.ExitStack() as held:
            if not chain_of(self.analysis.settings.llm):
                held.enter_context(shared_pool())
                held.enter_context(self.scheduler.hurrying())
            yield

    def _conclude(
        self,
        done: UpdateCompleted | None,
        found: checkpoint.Checkpoint,
        spared: list[str],
        paths: list[str],
    ) -> list[str]:
        """Returns notes, and adds to `paths`. With no `done`, the checkpoint stays where it is."""
        call, sharing = self.call, self.sharing
        if done and (done.commits or done.sessions):
            call.ledger.append([done])
        notes: list[str] = []
        try:
            set_rules(call.project, sharing.exporter.path)
            documents, notes = self.documents.write(call.project)
            paths += documents
            if sharing.exporter.path not in spared:
                notes += sharing.publish(call.project, repair=False).notes
            if not found.conflicted and CHECKPOINT not in spared:
                is_due = bool(done and (done.commits or not found.exists))
                renew_checkpoint(call, sharing, found, is_due=is_due)
        except LoregraphError as error:
            if error.code not in ("unreadable", "changed", "unsafe_path"):
                raise
            notes.append(error.message)
        except OSError as error:
            notes.append(f"Nothing was exported: {error.filename}: {error.strerror}.")
        # Our own files set off hints, and nothing may be pending when we return.
        call.settle()
        sharing.exporter.worker.run_to_end()
        self.indexer.worker.run_to_end()
        return notes


@handles
def init(request: Init, call: Call, updater: Updater) -> replies.Updated:
    project, export_path = call.project, updater.sharing.exporter.path
    set_rules(project, export_path, track=request.track_export or None)
    tracked = [path for path in (export_path, CHECKPOINT) if is_tracked(project, path)]
    with right_of_way():
        updated = updater.run(Update(), tracked)
    if listed := " ".join(tracked or [export_path, CHECKPOINT] * request.track_export):
        updated.notes.append(
            f"Tracked in git: {listed}. Only `export` and `update` write them, and they can "
            "conflict; `loregraph export` repairs that. The change files carry the same knowledge "
            f"with no conflicts. To untrack: git rm --cached {listed}, commit and push that, "
            "then run `loregraph export` and commit what it writes."
        )
    if is_ignored(project, f"{CHANGES_FOLDER}/any.json"):
        updated.notes.append(f"git ignores {CHANGES_FOLDER}, so teammates will get no knowledge.")
    view = call.whole_view()
    with call.ledger.reading():
        updated.questions = questions(view)
    return updated


@handles
def update(request: Update, updater: Updater) -> replies.Updated:
    return updater.run(request, [])


def _persisted(run: Run | None) -> dict[str, int]:
    steps = (step for step in (run.steps if run else ()) if step.agent == "persistence")
    return next((step.counts for step in steps if step.state == "done"), {})


def _has_covered_all(run: Run) -> bool:
    """Otherwise the next run, ours or a teammate's, would pass over what this one left out."""
    ended = {step.agent for step in run.steps if step.state in ("done", "skipped")}
    is_usual = run.workflow in (definition.INCREMENTAL, definition.COMPLETE)
    return is_usual and ended >= {"git_history", "vibe_history", "persistence"}


@handles
def list_runs(request: GetRuns, call: Call, live: LiveRun) -> Runs:
    with call.ledger.reading():
        rows = call.ledger.state.runs.rows[::-1]
        rows = rows if request.run is None else [run_row(call, request.run)]
        shown = [row.shown(is_live=row.run.id == live.id) for row in rows[: request.limit]]
    return Runs(shown, truncated=len(rows) > request.limit)


@handles
def cancel(request: CancelRun, call: Call, live: LiveRun, jobs: Jobs) -> Runs:
    run_id, cancelled, ended = live.id, live.cancelled, live.ended
    if job := jobs.unfinished(request.run or ""):
        job.unwanted.set()
        if job.unwanted is not cancelled:
            return Runs([])
        run_id = run_id or job.id
    elif run_id is None or not run_id.startswith(request.run or ""):
        what = "No run is" if request.run is None else f"The run {request.run[:40]!r} is not"
        raise LoregraphError("not_found", f"{what} under way. `loregraph runs` lists them.")
    cancelled.set()
    ended.wait(_CANCEL_PATIENCE_S)
    is_logged = call.ledger.state.runs.find(run_id)
    return list_runs(GetRuns(run_id), call, live) if is_logged else Runs([])


@handles
def list_workflows(_: GetWorkflows, call: Call) -> Workflows:
    found = {}
    for name, file, path in definition.workflow_files(call.project):
        try:
            spec = definition.read_workflow(call.project, name, file, path)
            steps = [Step(one.name, one.agent, one.needs, one.parameters) for one in spec.steps]
            found[name.lower()] = Workflow(name, spec.description, path, steps)
        except LoregraphError as error:
            found[name.lower()] = Workflow(name, "", path, [], error.message)
    return Workflows(list(found.values()))
