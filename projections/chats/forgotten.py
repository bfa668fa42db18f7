"""Chats that the user has forgotten, and how a copy of one is known."""

import itertools
from collections.abc import Iterable

from loregraph.events.types.authored import ChatForgotten
from loregraph.events.types.registers import hash_value
from loregraph.projections.chats.sessions import Session, Sessions, Turn

_TELLING_TURNS = 40
_TELLING_OF_EACH = 3


def forgetting(sessions: Sessions, session: Session, author: str) -> ChatForgotten:
    copies = [sessions.transcripts[key] for key in session.transcripts]
    paths = tuple(sorted({copy.path for copy in copies if not copy.declared_id}))
    return ChatForgotten(copies[0].chat_id, paths, *_opening(sessions.said_in(copies[0])), author)


def is_forgotten(sessions: Sessions, path: str, chat_id: str | None, turns: Iterable[Turn]) -> bool:
    if chat_id or not sessions.forgotten:
        return any(chat.session == chat_id for chat in sessions.forgotten)
    asked, answered = _opening(turns)
    return any(
        path in chat.paths
        or (
            chat.asked and asked[: len(chat.asked)] == chat.asked and {*answered} & {*chat.answered}
        )
        for chat in sessions.forgotten
    )


def _opening(turns: Iterable[Turn]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    first = list(itertools.islice(turns, _TELLING_TURNS))
    asked = [hash_value([turn.opening, turn.chars]) for turn in first if turn.by_person]
    answered = [hash_value(turn.opening) for turn in first if turn.role == "agent"]
    return tuple(asked[:_TELLING_OF_EACH]), tuple(answered[:_TELLING_OF_EACH])
