"""Gives each chat a title that tells it from the others."""

import collections
import itertools
import posixpath
from collections.abc import Iterator

from loregraph.events.support.dates import iso_or_none
from loregraph.events.support.spelling import ALPHANUMERIC
from loregraph.projections.chats.edits import file_name
from loregraph.projections.chats.rows import TITLE_CHARS, ChatRows, Session, Transcript, Turn
from loregraph.projections.text.requests import request_in
from loregraph.projections.text.shortening import cut

_FEWEST_TELLING_BYTES = 12
_PART_CHARS = 50
_SLUG_WORDS = 4
"""SpecStory names a terminal agent's chat by so many words of a message."""


def title_session(rows: ChatRows, session: Session) -> None:
    copies = rows.copies_of(session)
    choices = _choices(rows, copies)
    for copy in copies:
        offer(rows, copy, choices)


def offer(rows: ChatRows, chat: Transcript, choices: tuple[str, ...]) -> None:
    """Each chat takes the first of its choices that no other has. With none, it has no rival."""
    former = chat.choices
    if former == choices and (not former or rows.namesakes[former[0]][chat.key] == chat.session_id):
        return
    if former:
        del rows.namesakes[former[0]][chat.key]
    if choices:
        rows.namesakes.setdefault(choices[0], {})[chat.key] = chat.session_id
    chat.choices = choices
    for first in {*former[:1], *choices[:1]}:
        if not (sessions := rows.namesakes[first]):
            del rows.namesakes[first]
        rivals = [rows.transcripts[key] for key in sessions]
        wishes = {session: rows.transcripts[key].choices for key, session in sessions.items()}
        wanted = collections.Counter(itertools.chain.from_iterable(wishes.values()))
        for rival in rivals:
            rival.name = next((c for c in rival.choices if wanted[c] == 1), rival.choices[-1])


def slug_of(path: str) -> str:
    """The words of a file's name, after its date."""
    stem = posixpath.splitext(posixpath.basename(path))[0]
    return (stem.lstrip("0123456789_:TZ -") if stem[:1].isdigit() else stem).replace("-", " ")


def _choices(rows: ChatRows, copies: list[Transcript]) -> tuple[str, ...]:
    """The title that it was given, or its first request; then that with more to tell it by."""
    chat = copies[0]
    turns = [rows.turns[turn_id] for turn_id in chat.turns]
    asked = list(dict.fromkeys(turn.request for turn in asking_turns(turns)))
    if asked[1:] and asked[1].startswith(asked[0]):
        del asked[0]
    telling = [one for one in asked if one[0] == "/" or len(one.encode()) >= _FEWEST_TELLING_BYTES]
    given = next(filter(None, (_given(rows, copy) for copy in copies)), "")
    slug = "" if chat.is_agents_own else slug_of(chat.path)
    title = next(filter(None, [given, *telling, *asked, slug]), f"{chat.agent or 'A'} chat")
    written = collections.Counter(file_name(path) for turn in turns for path in turn.written)
    details = [one for one in telling if one != title][:1]
    details += [name for name, _ in written.most_common(1)]
    details += [(iso_or_none(chat.started_ms) or "")[:16].replace("T", " ") or chat.session_id[:8]]
    longer = [f"{cut(title, _PART_CHARS)} · {cut(detail, _PART_CHARS)}" for detail in details]
    return (title, *longer)


def asking_turns(turns: list[Turn]) -> Iterator[Turn]:
    """A subagent's count only if no person spoke. A program spells out a slash command after it."""
    has_person = any(turn.by_person for turn in turns)
    for before, turn in zip([None, *turns], turns, strict=False):
        is_spelled_out = before is not None and before.opening.startswith("<command-message>")
        if turn.request and turn.by_person == has_person and not is_spelled_out:
            yield turn


def _given(rows: ChatRows, chat: Transcript) -> str:
    """Its title or its file's name, unless that is only how one of its messages begins."""
    name = chat.title or ("" if chat.is_agents_own else slug_of(chat.path))
    letters = _letters(name)
    is_date_or_id = not (letters.isalpha() or letters.strip("0123456789abcdeftz"))
    is_of_terminal = "cursor" not in (chat.agent or "cursor").lower()
    if is_date_or_id or (is_of_terminal and not chat.title and len(name.split()) == _SLUG_WORDS):
        return ""
    for turn in rows.said_in(chat):
        if turn.role == "user" and (opening := _letters(turn.opening)):
            is_cut = turn.chars > len(turn.opening)
            if opening.startswith(letters) or (is_cut and letters.startswith(opening)):
                return ""
    return request_in(name if " " in name else name.replace("-", " "), TITLE_CHARS)


def _letters(text: str) -> str:
    return "".join(ALPHANUMERIC.findall(text.lower()))
