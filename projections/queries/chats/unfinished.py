"""Chats that left something undone: a problem, or edits that are not committed."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Set

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Hit
from loregraph.events.support.wording import first_few
from loregraph.events.types.lessons import Cited
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.chats.rows import Transcript
from loregraph.projections.queries.chats.hits import session_hit
from loregraph.projections.queries.events import intact_events
from loregraph.projections.queries.results import at_lines
from loregraph.projections.text.paths import PathResolver
from loregraph.projections.view import View

_LAST_TURNS = 30

Ending = Callable[[Iterable[tuple[str, TurnSeen]]], tuple[str, Cited] | None]
"""Tells from a chat's last turns what problem it ended on, and where."""


def unfinished_chats(
    view: View, log: LogReader, chats: list[Transcript], edited: Set[str], ending: Ending
) -> Iterator[Hit]:
    """Of the present. The latest chat comes first, and a file counts for the last that wrote it."""
    left, resolver = set(edited), PathResolver({*edited, *view.checked_out.periods})
    for chat in chats:
        written = _written(view, chat, resolver)
        pending = [path for path, ms in written.items() if not _is_committed(view, path, ms)]
        uncommitted = sorted(left.intersection(pending))
        left -= written.keys()
        hit, said = session_hit(view, chat), []
        # A later commit has probably dealt with its problem.
        is_current = bool(pending) if written else not _has_commit_since(view, chat)
        if is_current and (problem := ending(_last_turns(view, log, chat))):
            words, cited = problem
            index = len(chat.turns) - 1 - chat.turns[::-1].index(cited.turn)
            place = view.state.sessions.place_of(chat, index)
            at_lines(hit, *chat.cite(place, cited.first, cited.last))
            said.append(words if words.endswith(("?", "!", "…", ".")) else f"{words}.")
        if uncommitted:
            names = [posixpath.basename(path) for path in uncommitted]
            said.append(f"Its edits of {first_few(names, 3)} are not committed.")
        if said:
            hit.snippet = " ".join(said)
            yield hit


def _written(view: View, chat: Transcript, resolver: PathResolver) -> dict[str, int]:
    """When it last wrote each file of the project."""
    sessions, spelled = view.state.sessions, {}
    for index, turn_id in enumerate(chat.turns):
        spelled.update(dict.fromkeys(sessions.turns[turn_id].written, index))
    return {
        path: sessions.place_of(chat, index).time_ms or chat.started_ms or 0
        for mention, index in spelled.items()
        if (path := resolver.resolve(mention, chat.path))
    }


def _is_committed(view: View, path: str, written_ms: int) -> bool:
    return any(touch.time_ms >= written_ms for touch in view.file_history.of(path)[-3:])


def _has_commit_since(view: View, chat: Transcript) -> bool:
    head = view.state.history.commits.get(view.checked_out.head or "")
    last = view.state.sessions.place_of(chat, len(chat.turns) - 1)
    return head is not None and head.time_ms >= (last.time_ms or chat.started_ms or 0)


def _last_turns(view: View, log: LogReader, chat: Transcript) -> list[tuple[str, TurnSeen]]:
    positions = [
        (one, view.state.sessions.turns[one].position) for one in chat.turns[-_LAST_TURNS:]
    ]
    events = intact_events(log, {position for _, position in positions})
    return [(one, event) for one, at in positions if isinstance(event := events[at], TurnSeen)]
