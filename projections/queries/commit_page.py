"""A commit, whole, with the chats that led to it and what was learnt from it."""

from collections.abc import Sequence
from typing import Literal

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Hit
from loregraph.events.support.dates import iso
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.sequences import grouped_by
from loregraph.events.support.spelling import is_commit_id, words_in
from loregraph.events.types.observed import CommitSeen, PathChange
from loregraph.events.viewer_replies import ChangedFile, CommitPage
from loregraph.projections.queries.chats.conversation import Conversations
from loregraph.projections.queries.chats.hits import turn_hit
from loregraph.projections.queries.code.hits import commit_hit
from loregraph.projections.queries.knowledge.adoption import origin_of
from loregraph.projections.queries.knowledge.hits import entity_hit
from loregraph.projections.queries.lessons.drawn import drawn
from loregraph.projections.queries.lessons.superseded import current_first
from loregraph.projections.queries.why import entities_citing
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_CHANGES: dict[str, Literal["added", "changed", "deleted", "renamed"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
}


def seen_commit(view: View, log: LogReader, sha: str) -> CommitSeen:
    commit = view.commit(sha)
    if isinstance(event := commit and log.event_at(commit.position), CommitSeen):
        return event
    raise LoregraphError("not_found", f"No branch or tag reaches the commit {sha[:80]}.")


def commit_page(
    view: View, log: LogReader, seen: CommitSeen, changes: Sequence[PathChange] | None, limit: int
) -> CommitPage:
    """`changes` is None if the clone cannot tell them."""
    history, chats, knowledge = view.state.history, _chats(view, log, seen), _citing(view, seen)
    hashes = dict.fromkeys(filter(is_commit_id, words_in(seen.message)))
    return CommitPage(
        commit=seen.sha,
        message=seen.message,
        author=history.person(seen.author),
        authored=iso(seen.authored_ms),
        committer=history.person(seen.committer),
        committed=iso(seen.committed_ms),
        parents=[commit_hit(view, sha) for sha in seen.parents if view.commit(sha)],
        files=[changed_file(view, change) for change in changes or ()],
        mentions=[word for word in hashes if _names_a_commit(view, word)],
        chats=chats[:limit],
        knowledge=knowledge[:limit],
        totals={"chats": len(chats), "knowledge": len(knowledge)},
        truncated=max(len(chats), len(knowledge)) > limit,
        notes=["This clone lacks what it takes to list its files."] if changes is None else [],
    )


def changed_file(view: View, change: PathChange) -> ChangedFile:
    did = _CHANGES.get(change.status, "changed")
    return ChangedFile(did, change.path, change.old_path, view.has_file(change.path))


def _names_a_commit(view: View, word: str) -> bool:
    shas = view.state.history.starting_with(word.lower())
    return len(shas) == 1 and view.commit(shas[0]) is not None


def _chats(view: View, log: LogReader, seen: CommitSeen) -> list[Hit]:
    """Each at its surest turn, with what the person had asked for."""
    chats, hits = Conversations(view, log), []
    rows = view.state.links.by_each_chat(seen.sha, view.at)
    for session, own in grouped_by(rows, lambda row: row.session).items():
        placed = (
            (row.link, place)
            for row in own
            for place in view.places(row.link.turn)
            if view.chat_of(place).session_id == session
        )
        if found := next(placed, None):
            link, place = found
            request = chats.request(place)
            # The turn is the agent's, and these words are not.
            asked = f"Asked: {shorten(request[2], 400)}" if request else ""
            hit = turn_hit(view, link.turn, place, asked)
            hit.link_confidence = link.confidence
            hits.append(hit)
    return hits


def _citing(view: View, seen: CommitSeen) -> list[Hit]:
    lessons = {
        lesson.id: lesson.hit()
        for lesson in (*drawn(view, "lesson"), *drawn(view, "decision"), *drawn(view, "rule"))
        if any(item.commit == seen.sha for item in lesson.evidence)
    }
    entities = map(view.knowledge.entity, entities_citing(view, [commit_hit(view, seen.sha)]))
    others = [entity_hit(view, one) for one in entities if origin_of(one) not in lessons]
    # Analysis makes an entity of a lesson, under its title.
    titles = {hit.title for hit in lessons.values()}
    return current_first(view, [*lessons.values(), *(h for h in others if h.title not in titles)])
