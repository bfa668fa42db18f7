"""What a run has to analyse."""

import msgspec

from loregraph.projections.queries.since_update import Backlog, only_publishes
from loregraph.projections.view import View

# Raise this when the agents would find other things: the next run is then a full one.
ANALYSIS = 1


class RunScope(msgspec.Struct, frozen=True):
    head: str | None
    covered: int
    full: bool
    commits: tuple[str, ...]
    """Those of HEAD's history that are not analysed yet, oldest first."""
    sessions: tuple[str, ...]
    """The ids of the chats that are new or have changed."""
    history: frozenset[str]
    """HEAD and all before it."""
    has_left: bool
    """Something that was analysed is no longer there."""

    @property
    def is_empty(self) -> bool:
        return not (self.commits or self.sessions or self.has_left)


def scope_of(view: View, gap: Backlog, *, full: bool) -> RunScope:
    state, history, runs = view.state, view.state.history, view.state.runs
    checkout = view.checked_out
    last, published = state.last_update, state.last_published_update
    has_run = runs.head is not None or runs.covered is not None
    full = full or runs.is_outdated or (has_run and runs.analyser != ANALYSIS)
    # A release that analysed nothing may have written the checkpoint.
    full = full or (runs.covered is None and last is not None and not last.with_analysis)
    # Our own checkpoint may name a branch whose findings were retired when we left it.
    ours = published.head if published and runs.head else None
    heads = [runs.head, *(head for head in gap.done_heads if head != ours)]
    reached = history.ancestors(checkout.head)
    done = set[str]().union(*map(history.ancestors, () if full else heads))
    new = sorted(reached - done, key=lambda sha: (history.commits[sha].time_ms, sha))
    commits = [sha for sha in new if not only_publishes(history.commits[sha])]
    since = 0 if full else runs.covered or (last.covered if last else 0)
    # A chat that was only committed is as it was, but what was found in it may now be shared.
    committed = {c.path for sha in commits if done for c in history.commits[sha].changes}
    changed = [
        t
        for t in state.sessions.transcripts.values()
        if t.position > since or t.path in committed
        if full or t.key not in gap.done_transcripts
    ]
    # What was found in a copy that went must be found again in one that is left.
    sessions = sorted({t.session_id for t in changed} & {s.id for s in state.sessions.all()})
    has_left = bool(state.knowledge.found) and (
        any(t.family is None for t in changed) or (runs.head or checkout.head) not in reached
    )
    return RunScope(
        head=checkout.head,
        covered=state.position,
        full=full or not (done or since),
        commits=tuple(commits),
        sessions=tuple(sessions),
        history=frozenset(reached),
        has_left=has_left,
    )
