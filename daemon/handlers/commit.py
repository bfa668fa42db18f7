"""`commit`: all that is known of one."""

from loregraph.daemon.git.commits import read_merge
from loregraph.daemon.git.runner import GitFailed
from loregraph.daemon.handlers.call import Call, check_query_size
from loregraph.daemon.handlers.dispatch import handles
from loregraph.events.requests.viewer import ReadCommit
from loregraph.events.viewer_replies import CommitPage
from loregraph.projections.queries.commit_page import commit_page, seen_commit


@handles
def commit(request: ReadCommit, call: Call) -> CommitPage:
    check_query_size(request.revision)
    view, log = call.view(request, "wanted"), call.ledger.log
    sha = call.revision(request.revision) or request.revision
    with call.ledger.reading():
        seen = seen_commit(view, log, sha)
    changes = seen.changes if seen.detail in ("full", "exact-renames") else None
    if len(seen.parents) > 1:
        try:
            changes = read_merge(call.git, seen.sha)
        except GitFailed:
            changes = None
    return call.answer_from(view, lambda _: commit_page(view, log, seen, changes, request.limit))
