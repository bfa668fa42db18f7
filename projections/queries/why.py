"""The commits, chat turns and decisions behind some lines of code."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Hit, Results
from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.spelling import is_commit_id, words_in
from loregraph.events.support.wording import counted
from loregraph.events.types import registers
from loregraph.events.types.code_facts import Symbol
from loregraph.events.types.observed import CommitSeen
from loregraph.events.types.values import Evidence
from loregraph.projections.chats.edits import (
    FEWEST_CHARS,
    WrittenLines,
    bare,
    distinctive,
    file_name,
    written_by,
)
from loregraph.projections.chats.links import LinkRow
from loregraph.projections.chats.rows import Place
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.queries.chats.conversation import Conversations, Paragraph, words_of
from loregraph.projections.queries.chats.hits import turn_hit
from loregraph.projections.queries.code.hits import commit_hit
from loregraph.projections.queries.knowledge.entities import evidence_of
from loregraph.projections.queries.knowledge.hits import entities_about, entity_hit
from loregraph.projections.queries.lessons.drawn import spanning
from loregraph.projections.queries.lessons.superseded import current_first
from loregraph.projections.queries.results import first_results
from loregraph.projections.text.paths import PathResolver
from loregraph.projections.text.shortening import shorten
from loregraph.projections.text.trailers import without_trailers
from loregraph.projections.view import View

_MOST_EDITS_READ = 60
_SHORT_HASH_CHARS = 7
_MOST_TURNS_WEIGHED = 20
_MOST_WRITERS = 3
_MOST_FILES_CITED = 5
_EDITED = "It edited this file for that commit."
_BESIDE = "It added the code next to this."
_MADE = "It made that commit."
_NAMED = "The commit names this chat, which shows no edit of that code."
_UNREAD_CHECKPOINT = (
    "A commit names an Entire checkpoint whose chat is not here. If it was saved and pushed, `git"
    " fetch origin 'refs/entire/*:refs/entire/*'` brings what a plain fetch does not."
)


class Writer(msgspec.Struct, frozen=True):
    """Of a line, by git-ai's note. With no session, a person typed it."""

    session: str = ""
    agent: str = ""


class Blamed(msgspec.Struct, frozen=True):
    commit: str | None
    line: int
    text: str
    path: str = ""
    """The file in which that commit wrote it."""
    is_asked: bool = True
    """If not, it stands near the lines that were asked about."""
    origin: int = 0
    """Its number in that commit."""
    file: str = ""
    """The file that was asked about."""
    writer: Writer | None = None


class _Edit(msgspec.Struct, frozen=True):
    turn_id: str
    place: Place
    confidence: float | None
    did: str
    """What is said of it if it shows none of the lines."""
    shown: tuple[int, int] = (0, 0)
    """How many of the lines it is seen to add, or else to write a part of."""


def places_of(path: str, symbols: Iterable[Symbol], lines: Collection[int]) -> set[str]:
    """The symbols that hold any of the lines, or else the file."""
    holding = (s for s in symbols if any(n in lines for n in range(s.first_line, s.last_line + 1)))
    return {f"{path}:{symbol.qualname}" for symbol in holding} or {path}


def why(view: View, log: LogReader, places: set[str], blamed: list[Blamed], limit: int) -> Results:
    """Recorded decisions; then each commit, the one with most lines first, and its chat."""
    asked = [line for line in blamed if line.is_asked]
    telling = [line for line in asked if line.text.strip() or len(asked) == 1]
    by_commit, total = grouped_by(telling, lambda line: line.commit), len(telling)
    notes = _absent_writers(view, telling)
    if uncommitted := len(by_commit.get(None, ())):
        notes.append(f"{'Some of it' if uncommitted < total else 'It'} is not committed yet.")
    chats = Conversations(view, log)
    hits: dict[str, Hit] = {}
    for sha, lines in sorted(by_commit.items(), key=lambda pair: -len(pair[1])):
        if len(hits) > limit:
            break
        near = [line for line in blamed if line.commit == sha]
        if sha is None:
            found = [_uncommitted_edits(view, chats, lines[0].file, lines)]
        elif sha in view.state.history.commits:
            event = log.event_at(view.state.history.commits[sha].position)
            body = event.message.split("\n")[1:] if isinstance(event, CommitSeen) else []
            if _UNREAD_CHECKPOINT not in notes and _lacks_checkpoint(view, sha, body):
                notes.append(_UNREAD_CHECKPOINT)
            hit = _commit(view, body, sha, lines, total)
            hits[hit.id], found = hit, _linked_chats(view, chats, sha, lines, near)
        else:
            continue
        around = " ".join(line.text for line in near)
        for hit in (hit for edits in found for hit in _chat(view, chats, edits, lines, around)):
            hit.score = round(len(lines) / total, 3)
            hit.evidence += [Evidence(commit=sha)] if sha and hit.kind == "turn" else []
            hits.setdefault(hit.id, hit)
    return _with_decisions(view, places, list(hits.values()), limit, notes)


def why_without_blame(view: View, places: set[str], path: str, limit: int) -> Results:
    """The commits that changed the file, the newest first."""
    touches = view.file_history.of(path)[::-1][: limit + 1]
    hits = [commit_hit(view, touch.sha) for touch in touches]
    note = "This clone lacks the file's older versions, so these are the commits of the whole file."
    return _with_decisions(view, places, hits, limit, [note])


def _lacks_checkpoint(view: View, sha: str, body: list[str]) -> bool:
    has_trailer = any(line.lstrip().startswith("Entire-Checkpoint:") for line in body)
    rows = view.state.links.to_commit(sha)
    return has_trailer and not any(row.link.is_named for row in rows)


def _commit(view: View, body: list[str], sha: str, lines: list[Blamed], total: int) -> Hit:
    hit = commit_hit(view, sha)
    said = without_trailers(map(str.lstrip, body))
    share = f"line {lines[0].line}" if len(lines) == 1 else f"{len(lines)} of the {total} lines"
    hit.snippet, hit.score = shorten(f"Wrote {share}. {said}", 400), round(len(lines) / total, 3)
    for path, own in list(grouped_by(lines, lambda line: line.file).items())[:_MOST_FILES_CITED]:
        hit.evidence.append(Evidence(path=path, lines=(own[0].line, own[-1].line)))
    return hit


def _linked_chats(
    view: View, chats: Conversations, sha: str, lines: list[Blamed], near: list[Blamed]
) -> list[list[_Edit]]:
    """The edits of a chat that the commit names, after another's that show more of the lines."""
    if all(line.writer and not line.writer.session for line in lines):
        return []
    rows = view.state.links.by_each_chat(sha, view.at)
    noted = {line.writer.session for line in lines if line.writer}
    named = [row for row in rows if row.link.is_named and (not noted or row.session in noted)]
    if not (named or noted):
        return [_linked_edits(view, chats, rows, lines, near)]
    sure = _linked_edits(view, chats, named, lines, near)
    others = _linked_edits(view, chats, [r for r in rows if not r.link.is_named], lines, near)
    shown, shown_by_others = (max((e.shown for e in one), default=(0, 0)) for one in (sure, others))
    return [others, sure] if shown_by_others > shown else [sure]


def _linked_edits(
    view: View, chats: Conversations, rows: list[LinkRow], lines: list[Blamed], near: list[Blamed]
) -> list[_Edit]:
    """The linked turns that add most of the lines, or else those that may have.

    Lines that are too short to tell go with the nearest of the commit's that is not.
    """
    paths, texts = {line.path for line in lines}, distinctive(line.text for line in lines)
    placed = [(r.link, place) for r in rows if (place := _place(view, r.link.turn, r.session))]
    edits, unlike, distances = [], [], {}
    for link, place in [one for one in placed if paths & {*one[0].paths}][:_MOST_EDITS_READ]:
        turn = chats.event(link.turn)
        written = [written_by(turn, file_name(path)) for path in paths.intersection(link.paths)]
        edit = _Edit(link.turn, place, link.confidence, _EDITED, _shown(written, lines))
        if beside := [line for line in near if not texts and _shown(written, [line])[0]]:
            distances[link.turn] = min(abs(line.line - lines[0].line) for line in beside)
        if any(edit.shown) or not texts or not any(one.added for one in written):
            edits.append(edit)
        elif link.is_named:
            unlike.append(edit)
    if any(most := max((edit.shown for edit in edits), default=(0, 0))):
        return [edit for edit in edits if edit.shown == most]
    if distances:
        nearest = (edit for edit in edits if distances.get(edit.turn_id) == min(distances.values()))
        return [msgspec.structs.replace(edit, did=_BESIDE) for edit in nearest]
    if edits := _before_reading(chats, edits or unlike, file_name(lines[0].path), texts):
        return edits
    others = [
        _Edit(link.turn, place, link.confidence, _NAMED if link.is_named else _MADE)
        for link, place in sorted(placed, key=lambda pair: bool(pair[0].paths))
        if link.is_named or not link.paths
    ]
    return others[:_MOST_TURNS_WEIGHED]


def _shown(written: list[WrittenLines], lines: list[Blamed]) -> tuple[int, int]:
    added = "".join(line for one in written for line in sorted(one.added))
    texts = {bare(line.text) for line in lines}
    whole = sum(len(text) >= FEWEST_CHARS and text in added for text in texts)
    return whole, 0 if whole else sum(any(w.has_part_of(t) for w in written) for t in texts)


def _absent_writers(view: View, lines: list[Blamed]) -> list[str]:
    """What git-ai's notes say that no chat here shows."""
    writers = Counter(line.writer for line in lines if line.writer)
    return [
        f"By git-ai's note, {writer.agent} wrote {counted(count, 'line')} in the chat"
        f" {writer.session}, which is not on this machine."
        if writer.session
        else f"By git-ai's note, a person typed {counted(count, 'line')}."
        for writer, count in writers.most_common(_MOST_WRITERS)
        if writer.session not in view.state.sessions.families
    ]


def _before_reading(
    chats: Conversations, edits: list[_Edit], name: str, texts: set[str]
) -> list[_Edit]:
    """An edit did not write the lines that its chat had already read in the file."""
    lasts = {e.place.transcript: e.place for e in sorted(edits, key=lambda e: e.place.index)}
    read_at = {key: chats.first_reading(last, name, texts) for key, last in lasts.items()}
    return [edit for edit in edits if edit.place.index <= read_at[edit.place.transcript]]


def _uncommitted_edits(
    view: View, chats: Conversations, path: str, lines: list[Blamed]
) -> list[_Edit]:
    """With no commit there is no link, so only an edit that shows the lines will do."""
    sessions, resolver, name = view.state.sessions, PathResolver({path}), file_name(path)
    if not distinctive(line.text for line in lines):
        return []
    found = [
        (turn_id, place)
        for turn_id, turn in sessions.turns.items()
        if turn.written and any(mention.endswith(name) for mention in turn.written)
        for place in view.places(turn_id)[:1]
        if any(resolver.resolve(mention, view.chat_of(place).path) for mention in turn.written)
    ]
    found.sort(key=lambda pair: -(pair[1].time_ms or 0))
    edits = []
    for turn_id, place in found[:_MOST_EDITS_READ]:
        # With no commit to bear it out, a short part could be any line's.
        written = WrittenLines(written_by(chats.event(turn_id), name).added)
        if any(shown := _shown([written], lines)):
            edits.append(_Edit(turn_id, place, None, _EDITED, shown))
    return [max(edits, key=lambda edit: edit.shown)] if edits else []


def _place(view: View, turn_id: str, session: str) -> Place | None:
    places = view.places(turn_id)
    return min(places, key=lambda place: view.chat_of(place).session_id != session, default=None)


def _chat(
    view: View, chats: Conversations, edits: list[_Edit], lines: list[Blamed], around: str
) -> list[Hit]:
    """The request, the edit with its reason, and what was learnt. Talk tells edits apart."""
    if not edits:
        return []
    own = words_of(" ".join(line.text for line in lines))
    reasons = chats.reasons([edit.place for edit in edits], own, words_of(around))
    edit, (_, reason) = max(zip(edits, reasons, strict=True), key=lambda pair: pair[1][0])
    hits = [_edit_hit(view, chats, edit, reason, len(lines))]
    if request := chats.request(edit.place):
        turn_id, place, text = request
        hits.insert(0, turn_hit(view, turn_id, place, shorten(text, 400)))
    for hit in hits:
        hit.link_confidence = edit.confidence
    return hits + [lesson.hit() for lesson in spanning(view, edit.turn_id)[:1]]


def _edit_hit(
    view: View, chats: Conversations, edit: _Edit, reason: Paragraph | None, lines: int
) -> Hit:
    (whole, in_part), did = edit.shown, edit.did
    if whole or in_part:
        these = "this line" if lines == 1 else f"{whole or in_part} of these lines"
        did = f"Its edit {'added' if whole else 'changed'} {these}."
    if reason is None:
        return turn_hit(view, edit.turn_id, edit.place, did)
    hit = turn_hit(view, edit.turn_id, edit.place, f"“{shorten(reason.text, 400)}” {did}")
    said = chats.place(reason.turn_id, edit.place.transcript, reason.index)
    cited = view.chat_of(said).cite(said, reason.offset, reason.offset)
    if (item := Evidence(path=hit.path, lines=cited)) not in hit.evidence:
        hit.evidence.append(item)
    return hit


def _with_decisions(
    view: View, places: set[str], hits: list[Hit], limit: int, notes: list[str]
) -> Results:
    """First what people recorded of the place or of these hits, and last what analysis did.

    The latter is about many files, so it counts only where it cites these.
    """
    citing = entities_citing(view, hits)
    keys = dict.fromkeys([*entities_about(view, places), *citing])
    entities = list(map(view.knowledge.entity, keys))
    recorded = [entity_hit(view, one) for one in entities if not one.is_derived]
    derived = [entity_hit(view, one) for one in entities if one.is_derived and one.key in citing]
    return first_results(current_first(view, [*recorded, *hits, *derived]), limit, notes)


def entities_citing(view: View, hits: list[Hit]) -> list[str]:
    shas = [hit.commit for hit in hits if hit.kind == "commit" and hit.commit]
    spans = [(h.path, h.lines) for h in hits if h.kind == "turn" and h.path and h.lines]
    if not (cues := [*(sha[:_SHORT_HASH_CHARS] for sha in shas), *(path for path, _ in spans)]):
        return []
    # Edits are kept encoded, and few are worth decoding.
    cue = re.compile(b"|".join(re.escape(msgspec.json.encode(text)[1:-1]) for text in cues))
    edits = view.state.knowledge.edits.values()
    keys = sorted({row.key for row in edits if row.key and cue.search(row.body)})

    def cites(entity: Entity) -> bool:
        evidence = evidence_of(entity)
        said = " ".join(found.text for found in entity.each(registers.OBSERVATION))
        quoted = [*filter(is_commit_id, words_in(said)), *(e.commit or "" for e in evidence)]
        return any(sha.startswith(tuple(filter(None, quoted))) for sha in shas) or any(
            item.path == path and item.lines and item.lines[0] <= last and first <= item.lines[1]
            for item in evidence
            for path, (first, last) in spans
        )

    return [entity.key for entity in view.knowledge.living(keys) if cites(entity)]
