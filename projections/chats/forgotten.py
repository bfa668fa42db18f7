"""Chats that the user has forgotten, and how a copy of one is known."""

import itertools
from collections.abc import Iterable

from loregraph.events.types.authored import ChatForgotten
from loregraph.events.types.registers import hash_value
from loregraph.projections.chats.rows import ChatRows, Session, Turn

_TURNS_READ = 40
_KEPT_OF_EACH = 3


def forgetting(sessions: ChatRows, session: Session, author: str) -> ChatForgotten:
    copies = sessions.copies_of(session)
    paths = tuple(sorted({copy.path for copy in copies if not copy.declared_id}))
    return ChatForgotten(copies[0].chat_id, paths, *_opening(sessions.said_in(copies[0])), author)


def is_forgotten(sessions: ChatRows, path: str, chat_id: str | None, turns: Iterable[Turn]) -> bool:
    if chat_id or not sessions.forgotten:
        return any(chat.session == chat_id for chat in sessions.forgotten)
    asked, answered = _opening(turns)

    def opens_alike(chat: ChatForgotten) -> bool:
        is_asked_alike = bool(chat.asked) and asked[: len(chat.asked)] == chat.asked
        return is_asked_alike and not set(answered).isdisjoint(chat.answered)

    return any(path in chat.paths or opens_alike(chat) for chat in sessions.forgotten)


def _opening(turns: Iterable[Turn]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    first = list(itertools.islice(turns, _TURNS_READ))
    asked = [hash_value([turn.opening, turn.chars]) for turn in first if turn.by_person]
    answered = [hash_value(turn.opening) for turn in first if turn.role == "agent"]
    return tuple(asked[:_KEPT_OF_EACH]), tuple(answered[:_KEPT_OF_EACH])
