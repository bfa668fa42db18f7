"""What differs between two views."""

from collections.abc import Iterator, Sequence

from loregraph.events import replies
from loregraph.events.replies import Hit
from loregraph.events.support.sequences import grouped_by
from loregraph.events.types import registers
from loregraph.events.types.values import Evidence
from loregraph.projections.knowledge.merge import Stamped
from loregraph.projections.queries.chats.hits import chat_name
from loregraph.projections.queries.code.hits import commit_hit
from loregraph.projections.queries.knowledge.hits import entity_hit
from loregraph.projections.search.documents import text_of
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

Difference = tuple[str, Hit]


def diff(before: View, after: View, limit: int) -> replies.Diff:
    """Knowledge first, then chats, then commits."""
    found: dict[str, list[Hit]] = {"added": [], "changed": [], "removed": []}
    for differences in (_entities, _sessions, _commits):
        for change, hit in differences(before, after):
            found[change].append(hit)
    return replies.Diff(
        added=found["added"][:limit],
        changed=found["changed"][:limit],
        removed=found["removed"][:limit],
        totals={change: len(hits) for change, hits in found.items()},
        truncated=any(len(hits) > limit for hits in found.values()),
    )


def compare(
    before: View, after: View, came: Sequence[str], went: Sequence[str], limit: int
) -> tuple[dict[str, list[Hit]], dict[str, int]]:
    """A list for each kind and change, and its whole length. The commits are in git's order."""
    differences = [*_entities(before, after), *_sessions(before, after)]
    lists = grouped_by(differences, lambda found: f"{found[1].kind}.{found[0]}")
    hits = {name: [hit for _, hit in found[:limit]] for name, found in lists.items()}
    totals = {name: len(found) for name, found in lists.items()}
    for name, commits in (("commit.added", came), ("commit.removed", went)):
        if seen := [sha for sha in commits if sha in after.state.history.commits]:
            hits[name], totals[name] = [commit_hit(after, sha) for sha in seen[:limit]], len(seen)
    return hits, totals


def _entities(before: View, after: View) -> Iterator[Difference]:
    old, new = before.knowledge, after.knowledge
    for key in sorted(before.state.knowledge.entities):
        if old.rows(key) == new.rows(key):
            continue
        was, now = old.entity(key), new.entity(key)
        if now.alive and not was.alive:
            yield "added", entity_hit(after, now)
        elif was.alive and not now.alive:
            yield "removed", entity_hit(before, was)
        elif now.alive:
            had, has = _said(old.content(key)), _said(new.content(key))
            came = {text: found for text, found in has.items() if text not in had}
            went = {text: found for text, found in had.items() if text not in has}
            if changes := [*(f"+ {text}" for text in came), *(f"- {text}" for text in went)]:
                hit = entity_hit(after, now, shorten("; ".join(changes), 600), [*came.values()])
                hit.private |= any(map(old.is_private, went.values()))
                yield "changed", hit


def _said(content: list[Stamped]) -> dict[str, Stamped]:
    def label(found: Stamped) -> str:
        return found.write.key if found.write.field == registers.EXTRA else found.write.field

    return {f"{label(found)}: {text_of(found.write)}": found for found in content}


def _sessions(before: View, after: View) -> Iterator[Difference]:
    sessions = before.state.sessions
    turns: dict[str, tuple[set[str], set[str]]] = {}
    named = {}
    for turn_id in sessions.turns:
        for side, view in enumerate((before, after)):
            for place in view.places(turn_id):
                transcript = sessions.transcripts[place.transcript]
                named[transcript.session_id] = transcript
                turns.setdefault(transcript.session_id, (set(), set()))[side].add(turn_id)
    for session_id, (had, has) in turns.items():
        if had != has:
            transcript = named[session_id]
            about = f"turns: {len(has - had)} added, {len(had - has)} removed"
            evidence = [Evidence(path=transcript.path)]
            hit = Hit(f"session:{session_id}", "session", chat_name(transcript), about, 0, evidence)
            hit.path = transcript.path
            yield "changed" if had and has else "added" if has else "removed", hit


def _commits(before: View, after: View) -> Iterator[Difference]:
    commits = before.state.history.commits
    differing = [s for s in commits if (before.commit(s) is None) != (after.commit(s) is None)]
    for sha in sorted(differing, key=lambda sha: (-commits[sha].time_ms, sha)):
        yield "added" if after.commit(sha) else "removed", commit_hit(before, sha)
