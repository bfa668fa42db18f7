"""Who is to be told: what they have heard, and whose word they may be given."""

import functools
import hashlib
from collections.abc import Callable, Iterable

import msgspec

from loregraph.events.replies import Hit
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.view import View


class Heard(msgspec.Struct):
    """Of one session, since it began or was last compacted."""

    since_ms: int
    is_compacted: bool = False
    marks: set[str] = set()
    """Hashes of the hits' ids, as an entity's id has its name, which may be erased."""

    def has(self, hit_id: str) -> bool:
        return _mark(hit_id) in self.marks

    def add(self, hits: Iterable[Hit]) -> None:
        self.marks.update(_mark(hit.id) for hit in hits)


def _mark(hit_id: str) -> str:
    return hashlib.sha256(hit_id.encode()).hexdigest()[:12]


class Listener:
    def __init__(
        self, view: View, session: str, heard: Heard, default_tips: Callable[[], list[str]]
    ) -> None:
        self._view, self._session, self._heard = view, session, heard
        self._tips = default_tips

    def has_heard(self, lesson: Lesson) -> bool:
        return self._heard.has(lesson.id)

    def may_hear(self, lesson: Lesson) -> bool:
        if not (lesson.fix or lesson.failed_attempts):
            return False
        if lesson.id.startswith("entity:"):
            return True
        if lesson.session:
            return self._may_hear_chat(lesson.session, lesson.time_ms)
        # A commit made during the session is most likely its own.
        is_earlier = (lesson.time_ms or 0) < self._heard.since_ms or not self._session
        return is_earlier and lesson.evidence[0].commit in self._our_commits

    def may_hear_at_start(self, hit: Hit) -> bool:
        """A lesson waits for the moment when it is needed."""
        is_strangers = any(item.path in self._strangers.values() for item in hit.evidence)
        # Copilot saves the first prompt before it tells of the start.
        is_own = hit.id == f"session:{self._session}" and not self._heard.is_compacted
        return hit.group != "lesson" and not (is_strangers or is_own)

    def _may_hear_chat(self, session: str, time_ms: int | None) -> bool:
        """Its own is news only where compaction has made it forget."""
        if session != self._session:
            return session not in self._strangers
        return self._heard.is_compacted and time_ms is not None and time_ms < self._heard.since_ms

    @functools.cached_property
    def _strangers(self) -> dict[str, str]:
        """Their chats' paths, by session."""
        chats = self._view.state.sessions.transcripts.values()
        return {chat.session_id: chat.path for chat in chats if self._view.is_strangers(chat)}

    @functools.cached_property
    def _our_commits(self) -> set[str]:
        heads = {self._view.checked_out.head, *self._tips()}
        return set().union(*map(self._view.state.history.ancestors, heads))
