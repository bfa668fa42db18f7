"""`init`, `update` and `export`: catch up, then write what may be published."""

import time

import msgspec

from loregraph.daemon.core.jobs import Job
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.git.ignore_rules import is_ignored, is_tracked, set_rules
from loregraph.daemon.handlers import analysing
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.views import old_code
from loregraph.daemon.sources.code.foreign import GRAPH_NAME, graph_path
from loregraph.daemon.sources.knowledge import checkpoint
from loregraph.daemon.sources.knowledge.own import writable
from loregraph.daemon.workflows.definition import COMPLETE, INCREMENTAL
from loregraph.daemon.workflows.documents import write_insights
from loregraph.events import replies
from loregraph.events.requests.files import Export
from loregraph.events.requests.workflows import Init, Update
from loregraph.events.run_replies import Run
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import CHANGES_FOLDER, CHECKPOINT
from loregraph.events.types.derived import UpdateCompleted
from loregraph.projections.graph import build_graph, graphml
from loregraph.projections.queries.code.onboard import onboard
from loregraph.projections.queries.code.ua_export import render_ua
from loregraph.projections.queries.since_update import gap
from loregraph.projections.queries.suggestions import questions
from loregraph.projections.view import View

_UA_TOUR_FILES = 12


def init(call: Call, request: Init, job: Job, began: float) -> replies.Updated:
    project, export_path = call.project, call.engine.sharing.exporter.path
    set_rules(project, export_path, track=request.track_export or None)
    tracked = [path for path in (export_path, CHECKPOINT) if is_tracked(project, path)]
    updated = _update(call, Update(), job, tracked, began)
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
    with call.engine.ledger.lock:
        updated.questions = questions(view)
    return updated


def update(call: Call, request: Update, job: Job) -> replies.Updated:
    return _update(call, request, job, [], time.monotonic())


def export(call: Call, request: Export, _: Job) -> replies.Exported:
    engine, sharing = call.engine, call.engine.sharing
    engine.catch_up()
    if request.format == "graphml":
        with engine.ledger.lock:
            graph = build_graph(engine.ledger.state)
        return _write_copy(call, request.out, "graph.graphml", graphml(graph))
    if request.format == "cckms":
        # Imported here because pydantic takes longer to load than a restart does.
        from loregraph.daemon.handlers.exporting import export_cckms

        return export_cckms(call, request.out)
    if request.format == "ua":
        return _export_ua(call, request.out)
    name = sharing.exporter.path.rpartition("/")[2]
    if (
        request.out is not None
        and call.shown(call.destination(request.out, name)) != sharing.exporter.path
    ):
        return _write_copy(
            call, request.out, name, sharing.exporter.render_for(call.project, is_view=True)
        )
    exported = _publish(call, repair=True)
    found = checkpoint.read_checkpoint(call.project)
    if _write_checkpoint(call, found, is_due=found.conflicted or not found.exists):
        exported.paths.append(CHECKPOINT)
    return exported


def _write_checkpoint(call: Call, found: checkpoint.Checkpoint, *, is_due: bool) -> bool:
    """Also if it names a chat whose commit has been undone, as that name is private again."""
    with call.engine.ledger.lock:
        state = call.engine.ledger.state
        last, files = state.last_published_update, state.checkout(call.checkout).files
        committed = {path.rpartition("/")[2] for path in files if ".specstory/" in path}
        private = {
            t.path.rpartition("/")[2] for t in state.sessions.transcripts.values()
        } - committed
    is_due |= last is not None and found.session in private
    if last and last.last_session in private:
        last = msgspec.structs.replace(last, last_session=None)
    written = call.engine.sharing.written
    return is_due and checkpoint.write_checkpoint(call.project, found, last, written)


def _export_ua(call: Call, out: str | None) -> replies.Exported:
    view = call.whole_view()
    if call.workspace().overlay.keys:
        # What is not committed is private, and this file may be published.
        view.code = old_code(call.engine, call.project, call.checkout, view.state.position, None)
    with call.engine.ledger.lock:
        graph, meta = render_ua(view, onboard(view, _UA_TOUR_FILES), call.project.root.name)
    path = graph_path(call.project)
    if out is not None:
        return _write_copy(call, out, GRAPH_NAME, graph)
    if problems := call.engine.foreign.problems(call.checkout):
        raise LoregraphError("unreadable", f"{path} was not overwritten. {problems[0].message}")
    contents = {path: graph, path.replace(GRAPH_NAME, "meta.json"): meta}
    for name, content in contents.items():
        write_atomically(writable(call.project, name), content)
    call.engine.workers["code"].run_to_end()
    return replies.Exported(list(contents))


def _write_copy(call: Call, out: str | None, name: str, content: bytes) -> replies.Exported:
    # The graph tells of private chats, so it goes in the checkout only when asked.
    path = call.engine.store.path / name if out is None else call.destination(out, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return replies.Exported([call.shown(path)])


def _publish(call: Call, *, repair: bool) -> replies.Exported:
    """Write the whole export, then the change files that are missing."""
    sharing = call.engine.sharing
    with sharing.source.lock:
        why_not = sharing.exporter.write_now(call.project, repair=repair)
    # What only the overwritten version held becomes a change of our own in this scan.
    call.engine.workers["knowledge"].run_to_end()
    with sharing.source.lock:
        restored = sharing.recorder.restore_lost(call.project)
    if why_not:
        return replies.Exported(restored, [why_not])
    return replies.Exported([sharing.exporter.path, *restored])


def _update(
    call: Call, request: Update, job: Job, spared: list[str], began: float
) -> replies.Updated:
    engine, ledger, sharing = call.engine, call.engine.ledger, call.engine.sharing
    with engine.live_run.turn:
        workflow = analysing.chosen_workflow(call, request)
        found = checkpoint.read_checkpoint(call.project)
        faults = [f"Not read, and not overwritten: {found.fault}."] if found.fault else []
        sharing.checkpoint_problems = [replies.Problem(CHECKPOINT, fault) for fault in faults]
        full = request.full or workflow.scope == "complete"
        if full := full or checkpoint.was_deleted(call.project, found, sharing.written):
            engine.transcripts.distrust_file_times()
            sharing.source.places.distrust_file_times()
        engine.catch_up()
        if not request.dry_run:
            sharing.withdrawal.scan(call.checkout)
        with ledger.lock:
            view = View(ledger.state, call.checkout)
            covered, head = ledger.state.position, ledger.state.checkout(call.checkout).head
            new = gap(view, found.commits, found.session, full=full)
        run = analysing.analyse(call, request, workflow, new, job, full=full)
        made = _persisted(run)
        done = UpdateCompleted(
            *(covered, head, new.last_session, new.commits, new.sessions, new.tracked_sessions),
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
            finished = done if run is None or _has_covered_all(run) else None
            notes = _conclude(call, finished, found, spared, run.paths if run else [])
            notes += engine.embedder.fetch_model(again=True)
    with ledger.lock:
        counts = ledger.state.counts(call.checkout)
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
        *(stats, counts, counts.events, engine.problems(call.checkout), request.dry_run),
        notes=notes,
        run=run,
        export=sharing.exporter.path,
        checkpoint=CHECKPOINT,
    )


def _persisted(run: Run | None) -> dict[str, int]:
    steps = (step for step in (run.steps if run else ()) if step.agent == "persistence")
    return next((step.counts for step in steps if step.state == "done"), {})


def _has_covered_all(run: Run) -> bool:
    """Otherwise the next run, ours or a teammate's, would pass over what this one left out."""
    ended = {step.agent for step in run.steps if step.state in ("done", "skipped")}
    return run.workflow in (INCREMENTAL, COMPLETE) and ended >= {
        "git_history",
        "vibe_history",
        "persistence",
    }


def _conclude(
    call: Call,
    done: UpdateCompleted | None,
    found: checkpoint.Checkpoint,
    spared: list[str],
    paths: list[str],
) -> list[str]:
    """Returns notes, and adds to `paths`. With no `done`, the checkpoint stays where it is."""
    engine, sharing = call.engine, call.engine.sharing
    if done and (done.commits or done.sessions):
        engine.ledger.append([done])
    notes: list[str] = []
    try:
        set_rules(call.project, sharing.exporter.path)
        documents, notes = write_insights(engine, call.project)
        paths += documents
        if sharing.exporter.path not in spared:
            notes += _publish(call, repair=False).notes
        if not found.conflicted and CHECKPOINT not in spared:
            _write_checkpoint(call, found, is_due=bool(done and (done.commits or not found.exists)))
    except LoregraphError as error:
        if error.code not in ("unreadable", "changed", "unsafe_path"):
            raise
        notes.append(error.message)
    except OSError as error:
        notes.append(f"Nothing was exported: {error.filename}: {error.strerror}.")
    # Our own files set off hints, and nothing may be pending when we return.
    engine.settle(call.project)
    for name in ("export", "index"):
        engine.workers[name].run_to_end()
    return notes
