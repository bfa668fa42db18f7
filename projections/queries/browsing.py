"""A chat around one of its lines, and the stops along history."""

import bisect

from loregraph.events.graph_replies import Chat, ChatBlock, ChatTurn, Stop, Timeline
from loregraph.events.log.database import LogReader
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.times import iso, iso_or_none
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.queries.chats.exchanges import Exchange, Exchanges
from loregraph.projections.queries.search.hits import chat_name, read_events
from loregraph.projections.view import View

_TURNS_BEFORE = 4
_MOST_CHARS = {"prose": 20_000}
_MOST_TOOL_CHARS = 3000
_MOST_STOPS = 200


def chat(view: View, log: LogReader, path: str, line: int, limit: int) -> Chat:
    """From the log and not the file, so secrets are masked and erased text is gone."""
    known = view.state.sessions.transcripts.values()
    found = [one for one in known if one.path == path and view.transcript(one.key)]
    if not found:
        raise LoregraphError("not_found", f"{path[:200]} is not a chat that loregraph has read.")
    transcript = min(found, key=lambda one: one.checkout != view.checkout)
    turns = Exchanges(view).turns(Exchange(transcript.key, 0, len(transcript.turns)))
    cited = max(bisect.bisect_right(turns, line, key=lambda turn: turn[2].first_line) - 1, 0)
    start, end = max(cited - _TURNS_BEFORE, 0), min(cited + limit, len(turns))
    events = read_events(log, {turn.position for _, turn, _ in turns[start:end]})
    shown = [
        ChatTurn(
            "subagent" if event.sidechain else event.role,
            (place.first_line, place.last_line),
            iso_or_none(place.time_ms),
            [_block(block.kind, block.text) for block in event.blocks],
        )
        for _, turn, place in turns[start:end]
        if isinstance(event := events[turn.position], TurnSeen)
    ]
    return Chat(
        path=path, title=chat_name(transcript), turns=shown, earlier=start, later=len(turns) - end
    )


def timeline(view: View) -> Timeline:
    commits, line = view.state.history.commits, []
    sha = view.state.checkout(view.checkout).head
    while sha is not None and (commit := commits.get(sha)):
        line.append((sha, commit))
        sha = commit.parents[0] if commit.parents else None
    # The recent past is asked for most, so its stops are closest together.
    last = len(line) - 1
    spread = (round(last * (n / _MOST_STOPS) ** 2) for n in range(_MOST_STOPS + 1))
    chosen = range(len(line)) if len(line) <= _MOST_STOPS else set(spread)
    kept = (line[number] for number in sorted(chosen, reverse=True))
    return Timeline(
        stops=[Stop(sha, iso(c.time_ms), c.subject) for sha, c in kept], commits=len(line)
    )


def _block(kind: str, text: str) -> ChatBlock:
    most = _MOST_CHARS.get(kind, _MOST_TOOL_CHARS)
    return ChatBlock(kind, text[:most], max(len(text) - most, 0))
