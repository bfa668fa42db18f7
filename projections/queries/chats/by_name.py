"""A chat that somebody names: by a session's id, a turn's, or the place that an answer cited."""

import re

import msgspec

from loregraph.events import replies
from loregraph.events.log.reader import LogReader
from loregraph.events.support.dates import iso_or_none
from loregraph.events.support.errors import ambiguous
from loregraph.events.types.observed import TurnSeen
from loregraph.events.types.registers import key_of
from loregraph.events.types.values import Evidence
from loregraph.projections.chats.rows import Place, Session, Transcript
from loregraph.projections.queries.chats.hits import chat_name, speaker
from loregraph.projections.queries.events import intact_events
from loregraph.projections.text.paths import split_lines
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_FEWEST_ID_CHARS = 8
_MOST_TOOL_CHARS = 300
_TURN = re.compile(r"turn:(.+?):(\d{1,9})(?::[0-9a-f]{8})?")

_Turns = list[tuple[Transcript, int]]


def session_named(view: View, name: str) -> Session | None:
    """By its id, the start of that, or its file. An entity of that name comes first."""
    if view.knowledge.entity(key_of(name)).alive:
        return None
    sessions, given = view.state.sessions, name.removeprefix("session:").lower()
    found = [
        session
        for session in sessions.all()
        if session.id.lower() == given
        or any(copy.path == name for copy in sessions.copies_of(session))
    ]
    if not found and len(given) >= _FEWEST_ID_CHARS:
        found = [session for session in sessions.all() if session.id.lower().startswith(given)]
    if len(found) > 1:
        raise ambiguous(name, "chats", [f"session:{session.id}" for session in found])
    return next(iter(found), None)


def read_chat(view: View, log: LogReader, name: str) -> replies.Entity | None:
    """A session in outline, with all that was said; or the turns that were named, whole."""
    sessions, turn = view.state.sessions, _TURN.fullmatch(name)
    path, lines = split_lines(name)
    if session := session_named(view, name):
        return _with_turns(view, log, session, sessions.turns_of(session), is_whole=False)
    if turn and (session := session_named(view, f"session:{turn[1]}")):
        turns = [
            (chat, index)
            for chat, index in sessions.turns_of(session)
            if sessions.turn_name(sessions.place_of(chat, index), chat.turns[index]) == name
        ]
    elif lines and (session := session_named(view, path)):
        first, last = lines
        copies = sessions.copies_of(session)
        chat = next((copy for copy in copies if copy.path == path), copies[0])
        places = (sessions.place_of(chat, index) for index in range(len(chat.turns)))
        turns = [(chat, p.index) for p in places if p.first_line <= last and first <= p.last_line]
    else:
        return None
    return _with_turns(view, log, session, turns, is_whole=True)


def as_entity(view: View, session: Session) -> replies.Entity:
    """Without its turns."""
    copies = view.state.sessions.copies_of(session)
    return replies.Entity(
        name=chat_name(copies[0]),
        type="Chat",
        evidence=[Evidence(path=path) for path in dict.fromkeys(c.path for c in copies)],
        private=any(map(view.is_private, copies)),
        updated=iso_or_none(copies[0].started_ms),
        fields={"id": f"session:{session.id}"},
    )


def _with_turns(
    view: View, log: LogReader, session: Session, turns: _Turns, *, is_whole: bool
) -> replies.Entity | None:
    sessions = view.state.sessions
    placed = [(sessions.turns[t.turns[i]], sessions.place_of(t, i)) for t, i in turns]
    if not (placed := [(turn, place) for turn, place in placed if view.has_place(place)]):
        return None
    events = intact_events(log, {turn.position for turn, _ in placed})
    said = [
        f"{speaker(turn)}, {_lines(place)}: {_text(event, is_whole=is_whole)}"
        for turn, place in placed
        if isinstance(event := events[turn.position], TurnSeen)
    ]
    return msgspec.structs.replace(as_entity(view, session), observations=said)


def _lines(place: Place) -> str:
    first, last = place.lines
    return f"line {first}" if first == last else f"lines {first}-{last}"


def _text(turn: TurnSeen, *, is_whole: bool) -> str:
    return "\n".join(
        block.text if is_whole or block.kind == "prose" else shorten(block.text, _MOST_TOOL_CHARS)
        for block in turn.blocks
    )
