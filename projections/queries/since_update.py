"""What is new since the last `update`, ours or a teammate's."""

import posixpath
from collections.abc import Sequence

import msgspec

from loregraph.events.support.paths import CHECKPOINT, EXPORT_FOLDER
from loregraph.projections.git.history import Commit
from loregraph.projections.view import View

_IN_BOTH = posixpath.commonprefix([EXPORT_FOLDER, CHECKPOINT]).encode()


class Backlog(msgspec.Struct, frozen=True):
    commits: int
    sessions: int
    tracked_sessions: int
    last_session: str | None
    """The file name of the newest tracked transcript. An untracked one's name is private."""
    done_heads: tuple[str, ...]
    """The checkpoint says that these commits, and all before them, are analysed."""
    done_transcripts: frozenset[str]


def backlog_of(
    view: View, done_commits: Sequence[str], done_session: str | None, *, full: bool
) -> Backlog:
    """`done_commits` and `done_session` are from the checkpoint."""
    state, history = view.state, view.state.history
    covered = 0 if full or state.last_update is None else state.last_update.covered
    prefixes = () if full else done_commits
    heads = tuple(sha for prefix in prefixes for sha in history.starting_with(prefix)[:1])
    done = set[str]().union(*map(history.ancestors, heads))
    is_first = full or not (covered or done)
    commits = sum(
        commit.counts
        and commit.periods[-1] > covered
        and sha not in done
        and (is_first or not only_publishes(commit))
        for sha, commit in history.commits.items()
    )
    transcripts = [t for t in state.sessions.transcripts.values() if t.family is not None]
    tracked = {t.key: posixpath.basename(t.path) for t in transcripts if view.has_file(t.path)}
    # The checkpoint knows chats by name, which begins with their date.
    done_name = done_session if done_session and not full and not covered else ""
    new = [
        t
        for t in transcripts
        if t.position > covered and not (t.key in tracked and tracked[t.key] <= done_name)
    ]
    return Backlog(
        commits=commits,
        sessions=len({t.session_id for t in new}),
        tracked_sessions=len({t.session_id for t in new if t.key in tracked}),
        last_session=max(tracked.values(), default=None),
        done_heads=heads,
        done_transcripts=frozenset(key for key, name in tracked.items() if name <= done_name),
    )


def only_publishes(commit: Commit) -> bool:
    """Committing what an `update` wrote must not give the next one something to write."""
    if _IN_BOTH not in commit.packed_changes:
        return False
    changes = commit.changes
    return bool(changes) and all(c.path.startswith((EXPORT_FOLDER, CHECKPOINT)) for c in changes)
