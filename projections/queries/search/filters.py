"""Keeps an answer to a branch, to some files, or to the time since a date."""

import functools
from collections.abc import Iterable, Iterator

import msgspec

from loregraph.projections.chats.sessions import Place
from loregraph.projections.queries.chats.exchanges import Exchanges
from loregraph.projections.queries.knowledge.staleness import present_places
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.search import code_matches, hits
from loregraph.projections.search.index import Match
from loregraph.projections.text.paths import PathResolver
from loregraph.projections.view import View


class Context(msgspec.Struct, frozen=True):
    branch: str | None = None
    files: tuple[str, ...] = ()
    """Or folders, from the root."""
    since_ms: int | None = None


class ContextFilter:
    """What names no branch is on every branch. What has no time is not shown to be recent."""

    def __init__(self, view: View, context: Context, exchanges: Exchanges) -> None:
        self._view, self._context, self._exchanges = view, context, exchanges
        self.is_open = context == Context()

    def admits(self, match: Match) -> bool:
        """Of a match that counts in the view."""
        view = self._view
        if self.is_open:
            return True
        if lesson := hits.lesson_of(view, match):
            return self.admits_lesson(lesson)
        if match.kind == "turn":
            return self._admits_turn(match.key, view.places(match.key)[match.place])
        if match.kind == "commit" and (commit := view.commit(match.key)):
            paths = (change.path for change in commit.changes)
            return self._is_on_branch(None, [match.key]) and self._fits(commit.time_ms, paths)
        if match.kind == "entity" and (entity := hits.entity_showing(view, match)):
            places = (place.partition(":")[0] for place in present_places(view, entity))
            return self._fits(entity.newest_ms, places)
        if match.kind == "session" and (chat := hits.titled_transcript(view, match)):
            touched = self._touched(chat.key, chat.turns)
            return self._is_on_branch(chat.branch, []) and self._fits(chat.started_ms, touched)
        is_content = code_matches.is_code_match(match)
        path = code_matches.spots(view, match)[match.place][0] if is_content else match.key
        touches = view.past.of(path) if self._context.since_ms is not None else []
        return self._fits(max((touch.time_ms for touch in touches), default=None), [path])

    def admits_lesson(self, lesson: Lesson) -> bool:
        commits = [item.commit for item in lesson.evidence if item.commit]
        return self._is_on_branch(lesson.branch, commits) and self._fits(
            lesson.time_ms, lesson.files
        )

    def _admits_turn(self, turn_id: str, place: Place) -> bool:
        view = self._view
        chat = view.state.sessions.transcripts[place.transcript]
        around = self._exchanges.turn_ids(self._exchanges.around(place)) or [turn_id]
        commits = [
            sha
            for near in (around if self._context.branch else ())
            for sha, _ in view.state.links.commits_of(near, view.at)
        ]
        touched = self._touched(place.transcript, around)
        return self._is_on_branch(chat.branch, commits) and self._fits(
            place.time_ms or chat.started_ms, touched
        )

    def _touched(self, transcript: str, turn_ids: list[str]) -> Iterator[str]:
        state = self._view.state
        resolver = PathResolver(state.checkout(self._view.checkout).flips)
        for turn in map(state.sessions.turns.__getitem__, turn_ids):
            for path in (*turn.written, *turn.read):
                yield resolver.resolve(path, state.sessions.transcripts[transcript].path) or path

    def _fits(self, time_ms: int | None, paths: Iterable[str]) -> bool:
        since_ms, files = self._context.since_ms, self._context.files
        if since_ms is not None and (time_ms or 0) < since_ms:
            return False
        return not files or any(f"{path}/".startswith(self._folders) for path in paths)

    @functools.cached_property
    def _folders(self) -> tuple[str, ...]:
        """Each ends in a slash. A file is also known by the names that it had."""
        past, files = self._view.past, self._context.files
        names = {name for file in files for name in (file, *past.names_of(file))}
        return tuple("" if name == "." else f"{name}/" for name in names)

    def notes(self) -> list[str]:
        """A branch that is gone may still have lessons, so one that git lacks is no error."""
        if self._context.branch is None or self._branch_commits:
            return []
        return [f"git has no branch {self._context.branch!r}, so no commit counts as on it."]

    def _is_on_branch(self, named: str | None, commits: list[str]) -> bool:
        if self._context.branch in (None, named) or not (named or commits):
            return True
        return not self._branch_commits.isdisjoint(commits)

    @functools.cached_property
    def _branch_commits(self) -> set[str]:
        history, branch = self._view.state.history, self._context.branch
        names = (f"refs/heads/{branch}", f"refs/remotes/{branch}", f"refs/remotes/origin/{branch}")
        tips = (ref.target for name in names if (ref := history.refs.get(name)) and ref.target)
        return history.ancestors(next(tips, None))
