"""A chat around one of its lines, and the stops along history."""

import bisect
from collections.abc import Iterable

from loregraph.events.log.reader import LogReader
from loregraph.events.requests.viewer import ReadChat
from loregraph.events.support.dates import iso, iso_or_none
from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.observed import TurnSeen
from loregraph.events.viewer_replies import ChatBlock, ChatExcerpt, ChatTurn, Stop, Timeline, Titles
from loregraph.projections.chats.rows import Transcript
from loregraph.projections.queries.chats.exchanges import Exchange
from loregraph.projections.queries.chats.hits import session_hit, touched_files
from loregraph.projections.queries.events import intact_events
from loregraph.projections.queries.knowledge.adoption import adopter
from loregraph.projections.queries.knowledge.entities import describe
from loregraph.projections.view import View

_MOST_CHARS = {"prose": 20_000}
_MOST_TOOL_CHARS = 3000
_MOST_STOPS = 200


def chat(view: View, log: LogReader, request: ReadChat) -> ChatExcerpt:
    """From the log and not the file, so secrets are masked and erased text is gone."""
    path, line, is_whole = request.path, request.line, request.turn is not None
    if not (transcript := _transcripts(view, [path]).get(path)):
        raise LoregraphError("not_found", f"{path[:200]} is not a chat that loregraph has read.")
    turns = Exchange(transcript.key, 0, len(transcript.turns)).turns(view)
    cited = max(bisect.bisect_right(turns, line, key=lambda turn: turn[2].first_line) - 1, 0)
    start, end = max(cited - request.before, 0), min(cited + request.limit, len(turns))
    if request.turn is not None:
        start, end = min(request.turn, len(turns)), min(request.turn + 1, len(turns))
    events = intact_events(log, {turn.position for _, turn, _ in turns[start:end]})
    shown = [
        ChatTurn(
            "subagent" if event.sidechain else event.role,
            place.lines,
            iso_or_none(place.time_ms),
            [_block(block.kind, block.text, is_whole=is_whole) for block in event.blocks],
        )
        for _, turn, place in turns[start:end]
        if isinstance(event := events[turn.position], TurnSeen)
    ]
    hit = session_hit(view, transcript)
    own = adopter(view, hit.id)
    return ChatExcerpt(
        path=path,
        title=hit.title,
        turns=shown,
        earlier=start,
        later=len(turns) - end,
        session=hit.id,
        private=view.is_private(transcript),
        noted=describe(view, own.key) if own else None,
        about=sorted(set(touched_files(view, view.resolver, transcript))),
    )


def titles(view: View, paths: Iterable[str]) -> Titles:
    found = _transcripts(view, paths)
    return Titles(titles={path: session_hit(view, one).title for path, one in found.items()})


def timeline(view: View) -> Timeline:
    line = list(view.state.history.first_parents(view.checked_out.head))
    # The recent past is asked for most, so its stops are closest together.
    last = len(line) - 1
    spread = (round(last * (n / _MOST_STOPS) ** 2) for n in range(_MOST_STOPS + 1))
    chosen = range(len(line)) if len(line) <= _MOST_STOPS else set(spread)
    kept = (line[number] for number in sorted(chosen, reverse=True))
    stops = [Stop(sha, iso(commit.time_ms), commit.subject) for sha, commit in kept]
    return Timeline(stops=stops, commits=len(line))


def _transcripts(view: View, paths: Iterable[str]) -> dict[str, Transcript]:
    """Where several checkouts have a path, that of the one that asks."""
    wanted, found = set(paths), dict[str, Transcript]()
    known = (one for one in view.state.sessions.transcripts.values() if one.path in wanted)
    for one in sorted(known, key=lambda one: one.checkout != view.checkout):
        if view.transcript(one.key):
            found.setdefault(one.path, one)
    return found


def _block(kind: str, text: str, *, is_whole: bool) -> ChatBlock:
    most = len(text) if is_whole else _MOST_CHARS.get(kind, _MOST_TOOL_CHARS)
    return ChatBlock(kind, text[:most], max(len(text) - most, 0))
