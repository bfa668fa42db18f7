"""Sessions and turns as hits."""

import posixpath
from collections.abc import Iterable, Iterator

from loregraph.events.replies import Hit
from loregraph.events.support.dates import iso_or_none
from loregraph.events.support.wording import counted
from loregraph.events.types.values import Evidence
from loregraph.projections.chats.rows import Place, Transcript, Turn
from loregraph.projections.queries.knowledge.adoption import adopter, has_private_words, title_of
from loregraph.projections.queries.results import at_lines
from loregraph.projections.text.paths import PathResolver
from loregraph.projections.view import View

_LINKED_WEIGHT = 1.05
_SPEAKERS = {"user": "User", "agent": "Agent", "tool": "Tool result", "note": "Note"}


def session_hit(view: View, chat: Transcript) -> Hit:
    own = adopter(view, hit_id := f"session:{chat.session_id}")
    title = title_of(own) if own else chat_name(chat)
    theirs = own and view.knowledge.shared.entity(own.key)
    is_title_known = title == chat_name(chat) or bool(theirs and title == title_of(theirs))
    is_here = chat.checkout == view.checkout or chat.is_in_git
    return Hit(
        hit_id,
        "session",
        title,
        f"{chat.agent or 'Chat'}, {counted(len(chat.turns), 'turn')}",
        0,
        [Evidence(path=chat.path)],
        path=chat.path,
        time=iso_or_none(chat.started_ms),
        session=chat.session_id,
        branch=chat.branch,
        private=view.is_private(chat) or not is_title_known,
        worktree=None if is_here else chat.checkout or "(main)",
    )


def title_hit(view: View, chat: Transcript) -> Hit:
    """It has none of the chat's text, so it is as private as its title and notes."""
    hit = session_hit(view, chat)
    if own := adopter(view, hit.id):
        hit.private = has_private_words(view, own)
    return hit


def turn_hit(
    view: View, turn_id: str, place: Place, snippet: str, lines: tuple[int, int] | None = None
) -> Hit:
    """Cites the whole turn, unless given some of its lines."""
    sessions = view.state.sessions
    hit = session_hit(view, sessions.transcripts[place.transcript])
    hit.id, hit.kind = sessions.turn_name(place, turn_id), "turn"
    hit.title, hit.snippet = f"{speaker(sessions.turns[turn_id])} in “{hit.title}”", snippet
    hit.time = iso_or_none(place.time_ms)
    return at_lines(hit, *(lines or place.lines))


def touched_files(view: View, resolver: PathResolver, chat: Transcript) -> Iterator[str]:
    """The files that it read or wrote."""
    turns = (view.state.sessions.turns[turn_id] for turn_id in chat.turns)
    named = {path for turn in turns for path in (*turn.written, *turn.read)}
    return filter(None, (resolver.resolve(path, chat.path) for path in named))


def chat_name(chat: Transcript) -> str:
    return chat.name or posixpath.basename(chat.path)


def speaker(turn: Turn) -> str:
    return "Subagent" if turn.role == "user" and not turn.by_person else _SPEAKERS[turn.role]


def link_weight(view: View, turn_ids: Iterable[str]) -> float:
    """Talk that led to a commit counts for more than talk that came to nothing."""
    links = view.state.links
    linked = (turn_id for turn_id in turn_ids if turn_id in links.by_turn)
    return _LINKED_WEIGHT if any(links.commits_of(turn, view.at) for turn in linked) else 1.0
