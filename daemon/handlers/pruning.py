"""`prune`."""

import msgspec

from loregraph.daemon.core.bulk_masking import respelled
from loregraph.daemon.core.jobs import Job
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.git.default_branch import default_tips
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.tips import list_tree
from loregraph.daemon.handlers.call import Call
from loregraph.events import replies
from loregraph.events.requests.lessons import Prune
from loregraph.events.types.authored import DERIVED_RANK
from loregraph.projections.knowledge.authoring import Author
from loregraph.projections.queries.lessons.drawn import retirement
from loregraph.projections.queries.lessons.prune import outdated


def prune(call: Call, request: Prune, _: Job) -> replies.Results:
    engine, ledger, git = call.engine, call.engine.ledger, Git(call.project.root)
    # Judged on half an index, everything would look gone.
    engine.catch_up()
    tips = default_tips(git, engine.team.current().default_branch)
    elsewhere = {path for tip in tips for path in list_tree(git, tip)}
    elsewhere.update(*engine.edits.paths.values())
    elsewhere.update(respelled(elsewhere, ledger.as_stored).values())
    view, files = call.whole_view(), []
    with engine.sharing.source.lock:
        with ledger.lock:
            found = outdated(view, elsewhere)
            author = Author(ledger.state.knowledge, "loregraph prune", ledger.origin(), now_ms())
            # At this rank, whatever a person says of the entity later, or has said elsewhere, wins.
            edits = [
                msgspec.structs.replace(edit, rank=DERIVED_RANK)
                for key in found.entities
                for edit in author.forget(key)
            ]
        if not request.dry_run:
            files = engine.sharing.recorder.record(call.project, edits)
            if found.lessons:
                ledger.append([retirement(hit.id for hit in found.lessons)])
    return replies.Results(
        results=[*found.lessons, *found.entities.values()],
        freshness=engine.freshness(call.project),
        position=ledger.state.position,
        notes=[f"Commit {file} to share this." for file in files],
    )
