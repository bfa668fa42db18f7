"""Tells a view which chats a stranger's branch brought, as they teach no rule."""

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.strangers import strangers_chats
from loregraph.daemon.settings import TeamSettings


class Strangers:
    def __init__(self, ledger: Ledger, team: TeamSettings) -> None:
        self._ledger, self._team = ledger, team
        self._known: tuple[object, dict[str, set[str]]] = (None, {})

    def chats(self, git: Git) -> dict[str, set[str]]:
        """As `View.strangers_chats`. git is asked only after a ref has moved."""
        ledger, state = self._ledger, self._ledger.state
        with ledger.reading():
            if not state.lessons.kinds:
                return {}
            heads = sorted({one.head for one in state.checkouts.values() if one.head})
            version = (heads, [ref.target for ref in state.history.refs.values()])
        if (known := self._known)[0] != version:
            tips, found = self._team.default_tips(git), dict[str, set[str]]()
            for path, blob in strangers_chats(git, heads, tips) if tips else ():
                found.setdefault(ledger.as_stored(path), set()).add(blob)
            known = self._known = (version, found)
        return known[1]
