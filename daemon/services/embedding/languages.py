"""Finds out whether people here talk to their agents in another language than English."""

import threading
from pathlib import Path
from typing import NamedTuple

from loregraph.daemon.core.ledger import Ledger
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.learned.language import verdict_on

_MOST_READ = 24
_CLEAR_LEAD = 4
_FEWEST_LETTERS = 30
_FEWEST_FOREIGN = 3
_LEAST_SHARE = 0.1


class _Sample(NamedTuple):
    messages: int
    foreign: set[int]
    """The hashes of some, as a chat may be saved twice."""


class LanguageSurvey:
    """Once the answer is yes it stays so, as each change has everything embedded again."""

    def __init__(self, ledger: Ledger, cache: Path) -> None:
        self._ledger, self._note = ledger, cache / "multilingual"
        self.has_foreign_chats = self._note.exists()
        self._chats: dict[tuple[str, int], _Sample] = {}
        """By each transcript's key and position."""
        self._lock = threading.Lock()

    def catch_up(self) -> bool:
        """Whether the answer has changed."""
        with self._lock:
            if self.has_foreign_chats or not (self._read_chats() and self._is_foreign()):
                return False
            self._note.parent.mkdir(exist_ok=True)
            self._note.touch()
            self.has_foreign_chats, self._chats = True, {}
            return True

    def _read_chats(self) -> bool:
        """False if none has changed."""
        with self._ledger.reading():
            transcripts = self._ledger.state.sessions.transcripts.items()
            present = [(key, one.position) for key, one in transcripts if one.turns]
        known = self._chats
        self._chats = {at: known[at] if at in known else self._read(at[0]) for at in present}
        return self._chats.keys() != known.keys()

    def _read(self, key: str) -> _Sample:
        with self._ledger.reading():
            sessions = self._ledger.state.sessions
            ids = chat.turns if (chat := sessions.transcripts.get(key)) else []
            typed = [turn.position for one in ids if (turn := sessions.turns[one]).by_person]
        log, foreign, english = self._ledger.log, set(), 0
        for position in typed[:: len(typed) // _MOST_READ + 1]:
            said = log.event(log.at([position])[position])
            blocks = said.blocks if isinstance(said, TurnSeen) else ()
            text = "\n".join(block.text for block in blocks if block.kind == "prose")
            if verdict := verdict_on(text, _FEWEST_LETTERS):
                foreign.add(hash(text))
            english += verdict is False
            if abs(english - len(foreign)) >= _CLEAR_LEAD:
                break
        # A foreign message in an English chat is something quoted.
        return _Sample(len(typed), foreign if len(foreign) >= english else set())

    def _is_foreign(self) -> bool:
        foreign = len(set().union(*(chat.foreign for chat in self._chats.values())))
        messages = sum(chat.messages for chat in self._chats.values())
        return foreign > 0 and foreign >= min(_FEWEST_FOREIGN, _LEAST_SHARE * messages)
