"""Whether cited evidence exists, and whether teammates can see it."""

from loregraph.daemon.workflows.scope import Scope
from loregraph.events.replies import Evidence
from loregraph.projections.view import View


class EvidenceCheck:
    """Use it while reading."""

    def __init__(self, view: View, scope: Scope) -> None:
        self._view, self._history = view, scope.history
        sessions = view.state.sessions
        self._chat_lines: dict[str, int] = {}
        for chat in sessions.transcripts.values():
            last = sessions.place_of(chat, len(chat.turns) - 1).last_line if chat.turns else 0
            self._chat_lines[chat.path] = max(last, self._chat_lines.get(chat.path, 0))

    def is_chat(self, item: Evidence) -> bool:
        return item.path in self._chat_lines

    def fault(self, item: Evidence, *, private: bool) -> str | None:
        if item.commit is not None:
            if item.commit not in self._history:
                return f"The commit {item.commit[:12]} is not in this branch's history."
            return None
        if item.path is None:
            return "It names no commit or file."
        is_tracked = item.path in self._view.state.checkout(self._view.checkout).files
        if self.is_chat(item):
            length = self._chat_lines[item.path]
            if not (is_tracked or private):
                return f"{item.path} is not committed, so it cannot be shared."
        elif not is_tracked:
            return f"There is no file {item.path}."
        else:
            length = None
        first, last = item.lines or (1, 1)
        if not 1 <= first <= last or (length is not None and last > length):
            return f"{item.path} has no lines {first} to {last}."
        return None
