"""Tells a view which chats a stranger's branch brought, as they teach no rule."""

import posixpath

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.daemon.git.strangers import strangers_chats
from loregraph.daemon.settings import TeamSettings


class Strangers:
    def __init__(self, ledger: Ledger, team: TeamSettings) -> None:
        self._ledger, self._team = ledger, team
        self._known: tuple[object, dict[str, set[str]]] = (None, {})

    def chats(self, git: Git) -> dict[str, set[str]]:
        """As `View.strangers_chats`. git is asked only after a ref has moved."""
        state = self._ledger.state
        with self._ledger.reading():
            paths = [t.path for t in state.sessions.transcripts.values() if not t.is_agents_own]
            if not (paths and state.lessons.holdings):
                return {}
            heads = sorted({one.head for one in state.checkouts.values() if one.head})
            version = (len(paths), heads, [ref.target for ref in state.history.refs.values()])
        if (known := self._known)[0] != version:
            known = self._known = (version, self._ask(git, paths, heads))
        return known[1]

    def _ask(self, git: Git, paths: list[str], heads: list[str]) -> dict[str, set[str]]:
        folders, found = sorted(set(map(posixpath.dirname, paths))), dict[str, set[str]]()
        try:
            tips = self._team.default_tips(git)
            versions = strangers_chats(git, folders, heads, tips) if tips else set()
        except GitFailed:
            # As in a partial clone. No committed chat can then be shown to be ours.
            files = [checkout.files for checkout in list(self._ledger.state.checkouts.values())]
            versions = {(path, blob) for path in paths for one in files if (blob := one.get(path))}
        for path, blob in versions:
            found.setdefault(self._ledger.as_stored(path), set()).add(blob)
        return found
