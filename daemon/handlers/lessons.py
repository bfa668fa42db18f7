"""`brief`, `patterns` and `prune`."""

import msgspec

from loregraph.daemon.core.bulk_masking import respelled
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.git.tips import list_tree
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.settings import TeamSettings
from loregraph.daemon.sources.git.edits import Edits
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events import replies
from loregraph.events.requests.lessons import Brief, GetPatterns, Prune
from loregraph.events.types.authored import DERIVED_RANK
from loregraph.projections.knowledge.authoring import Author
from loregraph.projections.queries.brief import WorkingCopy
from loregraph.projections.queries.brief import brief as brief_query
from loregraph.projections.queries.lessons.drawn import retirement
from loregraph.projections.queries.lessons.patterns import patterns as patterns_query
from loregraph.projections.queries.lessons.prune import outdated
from loregraph.projections.view import View


@handles
def brief(request: Brief, call: Call, edits: Edits, team: TeamSettings) -> replies.Results:
    # Imported here, as it compiles many patterns.
    from loregraph.daemon.analysers.lessons.endings import problem_at_end

    tips = team.default_tips(call.git)

    def query(view: View) -> replies.Results:
        edited = edits.as_stored(call.project.checkout, call.ledger.as_stored)
        standing = WorkingCopy(tips, frozenset(edited if view.is_now else ()))
        return brief_query(view, call.ledger.log, standing, problem_at_end, request.limit)

    return call.answer(request, query, code="wanted")


@handles
def patterns(request: GetPatterns, call: Call) -> replies.Results:
    return call.answer(request, lambda view: patterns_query(view, request.limit), code="needed")


@handles
def prune(
    request: Prune, call: Call, edits: Edits, team: TeamSettings, sharing: Sharing
) -> replies.Results:
    ledger, git = call.ledger, call.git
    # Judged on half an index, everything would look gone.
    call.catch_up()
    tips = team.default_tips(git)
    elsewhere = {path for tip in tips for path in list_tree(git, tip)}
    elsewhere.update(*edits.paths.values())
    elsewhere.update(respelled(elsewhere, ledger.as_stored).values())
    view, files = call.whole_view(), []
    with sharing.source.lock:
        with ledger.reading():
            found = outdated(view, elsewhere)
            author = Author(ledger.state.knowledge, "loregraph prune", ledger.origin(), now_ms())
            # At this rank, whatever a person says of the entity later, or has said elsewhere, wins.
            retiring = [
                msgspec.structs.replace(edit, rank=DERIVED_RANK)
                for key in found.entities
                for edit in author.forget(key)
            ]
        if not request.dry_run:
            files = sharing.recorder.record(call.project, retiring)
            if found.lessons:
                ledger.append([retirement(hit.id for hit in found.lessons)])
    return replies.Results(
        results=[*found.lessons, *found.entities.values()],
        freshness=call.freshness(),
        position=ledger.state.position,
        notes=[f"Commit {file} to share this." for file in files],
    )
