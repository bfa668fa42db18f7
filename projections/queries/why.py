"""The commits, chat turns and decisions behind some lines of code."""

import posixpath
from collections import defaultdict

import msgspec

from loregraph.events.log import LogReader
from loregraph.events.observed import CommitSeen, TurnSeen
from loregraph.events.replies import Evidence, Hit, Results
from loregraph.projections.paths import PathResolver
from loregraph.projections.queries.code_hits import commit_hit, entities_about
from loregraph.projections.queries.hits import entity_hit, turn_hit
from loregraph.projections.queries.targets import Target, other_meanings
from loregraph.projections.search.excerpts import shorten
from loregraph.projections.sessions import Place
from loregraph.projections.view import View

_MOST_EDITS_READ = 400
_FEWEST_CHARS = 20
# Clocks and zones differ a little between a chat and a commit.
_SLACK_MS = 15 * 60_000
_TRAILERS = ("co-authored-by:", "signed-off-by:")
_FEWEST_PROMPT_CHARS = 25
_MOST_TURNS_BACK = 60


class Blamed(msgspec.Struct, frozen=True):
    commit: str | None
    line: int
    text: str


class Edit(msgspec.Struct, frozen=True):
    """A turn that wrote to the file."""

    turn_id: str
    place: Place
    added: frozenset[str]


def why(view: View, log: LogReader, target: Target, blamed: list[Blamed], limit: int) -> Results:
    """Decisions first; then each commit, the one with most of the lines first, and its chat."""
    by_commit: dict[str | None, list[Blamed]] = defaultdict(list)
    for line in blamed:
        if line.text.strip() or len(blamed) == 1:
            by_commit[line.commit].append(line)
    place = f"{target.path}:{target.symbol.qualname}" if target.symbol else target.path
    hits = [entity_hit(view, view.knowledge.entity(key)) for key in entities_about(view, {place})]
    notes = other_meanings(target)
    commits = view.state.history.commits
    edits = _edits(view, log, target.path)
    total = sum(map(len, by_commit.values()))
    for sha, lines in sorted(by_commit.items(), key=lambda pair: -len(pair[1]))[:limit]:
        if sha is None:
            notes.append(
                "Some of it is not committed yet."
                if len(lines) < total
                else "It is not committed yet."
            )
        elif sha in commits:
            hits.append(_commit(view, log, sha, target.path, lines, total))
        until_ms = commits[sha].time_ms + _SLACK_MS if sha in commits else None
        hits += _turns(view, log, edits, lines, until_ms, sha)
    unique = list({hit.id: hit for hit in reversed(hits)}.values())[::-1]
    is_cut = len(unique) > limit or len(by_commit) > limit
    return Results(results=unique[:limit], truncated=is_cut, notes=notes)


def _commit(
    view: View, log: LogReader, sha: str, path: str, lines: list[Blamed], total: int
) -> Hit:
    hit, position = commit_hit(view, sha), view.state.history.commits[sha].position
    event = log.at([position])[position].event()
    body = event.message.split("\n")[1:] if isinstance(event, CommitSeen) else []
    said = " ".join(line for line in body if not line.lower().startswith(_TRAILERS))
    share = (
        f"Wrote line {lines[0].line}."
        if len(lines) == 1
        else f"Wrote {len(lines)} of the {total} lines."
    )
    hit.snippet, hit.score = shorten(f"{share} {said}", 400), round(len(lines) / total, 3)
    hit.evidence.append(Evidence(path=path, lines=(lines[0].line, lines[-1].line)))
    return hit


def _edits(view: View, log: LogReader, path: str) -> list[Edit]:
    """The turns that wrote to a file of this name, under any of its former paths too."""
    sessions = view.state.sessions
    paths = view.past.names_of(path) | {path}
    resolver, names = PathResolver(paths), tuple(map(posixpath.basename, paths))
    found = [
        (turn.position, turn_id, place)
        for turn_id, turn in sessions.turns.items()
        if any(mention.endswith(names) for mention in turn.written)
        for place in view.places(turn_id)[:1]
        if any(
            resolver.resolve(m, sessions.transcripts[place.transcript].path) for m in turn.written
        )
    ]
    found = sorted(found, key=lambda item: item[2].time_ms or 0)[-_MOST_EDITS_READ:]
    records = log.at(position for position, _, _ in found)
    return [
        Edit(turn_id, place, _added(event))
        for position, turn_id, place in found
        if isinstance(event := records[position].event(), TurnSeen)
    ]


def _added(turn: TurnSeen) -> frozenset[str]:
    """The lines that a turn's diffs add, or all that it wrote if it shows no diff."""
    added: set[str] = set()
    for block in turn.blocks:
        if block.kind == "call":
            lines = block.text.split("\n")
            if "```diff" in block.text:
                removed = {_squeezed(line[1:]) for line in lines if line.startswith("-")}
                added |= {_squeezed(line[1:]) for line in lines if line.startswith("+")} - removed
            else:
                added.update(map(_squeezed, lines))
    return frozenset(added)


def _squeezed(line: str) -> str:
    return "".join(line.split())


def _turns(
    view: View,
    log: LogReader,
    edits: list[Edit],
    lines: list[Blamed],
    until_ms: int | None,
    sha: str | None,
) -> list[Hit]:
    """The edit that added most of these lines before the commit, and the request behind it."""
    telling = {text for line in lines if len(text := _squeezed(line.text)) >= _FEWEST_CHARS}
    earlier = [e for e in edits if until_ms is None or (e.place.time_ms or 0) <= until_ms]
    best = max(reversed(earlier), key=lambda edit: len(edit.added & telling), default=None)
    if best is None or not (shared := len(best.added & telling)):
        return []
    said = (
        "Its edit added this line."
        if len(lines) == 1
        else f"Its edit added {shared} of these lines."
    )
    hits = [turn_hit(view, best.turn_id, best.place, said)]
    if request := _request_before(view, log, best.place):
        hits.insert(0, request)
    for hit in hits:
        hit.score = round(shared / len(telling), 3)
        hit.evidence += [Evidence(commit=sha)] if sha else []
    return hits


def _request_before(view: View, log: LogReader, place: Place) -> Hit | None:
    """The last thing that the person asked, or the one before it if that was only a "yes"."""
    sessions = view.state.sessions
    transcript = sessions.transcripts[place.transcript]
    earlier = transcript.turns[max(place.index - _MOST_TURNS_BACK, 0) : place.index]
    asked = [turn_id for turn_id in reversed(earlier) if sessions.turns[turn_id].by_person][:2]
    turn_id = next((t for t in asked if sessions.turns[t].chars >= _FEWEST_PROMPT_CHARS), None)
    if (turn_id := turn_id or next(iter(asked), None)) is None or not (
        places := view.places(turn_id)
    ):
        return None
    position = sessions.turns[turn_id].position
    event = log.at([position])[position].event()
    text = " ".join(block.text for block in event.blocks) if isinstance(event, TurnSeen) else ""
    here = next((p for p in places if p.transcript == place.transcript), places[0])
    return turn_hit(view, turn_id, here, shorten(text, 400))
