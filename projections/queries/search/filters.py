"""Keeps an answer to a branch, to some files, or to the time since a date."""

import functools
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from loregraph.projections.chats.rows import Place, Transcript
from loregraph.projections.git.history import Commit
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.queries.chats.exchanges import exchange_around
from loregraph.projections.queries.knowledge.staleness import present_places
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.search.matched_items import MatchedItem
from loregraph.projections.view import View


class SearchContext(msgspec.Struct, frozen=True):
    branch: str | None = None
    files: tuple[str, ...] = ()
    """Or folders, from the root."""
    since_ms: int | None = None


class ContextFilter:
    """What names no branch is on every branch. What has no time is not shown to be recent."""

    def __init__(self, view: View, context: SearchContext) -> None:
        self._view, self._context = view, context
        self.is_open = context == SearchContext()

    def admits(self, key: str, item: MatchedItem) -> bool:
        """`key` is the match's: a turn's id, a commit's, or a file's path."""
        if self.is_open:
            return True
        match item.lesson(self._view) or item.thing:
            case Lesson() as lesson:
                return self.admits_lesson(lesson)
            case Place() as place:
                return self._admits_turn(key, place)
            case Commit() as commit:
                return self._fits(commit.time_ms, (c.path for c in commit.changes), None, [key])
            case Entity() as entity:
                places = present_places(self._view, entity)
                return self._fits(entity.newest_ms, (place.partition(":")[0] for place in places))
            case Transcript() as chat:
                return self._fits(chat.started_ms, self._touched(chat, chat.turns), chat.branch)
            case code:
                path = code if isinstance(code, str) else code[0]
                touches = (
                    self._view.file_history.of(path) if self._context.since_ms is not None else []
                )
                return self._fits(max((touch.time_ms for touch in touches), default=None), [path])

    def admits_lesson(self, lesson: Lesson) -> bool:
        commits = [item.commit for item in lesson.evidence if item.commit]
        return self._fits(lesson.time_ms, lesson.files, lesson.branch, commits)

    def _admits_turn(self, turn_id: str, place: Place) -> bool:
        state, at = self._view.state, self._view.at
        chat = self._view.chat_of(place)
        around = exchange_around(self._view, place).turn_ids(self._view) or [turn_id]
        linked = around if self._context.branch else ()
        commits = [sha for near in linked for sha, _ in state.links.commits_of(near, at)]
        touched = self._touched(chat, around)
        return self._fits(place.time_ms or chat.started_ms, touched, chat.branch, commits)

    def _touched(self, chat: Transcript, turn_ids: list[str]) -> Iterator[str]:
        state, resolver = self._view.state, self._view.resolver
        for turn in map(state.sessions.turns.__getitem__, turn_ids):
            for path in (*turn.written, *turn.read):
                yield resolver.resolve(path, chat.path) or path

    def _fits(
        self,
        time_ms: int | None,
        paths: Iterable[str],
        branch: str | None = None,
        commits: Sequence[str] = (),
    ) -> bool:
        since_ms, files = self._context.since_ms, self._context.files
        is_elsewhere = (branch or commits) and self._context.branch not in (None, branch)
        if is_elsewhere and self._branch_commits.isdisjoint(commits):
            return False
        if since_ms is not None and (time_ms or 0) < since_ms:
            return False
        return not files or any(f"{path}/".startswith(self._folders) for path in paths)

    @functools.cached_property
    def _folders(self) -> tuple[str, ...]:
        """Each ends in a slash. A file is also known by the names that it had."""
        past, files = self._view.file_history, self._context.files
        names = {name for file in files for name in (file, *past.names_of(file))}
        return tuple("" if name == "." else f"{name}/" for name in names)

    def notes(self) -> list[str]:
        """A branch that is gone may still have lessons, so one that git lacks is no error."""
        if self._context.branch is None or self._branch_commits:
            return []
        return [f"git has no branch {self._context.branch!r}, so no commit counts as on it."]

    @functools.cached_property
    def _branch_commits(self) -> set[str]:
        history, branch = self._view.state.history, self._context.branch
        names = (f"refs/heads/{branch}", f"refs/remotes/{branch}", f"refs/remotes/origin/{branch}")
        tips = (ref.target for name in names if (ref := history.refs.get(name)) and ref.target)
        return history.ancestors(next(tips, None))
