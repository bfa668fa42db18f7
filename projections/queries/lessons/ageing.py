"""Whether the files that a drawn lesson's fix changed have moved on since."""

import functools

from loregraph.projections.code.file_history import Touch
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.view import View

# A fix is committed, reviewed and followed up for a while, and none of that outdates it.
_SETTLING_MS = 30 * 86_400_000


class Ageing:
    def __init__(self, view: View) -> None:
        self._view = view
        self._last_change = functools.cache(self._find_last_change)

    def is_stale(self, lesson: Lesson) -> bool:
        """All of its files, as a change log or a busy test file goes along with many a fix."""
        changes = [change for path in lesson.files if (change := self._last_change(path))]
        if not changes or lesson.time_ms is None:
            return False
        own = {item.commit for item in lesson.evidence}
        return all(
            touch.sha not in own and touch.time_ms >= lesson.time_ms + (not is_gone) * _SETTLING_MS
            for touch, is_gone in changes
        )

    def _find_last_change(self, path: str) -> tuple[Touch, bool] | None:
        """With whether it deleted the file. A rename or a sweep changes nothing of a fix."""
        past, commits = self._view.past, self._view.state.history.commits
        touches = past.of(path)
        if touches and not self._view.has_file(past.latest_name(path)):
            return touches[-1], True
        for touch in reversed(touches):
            if not touch.is_sweep and not any(
                change.old_path and past.of(change.path) is touches
                for change in commits[touch.sha].changes
            ):
                return touch, False
        return None
